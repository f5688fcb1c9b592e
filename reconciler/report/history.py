"""Revisions, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reconciler.plan.model import Plan
from reconciler.report.lines import Line, table
from reconciler.report.plan import MARKS, plan_lines, tally

if TYPE_CHECKING:
    from reconciler.operations.reconcile.history import RevisionDetails, RevisionSummary


def _commit(revision: RevisionSummary) -> str:
    return (revision.commit or "")[:10] + (" + edits" if revision.commit and revision.dirty else "")


def history_lines(revisions: list[RevisionSummary]) -> list[Line]:
    rows = ((r.id, r.time, r.author, r.command, _commit(r), tally(r.counts, done=True)) for r in revisions)
    return table(("revision", "time", "author", "command", "commit", "changes"), rows)


def revision_lines(revision: RevisionDetails, in_git: Plan | None) -> Iterator[Line]:
    """With values if `in_git` has them, and otherwise only the fields' names."""
    yield [(f"Revision {revision.id}", "bold"), f": gee {revision.command}"]
    yield [f"  by {revision.author} at {revision.time}"]
    if revision.commit:
        yield [f"  from commit {revision.commit}", ", with uncommitted edits" if revision.dirty else ""]
    yield []
    changes = revision.changes
    if in_git is not None:
        yield from plan_lines(in_git)
        changes = [
            change for change in changes if change["drift"] or change["action"] in ("adopt", "restore")
        ]
    if changes:
        yield [("Changes" if in_git is None else "Found in the home", "bold")]
        for change in changes:
            mark, style = MARKS[change["action"]]
            fields = [field for field in change["fields"] if in_git is None or field["drift"]]
            remark = "" if change["action"] in ("create", "update") else f"  ({change['action']})"
            yield ["  ", (f"{mark} {change['kind']}/{change['name']}", style), (remark, "dim")]
            yield from ([f"      {f['path']}", "  (drift)" if f["drift"] else ""] for f in fields)
        yield []
    if revision.overwritten:
        yield [("Overwritten, and kept", "bold")]
        yield from ([f"  {path}"] for path in revision.overwritten)
