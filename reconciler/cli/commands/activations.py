from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show_lines, show_views
from reconciler.operations.home import Home

PANEL = options.WATCH
SUMMARY = "List what has run"


def command(
    name: options.OneGee = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A span such as 12h or 7d, or a time in UTC.")
    ] = None,
    status: Annotated[
        str | None,
        typer.Option(
            "--status",
            metavar="STATUS",
            help="running, waiting, done, stopped, failed, cancelled or interrupted.",
        ),
    ] = None,
    tail: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=10**9, help="The last N. Default without --since: 1,000."),
    ] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """List what has run: why, how it ended, its cost, denials and pull request.

    Examples:

    \b
      gee activations --since 12h
      gee activations analyst --status failed
    """
    from reconciler.operations.activations import list_activations
    from reconciler.report.activity import activation_lines

    with Home(home) as opened:
        found = list_activations(opened, Actor.local(), name, since=since, status=status, tail=tail)
    if output is options.Format.json:
        show_views(found)
    elif found:
        show_lines(activation_lines(found))
    else:
        note("No activation matches." if name or since or status else "Nothing has run yet.")
