from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "Let a waiting call go ahead"


def command(
    approval: Annotated[str, typer.Argument(metavar="ID", help="From `gee approvals`.", show_default=False)],
    everything: Annotated[
        bool, typer.Option("--all", help="Approve the rest of that activation too.")
    ] = False,
    resume: Annotated[
        bool, typer.Option(help="Follow the activation, or run it here if no daemon is running.")
    ] = True,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Approve a waiting call, and let its activation go on.

    Guardrails are checked again first, under the current revision. Example:

    \b
      gee approve 3f9a01c7
    """
    from reconciler.cli.terminal import follow_decision
    from reconciler.operations.decisions import approve

    actor = Actor.local()
    with Home(home) as opened:
        follow_decision(
            opened, actor, approve(opened, actor, approval, everything=everything), output, resume=resume
        )
