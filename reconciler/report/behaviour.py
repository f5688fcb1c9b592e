"""The Behaviour section of a plan: whose version changes, in what, and how many Tests would notice."""

from collections.abc import Iterator, Sequence

from reconciler.markdown import code_span
from reconciler.plan.model import VersionChange
from reconciler.report.lines import Line
from reconciler.text import count, listing

# With the verdicts and the impact, the section must stay within the size of a comment.
_MOST_ROWS = 8


def _rows(versions: Sequence[VersionChange]) -> list[tuple[list[str], tuple[str, ...], str]]:
    """Gees that change alike go together, and those with no Test come first."""
    alike: dict[tuple[int, tuple[str, ...], str], list[str]] = {}
    for change in versions:
        alike.setdefault((change.tests, change.fields, _going_out(change)), []).append(change.gee)
    return [
        (gees, fields, "; ".join(filter(None, (_cover(tests, len(gees)), going_out))))
        for (tests, fields, going_out), gees in sorted(alike.items())
    ]


def _cover(tests: int, gees: int) -> str:
    return count(tests, "Test") + (" each" if gees > 1 else "") if tests else "no Tests"


def _going_out(change: VersionChange) -> str:
    if change.stays_undone:
        return "takes no effect until a change that was undone is corrected"
    return f"goes out as a canary, on {change.canary_share}% of the work" if change.canary_share else ""


def behaviour_lines(versions: Sequence[VersionChange]) -> Iterator[Line]:
    if versions:
        yield [("Behaviour", "bold")]
    for gees, fields, cover in _rows(versions):
        yield ["  ", (f"~ {listing(gees, 12)}", "yellow"), f": {', '.join(fields)}", (f"  ({cover})", "dim")]


def held_back_lines(versions: Sequence[VersionChange]) -> Iterator[Line]:
    """In place of the whole section: only the new versions that do not get all their Gee's work."""
    alike: dict[str, list[str]] = {}
    for change in versions:
        if going_out := _going_out(change):
            alike.setdefault(going_out, []).append(change.gee)
    if alike:
        yield [("Behaviour", "bold")]
    for going_out, gees in alike.items():
        yield ["  ", (f"~ {listing(gees, 12)}", "yellow"), f": the new version {going_out}"]


def behaviour_markdown(versions: Sequence[VersionChange]) -> str:
    rows = [
        f"- {listing(map(code_span, gees), 5)}: {listing(map(code_span, fields))} ({cover})"
        for gees, fields, cover in _rows(versions)
    ]
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS:] = [f"- ... and {len(rows) - _MOST_ROWS:,} more, which `gee diff` shows"]
    return "\n".join([f"**Behaviour** changes for {count(len(versions), 'Gee')}", *rows])
