from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show, show_json
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "Take an entry off `gee attention`"


def command(
    need: Annotated[str, typer.Argument(metavar="ID", help="As `gee attention` shows it.")],
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Take an entry off the list until it happens again, or for a week if it is still so.

    Example:

    \b
      gee acknowledge 5d41402abc
    """
    from reconciler.operations.attention import acknowledge

    with Home(home) as opened:
        found = acknowledge(opened, Actor.local(), need)
    if output is options.Format.json:
        show_json(found.as_json())
    else:
        show(f"Acknowledged by {found.acknowledged_by}: {found.cause}")
