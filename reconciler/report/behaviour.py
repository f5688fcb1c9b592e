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
    alike: dict[tuple[int, tuple[str, ...], int], list[str]] = {}
    for change in versions:
        alike.setdefault((change.tests, change.fields, change.canary_share or 0), []).append(change.gee)
    return [
        (gees, fields, _cover(tests, len(gees), share))
        for (tests, fields, share), gees in sorted(alike.items())
    ]


def _cover(tests: int, gees: int, canary_share: int) -> str:
    tested = count(tests, "Test") + (" each" if gees > 1 else "") if tests else "no Tests"
    return f"{tested}; goes out as a canary, on {canary_share}% of the work" if canary_share else tested


def behaviour_lines(versions: Sequence[VersionChange]) -> Iterator[Line]:
    if versions:
        yield [("Behaviour", "bold")]
    for gees, fields, cover in _rows(versions):
        yield ["  ", (f"~ {listing(gees, 12)}", "yellow"), f": {', '.join(fields)}", (f"  ({cover})", "dim")]


def behaviour_markdown(versions: Sequence[VersionChange]) -> str:
    rows = [
        f"- {listing(map(code_span, gees), 5)}: {listing(map(code_span, fields))} ({cover})"
        for gees, fields, cover in _rows(versions)
    ]
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS:] = [f"- ... and {len(rows) - _MOST_ROWS:,} more, which `gee diff` shows"]
    return "\n".join([f"**Behaviour** changes for {count(len(versions), 'Gee')}", *rows])
