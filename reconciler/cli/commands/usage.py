from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import show, show_json, show_table
from reconciler.text import dollars

PANEL = options.WATCH


def command(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="Default: all that spent.")] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Such as 7d. Default: midnight in the Fleet's time zone."),
    ] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Show what each Gee has spent, and how full the shared pools are.

    Example:

    \b
      gee usage --since 7d
    """
    from dataclasses import asdict

    from reconciler.cli.trail import parse_since, recorded_uid
    from reconciler.locations import find_home
    from reconciler.runtime.clock import stamp
    from reconciler.runtime.host import open_host
    from reconciler.services.usage import usage

    with open_host(find_home(home)) as host:
        report = usage(host, parse_since(since, host.clock.now()), recorded_uid(host, name))
    if output is options.Format.json:
        show_json({**asdict(report), "since": stamp(report.since)})
        return
    show(f"{dollars(report.total_usd)} since {stamp(report.since)}")
    if report.gees:
        rows = [
            [
                gee.name,
                *(f"{n:,}" for n in (gee.calls, gee.input_tokens, gee.cached_tokens, gee.output_tokens)),
                dollars(gee.cost_usd),
                dollars(gee.unsettled_usd) if gee.unsettled_usd else None,
                None if gee.max_cost_usd_per_day is None else dollars(gee.max_cost_usd_per_day),
            ]
            for gee in report.gees
        ]
        show("")
        show_table(["gee", "calls", "input", "cached", "output", "cost", "unsettled", "daily cap"], rows)
    if report.pools:
        show("")
        pools = [(pool.name, dollars(pool.today_usd), dollars(pool.cap_usd)) for pool in report.pools]
        show_table(["pool", "today", "daily cap"], pools)
