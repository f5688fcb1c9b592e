"""Resources of one kind, as `get` prints them."""

from collections.abc import Iterator, Sequence
from typing import Any

from reconciler.operations.listing import Entry, facts_of
from reconciler.report.lines import Line, table
from reconciler.resolve.view import FleetView
from reconciler.text import dollars, listing, shorten

_HEADINGS = {"max_cost_usd_per_day": "daily cap", "shared_max_cost_usd_per_day": "shared daily cap"}


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return listing(value, 4)
    if isinstance(value, str):
        return shorten(" ".join(value.split()), 48)
    return dollars(value, exact=True) if isinstance(value, float) else value


def listing_lines(fleet: FleetView, found: Sequence[Entry]) -> Iterator[Line]:
    """A table for each kind. Where there are several, names carry their kind."""
    kinds = list(dict.fromkeys(entry.key.kind for entry in found))
    for kind in kinds:
        rows = {entry.key: facts_of(fleet, entry) for entry in found if entry.key.kind == kind}
        headings = [_HEADINGS.get(fact, fact.replace("_", " ")) for fact in next(iter(rows.values()))]
        if kind != kinds[0]:
            yield []
        yield from table(
            ["name", *headings],
            ([key if kinds[1:] else key.name, *map(_cell, facts.values())] for key, facts in rows.items()),
        )
