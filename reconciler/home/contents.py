"""A revision's rows by key, and its units as models."""

from collections.abc import Mapping
from functools import cached_property

from reconciler.home.reading import read_gee, read_unit
from reconciler.home.store import Snapshot
from reconciler.layout.units import POOL, Unit
from reconciler.plan.records import Row
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.kinds import Key


class Contents:
    """A fleet's lazy mappings read through this, and not through the fleet, so that they form no cycle.

    A replaced revision is then freed at once. A search for cycles would stop a server for far longer.
    """

    def __init__(self, snapshot: Snapshot, before: "Contents | None" = None) -> None:
        self._snapshot = snapshot
        self._parsed: dict[str, EffectiveGee] = {}
        if before and (known := before._parsed):
            contents = (row.content for row in snapshot.rows.values() if row.content in known)
            self._parsed = {content: known[content] for content in contents}

    @cached_property
    def rows(self) -> dict[Key, Row]:
        return _by_key(self._snapshot.rows)

    @property
    def has_read_rows(self) -> bool:
        return "rows" in vars(self)

    @cached_property
    def shared_rows(self) -> dict[Key, Row]:
        return _by_key(self._snapshot.shared_rows)

    @cached_property
    def gee_uids(self) -> dict[str, str]:
        return {key.name: row.uid for key, row in self.rows.items() if key.kind == "Gee"}

    def has(self, key: Key) -> bool:
        return self._snapshot.row(str(key)) is not None

    def row(self, key: Key) -> Row:
        if row := self._snapshot.row(str(key)):
            return row
        raise KeyError(key)

    def declared_keys(self) -> list[Key]:
        names = dict.fromkeys(row.declared_by for row in self.rows.values())  # Nearly in order already.
        return sorted(Key.parse(name) for name in names if name)

    def is_declared(self, key: Key) -> bool:
        own = self.has(key) and self.row(key).declared_by == str(key)
        return own or (key.kind == "Gee" and self.has(Key(POOL, key.name)))

    def unit(self, key: Key) -> Unit:
        data = self._snapshot.store.read(self.row(key).content)
        return read_unit(key, data, f"{key} in revision {self._snapshot.number}")

    def gee(self, name: str) -> EffectiveGee:
        content = self.row(Key("Gee", name)).content
        if content not in self._parsed:
            data = self._snapshot.store.read(content)
            self._parsed[content] = read_gee(data, f"Gee/{name} in revision {self._snapshot.number}")
        return self._parsed[content]


def _by_key(rows: Mapping[str, Row]) -> dict[Key, Row]:
    return dict(sorted((Key.parse(key), row) for key, row in rows.items()))
