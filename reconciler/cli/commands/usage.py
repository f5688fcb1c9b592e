from enum import StrEnum
from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show_json, show_lines, show_verbatim, warn
from reconciler.operations.home import Home

PANEL = options.WATCH
SUMMARY = "Show what was spent"


class Grouping(StrEnum):
    gee = "gee"
    team = "team"
    endeavor = "endeavor"
    model = "model"
    day = "day"


class Format(StrEnum):
    text = "text"
    json = "json"
    csv = "csv"


def command(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="Default: all that spent.")] = None,
    by: Annotated[Grouping, typer.Option(help="What each row adds up.")] = Grouping.gee,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Such as 7d. Default: midnight in the Fleet's time zone."),
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="The end, which is not included.")] = None,
    month: Annotated[
        str | None, typer.Option(metavar="[YYYY-MM]", help="A calendar month. With no value, this one.")
    ] = None,
    home: options.Home = None,
    output: Annotated[Format, typer.Option("--output", "-o", help="How to print the result.")] = Format.text,
) -> None:
    """Show what was spent, by Gee, team, model or day, and how full the shared budgets are.

    Examples:

    \b
      gee usage --since 7d
      gee usage --by team --month 2026-03 -o csv
    """
    from reconciler.operations.usage import usage
    from reconciler.report.usage import usage_csv, usage_lines

    with Home(home) as opened:
        spent = usage(opened, Actor.local(), name, since=since, until=until, month=month, by=by.value)
    if spent.records_since:
        warn(
            f"records go back only to {spent.as_json()['records_since']}, so any earlier spend is not counted"
        )
    if output is Format.csv:
        show_verbatim(usage_csv(spent))
    else:
        show_json(spent.as_json()) if output is Format.json else show_lines(usage_lines(spent))
