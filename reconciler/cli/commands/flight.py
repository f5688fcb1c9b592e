from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.operations.home import Home

PANEL = options.RUN
SUMMARY = "Run several copies of one agent on a task"


def command(
    gee: options.GeeName,
    name: Annotated[str, typer.Argument(metavar="NAME", help="One of the Gee's `flights`.")],
    mission: Annotated[str, typer.Argument(metavar="MISSION", help="What it is to do.")],
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Run a flight: copies of one agent on the same task, with their answers combined.

    It is one activation, within the Gee's guardrails. Example:

    \b
      gee flight builder survey "Where do we parse dates?"
    """
    from reconciler.cli.terminal import Terminal, ending_on_sigterm, report_run
    from reconciler.operations.runs import flight

    with Home(home) as opened, ending_on_sigterm():
        result = flight(opened, Actor.local(), gee, name, mission, Terminal(output))
    report_run(result, output)
