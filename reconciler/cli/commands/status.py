from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show_json, show_lines, show_verbatim
from reconciler.operations.home import Home
from reconciler.report.lines import Line, clipped

PANEL = options.WATCH
SUMMARY = "Show what each Gee is doing"


def command(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="Default: every Gee.")] = None,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Keep it up to date, until Ctrl-C.")] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Show each Gee's state and its reason, next run, last result and spend; and the daemons.

    With --watch and no terminal, it prints again at each change. Example:

    \b
      gee status --watch
    """
    import shutil
    import sys
    from contextlib import suppress

    from reconciler.cli.fleet import warn_if_unfinished
    from reconciler.operations.status import watch_status
    from reconciler.report.status import status_lines

    live, shown = watch and output is options.Format.text and sys.stdout.isatty(), None
    with Home(home) as opened, suppress(KeyboardInterrupt):
        for status in watch_status(opened, Actor.local(), name):
            if shown is None:
                warn_if_unfinished(opened.path)
            news = (
                [
                    (gee.name, gee.state, gee.reason, gee.last_result, gee.spent_today_usd, gee.problems)
                    for gee in status.gees
                ],
                [(need.id, need.acknowledged_by) for need in status.needs],
                [(host.name, host.pid, host.state) for host in status.hosts],
                status.sync and (status.sync.state, status.sync.commit),
            )
            if live:
                size = shutil.get_terminal_size()
                _redraw(status_lines(status, size.lines - 1), size.columns)
            elif news != shown and output is options.Format.json:
                show_json(status.as_json())
            elif news != shown:
                show_lines(status_lines(status))
            if not watch:
                return
            shown = news


def _redraw(lines: list[Line], columns: int) -> None:
    show_verbatim("\x1b[H\x1b[J")
    show_lines(clipped(line, columns) for line in lines)
