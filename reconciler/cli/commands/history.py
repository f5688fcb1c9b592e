from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show_json, show_lines
from reconciler.locations import find_home

PANEL = options.INSPECT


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
    from reconciler.cli.reading import warn_if_unfinished
    from reconciler.home.store import Store
    from reconciler.report.history import history_lines, revision_lines
    from reconciler.services.reconcile import history

    where = find_home(home)
    warn_if_unfinished(where)
    if revision is None:
        found = history.revisions(where)
    else:
        found = [Store(where).revision(Store(where).at(revision).number)]
    if output == options.Format.json:
        show_json([history.describe(where, each) for each in found])
    elif revision is not None:
        in_git = history.changes_in_git(where, revision)
        show_lines(revision_lines(found[0], history.describe(where, found[0]), in_git))
    elif found:
        show_lines(history_lines(found))
    else:
        note(f"Nothing has been applied in {where}.")
