from typing import Annotated

import typer

from reconciler.cli import options

PANEL = options.WATCH


def command(
    approval: Annotated[str, typer.Argument(metavar="ID", help="The call to refuse.", show_default=False)],
    reason: Annotated[str, typer.Option("--reason", metavar="TEXT", help="Tell the Gee why.")] = "",
    resume: Annotated[bool, typer.Option(help="Let the Gee answer here and now.")] = True,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Refuse a waiting call. The Gee is told, and goes on without it.

    Example:

    \b
      gee deny 3f9a01c7 --reason "Leave the lock file alone"
    """
    from reconciler.cli.deciding import decide_and_resume
    from reconciler.runtime.context.watcher import Decision
    from reconciler.runtime.host import operator

    decide_and_resume(home, approval, Decision(False, operator(), note=reason), resume, output)
