from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show, show_views
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "End a Gee's current activation"


def command(
    name: options.GeeName,
    activation: Annotated[str | None, typer.Option(metavar="ID", help="Only if it is this one.")] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """End a Gee's running or waiting activation, on whichever host it is.

    Its next heartbeat still comes; `gee pause` stops that. Example:

    \b
      gee cancel analyst
    """
    from reconciler.operations.runs import cancel

    with Home(home) as opened:
        ended = cancel(opened, Actor.local(), name, activation)
    if output is options.Format.json:
        show_views(ended)
        return
    for cancellation in ended:
        if cancellation.activation:
            show(f"Cancelled activation {cancellation.activation} of {cancellation.name}.")
        elif cancellation.withdrawn:
            show(f"Withdrew the run of {cancellation.name} that was asked for.")
        else:
            show(f"{cancellation.name} has no {'such ' if activation else ''}activation to cancel.")
