from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "Refuse a waiting call"


def command(
    approval: Annotated[str, typer.Argument(metavar="ID", help="The call to refuse.", show_default=False)],
    reason: Annotated[str, typer.Option("--reason", metavar="TEXT", help="Tell the Gee why.")] = "",
    resume: Annotated[
        bool, typer.Option(help="Follow the activation, or run it here if no daemon is running.")
    ] = True,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Refuse a waiting call. The Gee is told, and goes on without it.

    Example:

    \b
      gee deny 3f9a01c7 --reason "Leave the lock file alone"
    """
    from reconciler.cli.terminal import follow_decision
    from reconciler.operations.decisions import deny

    actor = Actor.local()
    with Home(home) as opened:
        follow_decision(opened, actor, deny(opened, actor, approval, reason), output, resume=resume)
