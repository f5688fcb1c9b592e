from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show_lines, show_views
from reconciler.operations.home import Home

PANEL = options.WATCH
SUMMARY = "List what needs a person"


def command(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="Default: the whole fleet.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Also what has been acknowledged.")] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """List the work that is waiting, stuck or stopped, each entry with its id, cause and remedy.

    Example:

    \b
      gee attention
    """
    from reconciler.operations.attention import list_needs
    from reconciler.report.status import need_lines

    with Home(home) as opened:
        found = list_needs(opened, Actor.local(), name, everything=everything)
    if output is options.Format.json:
        show_views(found)
    elif found:
        show_lines(line for need in found for line in need_lines(need))
    else:
        note("Nothing needs a person.")
