from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show_json, show_lines, warn
from reconciler.services.home import Home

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
    from reconciler.report.activity import usage_lines
    from reconciler.services.usage import usage

    with Home(home) as opened:
        spent = usage(opened, Actor.local(), name, since=since)
    if spent.records_since:
        warn(
            f"records go back only to {spent.as_json()['records_since']}, so earlier spend is not counted",
            "the Fleet's `retention.days` sets how long they are kept",
        )
    show_json(spent.as_json()) if output is options.Format.json else show_lines(usage_lines(spent))
