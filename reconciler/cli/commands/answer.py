from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "Answer a Gee's question"


def command(
    approval: Annotated[str, typer.Argument(metavar="ID", help="The question's id.", show_default=False)],
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="One of its options, or your own words.", show_default=False)
    ],
    resume: Annotated[
        bool, typer.Option(help="Follow the activation, or run it here if no daemon is running.")
    ] = True,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Answer a question that `gee approvals` lists, and let its activation go on.

    Example:

    \b
      gee answer 3f9a01c7 "Keep Python 3.11 for now"
    """
    from reconciler.cli.terminal import follow_decision
    from reconciler.operations.decisions import answer

    actor = Actor.local()
    with Home(home) as opened:
        follow_decision(opened, actor, answer(opened, actor, approval, text), output, resume=resume)
