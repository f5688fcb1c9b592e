from typing import Annotated

import typer

from reconciler.cli import options

PANEL = options.WATCH


def command(
    approval: Annotated[str, typer.Argument(metavar="ID", help="From `gee approvals`.", show_default=False)],
    everything: Annotated[
        bool, typer.Option("--all", help="Approve the rest of that activation too.")
    ] = False,
    resume: Annotated[bool, typer.Option(help="Go on with the activation here and now.")] = True,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Approve a waiting call, and let its activation go on.

    Guardrails are checked again first, under the current revision. Example:

    \b
      gee approve 3f9a01c7
    """
    from reconciler.cli.deciding import decide_and_resume
    from reconciler.runtime.context.watcher import Decision
    from reconciler.runtime.host import operator

    decide_and_resume(home, approval, Decision(True, operator(), everything), resume, output)
