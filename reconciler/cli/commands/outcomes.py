from enum import StrEnum
from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.commands.usage import Format
from reconciler.cli.output import note, show_json, show_lines, show_verbatim
from reconciler.operations.home import Home

PANEL = options.WATCH
SUMMARY = "Show whether people keep the work"


class Grouping(StrEnum):
    gee = "gee"
    team = "team"
    version = "version"
    model = "model"
    repo = "repo"


def command(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="Default: all that have run.")] = None,
    by: Annotated[Grouping, typer.Option(help="What each row adds up.")] = Grouping.gee,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Such as 30d. Default: all that ever ran.")
    ] = None,
    home: options.Home = None,
    output: Annotated[Format, typer.Option("--output", "-o", help="How to print the result.")] = Format.text,
) -> None:
    """Show how much of the work people accepted or rejected, and what an accepted result costs.

    Examples:

    \b
      gee outcomes --since 30d
      gee outcomes triager --by version
    """
    from reconciler.operations.outcomes import list_outcomes
    from reconciler.report.outcomes import outcome_lines, outcomes_csv

    with Home(home) as opened:
        found = list_outcomes(opened, Actor.local(), name, since=since, by=by.value)
    if output is Format.csv:
        show_verbatim(outcomes_csv(found))
    elif output is Format.json:
        show_json(found.as_json())
    elif found.rows:
        show_lines(outcome_lines(found))
    else:
        note("No activation matches." if name or since else "Nothing has run yet.")
