from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import show_json, show_lines, show_verbatim

if TYPE_CHECKING:
    from reconciler.report.lines import Line

PANEL = options.WATCH
_REFRESH_SECONDS = 1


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

    from reconciler.cli.reading import warn_if_unfinished
    from reconciler.cli.statuses import gee_json, status_lines
    from reconciler.cli.steering import named
    from reconciler.locations import find_home
    from reconciler.runtime.host import open_host
    from reconciler.runtime.scheduler.roster import Roster
    from reconciler.services.status import fleet_status

    with open_host(find_home(home)) as host, suppress(KeyboardInterrupt):
        warn_if_unfinished(host.home)
        wanted = None if name is None else {gee.name for gee in named(host.fleet(), name)}
        live, roster, shown = watch and output is options.Format.text and sys.stdout.isatty(), None, None
        while True:
            roster = Roster(host.fleet(), roster)
            status = fleet_status(host, roster)
            gees = [gee for gee in status.gees if wanted is None or gee.name in wanted]
            news = (
                [(gee.name, gee.state, gee.reason, gee.last, gee.spent_today_usd) for gee in gees],
                status.hosts,
            )
            if live:
                _redraw(status_lines(status, gees, shutil.get_terminal_size().lines - 1))
            elif news != shown and output is options.Format.json:
                show_json(list(map(gee_json, gees)))
            elif news != shown:
                show_lines(status_lines(status, gees))
            if not watch:
                return
            shown = news
            host.clock.sleep(_REFRESH_SECONDS)


def _redraw(lines: "list[Line]") -> None:
    """From the top of a cleared screen, with wrapping off so that a long reason is cut."""
    show_verbatim("\x1b[H\x1b[J\x1b[?7l")
    try:
        show_lines(lines)
    finally:
        show_verbatim("\x1b[?7h")
