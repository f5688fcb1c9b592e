from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show, show_json
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "Let the daemon start a Gee again"


def command(
    name: options.OneGee = None,
    everyone: options.AllGees = False,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="End this team's pause.")] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Let the daemon start a Gee again, after a pause, or while it waits after a failure.

    --all and --team end only that group's pause, and leave those of single Gees. Examples:

    \b
      gee resume analyst
      gee resume --team storefront
    """
    from reconciler.operations.pauses import resume
    from reconciler.report.pauses import pause_sentences

    with Home(home) as opened:
        change = resume(opened, Actor.local(), name, everyone=everyone, team=team)
    if output is options.Format.json:
        show_json(change.as_json())
    else:
        show(" ".join(pause_sentences(change, team, everyone)))
