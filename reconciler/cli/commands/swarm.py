from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.operations.home import Home

PANEL = options.RUN
SUMMARY = "Run groups of agents, one after another"


def command(
    gee: options.GeeName,
    name: Annotated[str, typer.Argument(metavar="NAME", help="One of the Gee's `swarms`.")],
    mission: Annotated[str, typer.Argument(metavar="MISSION", help="What it is to do.")],
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Run a swarm: groups (`clusters`) of agents that build on each other's results.

    It is one activation, within the Gee's guardrails. If it is cut short, the same command goes on after the
    clusters that had finished. Example:

    \b
      gee swarm builder feature "Add a CSV export"
    """
    from reconciler.cli.terminal import Terminal, ending_on_sigterm, report_run
    from reconciler.operations.runs import swarm

    with Home(home) as opened, ending_on_sigterm():
        result = swarm(opened, Actor.local(), gee, name, mission, Terminal(output))
    report_run(result, output)
