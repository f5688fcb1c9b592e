"""The Behaviour section of a plan: whose version changes, in what, and how many Tests would notice."""

from collections.abc import Iterator, Sequence

from reconciler.markdown import code_span
from reconciler.plan.model import VersionChange
from reconciler.report.lines import Line
from reconciler.text import count, listing

# With the verdicts and the impact, the section must stay within the size of a comment.
_MOST_ROWS = 8


def _rows(versions: Sequence[VersionChange]) -> list[tuple[list[str], tuple[str, ...], int]]:
    """Gees that change alike go together, and those with no Test come first."""
    alike: dict[tuple[int, tuple[str, ...]], list[str]] = {}
    for change in versions:
        alike.setdefault((change.tests, change.fields), []).append(change.gee)
    return [(gees, fields, tests) for (tests, fields), gees in sorted(alike.items())]


def _cover(tests: int, gees: int) -> str:
    return count(tests, "Test") + (" each" if gees > 1 else "") if tests else "no Tests"


def behaviour_lines(versions: Sequence[VersionChange]) -> Iterator[Line]:
    if versions:
        yield [("Behaviour", "bold")]
    for gees, fields, tests in _rows(versions):
        cover = f"  ({_cover(tests, len(gees))})"
        yield ["  ", (f"~ {listing(gees, 12)}", "yellow"), f": {', '.join(fields)}", (cover, "dim")]


def behaviour_markdown(versions: Sequence[VersionChange]) -> str:
    rows = [
        f"- {listing(map(code_span, gees), 5)}: {listing(map(code_span, fields))} "
        f"({_cover(tests, len(gees))})"
        for gees, fields, tests in _rows(versions)
    ]
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS:] = [f"- ... and {len(rows) - _MOST_ROWS:,} more, which `gee diff` shows"]
    return "\n".join([f"**Behaviour** changes for {count(len(versions), 'Gee')}", *rows])
