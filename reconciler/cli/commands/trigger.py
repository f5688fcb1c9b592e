from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show, show_json
from reconciler.operations.home import Home

PANEL = options.RUN
SUMMARY = "Give a Trigger an event"


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A Trigger with the event `webhook`.")],
    payload: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(metavar="FILE", help="JSON or text, up to 1 MiB. - is standard input."),
    ] = None,
    key: Annotated[
        str | None, typer.Option("--key", metavar="KEY", help="Events with one key count once.")
    ] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Give a Trigger an event, for one of its Gees to take.

    Without a key, the same payload counts once in five minutes. Examples:

    \b
      gee trigger alerts --payload alert.json --key incident-812
      journalctl -p err --since today | gee trigger alerts --payload -
    """
    from reconciler.operations.triggers import LARGEST_PAYLOAD, fire

    data = payload.read(LARGEST_PAYLOAD + 1) if payload else b""
    with Home(home) as opened:
        fired = fire(opened, Actor.local(), name, data, key)
    if output is options.Format.json:
        show_json(fired.as_json())
    elif fired.duplicate:
        show(
            f"Trigger/{fired.trigger} has had this event"
            + (f", as {fired.objective}." if fired.objective else ".")
        )
    else:
        show(f"Queued as the objective {fired.objective}.")
