from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show_lines, show_views
from reconciler.operations.home import Home

PANEL = options.INSPECT
SUMMARY = "List the applied revisions"


def command(
    revision: Annotated[int | None, typer.Argument(metavar="[N]", help="One revision, in full.")] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """List revisions: who applied what, when, and from which commit.

    Examples:

    \b
      gee history      the revisions that are kept
      gee history 12   what 12 changed, and what it overwrote
    """
    from reconciler.cli.fleet import warn_if_unfinished
    from reconciler.operations.access import scope_of
    from reconciler.operations.reconcile import history
    from reconciler.report.history import history_lines, revision_lines

    actor = Actor.local()
    with Home(home) as opened:
        warn_if_unfinished(opened.path)
        if output == options.Format.json:
            show_views(history.history(opened, actor, revision))
        elif revision is not None:
            [details] = history.history(opened, actor, revision)
            show_lines(revision_lines(details, history.changes_in_git(opened, revision)))
        elif found := history.revisions(scope_of(opened, actor)):
            show_lines(history_lines(found))
        else:
            note(f"Nothing has been applied in {opened.path}.")
