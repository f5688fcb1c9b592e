"""A Gee's version: all that shapes its behaviour and is not authority.

The authority table says which fields those are. A version is named by the revision that first had it.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from reconciler.diagnostics import GeeError
from reconciler.home.stored import StoredFleet
from reconciler.layout.units import POOL
from reconciler.plan.records import digest
from reconciler.resolve.versions import version_of
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


def version_digest(fleet: FleetView, name: str) -> str:
    return digest(json.dumps(version_of(fleet, name), sort_keys=True).encode())


def part_digests(fleet: FleetView, name: str) -> dict[str, str]:
    parts = version_of(fleet, name).parts()
    return {part: digest(json.dumps(value, sort_keys=True).encode()) for part, value in parts}


def declared_uid(fleet: StoredFleet, name: str) -> str:
    """The Gee's uid or, for a replica, its pool's."""
    row = fleet.row(Key("Gee", name))
    pool = Key(POOL, Key.parse(row.declared_by).name)
    return fleet.row(pool).uid if fleet.has(pool) else row.uid


class Revisions:
    """The kept revisions up to one, each read at most once."""

    def __init__(self, latest: StoredFleet) -> None:
        self._store, self._latest = latest.snapshot.store, latest.snapshot.number
        self._fleets: dict[int, StoredFleet | None] = {self._latest: latest}

    @cached_property
    def _newest_first(self) -> list[int]:
        return [number for number in reversed(self._store.numbers()) if number <= self._latest]

    def since(self, start: int) -> list[int]:
        """Their numbers, oldest first."""
        return [number for number in reversed(self._newest_first) if number >= start]

    def at(self, number: int) -> StoredFleet | None:
        """None if it is no longer kept, or is damaged."""
        if number not in self._fleets:
            self._fleets[number] = None
            with suppress(GeeError):
                self._fleets[number] = StoredFleet(self._store.at(number))
        return self._fleets[number]

    def first_with(self, fleet: StoredFleet, name: str) -> int:
        """The first revision in which the Gee had the version that it has in `fleet`."""
        wanted, gee = version_digest(fleet, name), fleet.gees[name]
        eldest = name if gee.declared_as == name else f"{gee.declared_as}-1"
        for earlier, name_then in reversed(list(self.earlier_with(fleet, eldest))):
            with suppress(GeeError):
                if version_digest(earlier, name_then) == wanted:
                    return earlier.snapshot.number
        return fleet.snapshot.number

    def earlier_with(self, fleet: StoredFleet, name: str) -> Iterator[tuple[StoredFleet, str]]:
        """Each earlier revision that has the Gee, with its name there. Newest first."""
        row = fleet.row(Key("Gee", name))
        for number in self._newest_first:
            if number >= fleet.snapshot.number or not (earlier := self.at(number)):
                continue
            try:
                rows = {
                    known: earlier.snapshot.row(f"Gee/{known}") for known in (name, row.formerly) if known
                }
            except GeeError:
                continue
            same = [(known, found) for known, found in rows.items() if found and found.uid == row.uid]
            if not same:
                return
            name, row = same[0]
            yield earlier, name
