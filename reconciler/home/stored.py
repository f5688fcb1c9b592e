"""A revision as a fleet, read one unit at a time."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from reconciler.diagnostics import FieldPath, Location, NotFound
from reconciler.home.reading import check_revision, read_gee, read_unit
from reconciler.home.store import Lines, Snapshot, Store
from reconciler.layout.units import POOL, Unit
from reconciler.manifest.load import Declared
from reconciler.manifest.nodes import StoredPlaces
from reconciler.plan.model import Baseline
from reconciler.plan.records import Row
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.lazy import Lazy
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


class _Places(NamedTuple):
    snapshot: Snapshot
    key: Key

    def locate(self, path: FieldPath, *, key: bool = False) -> Location:
        return StoredPlaces(self.lines()).locate(path)

    def lines(self) -> Lines:
        return self.snapshot.lines(str(self.key))


class StoredFleet(FleetView):
    def __init__(self, snapshot: Snapshot, before: "StoredFleet | None" = None) -> None:
        """Gees that were read `before`, and have not changed, are not read again."""
        if before:
            snapshot.reuse_rows_of(before.snapshot)
        check_revision(snapshot)
        self.snapshot: Snapshot = snapshot
        self.home = snapshot.store.home
        self._parsed: dict[str, EffectiveGee] = {}
        if before and before._parsed:
            contents = (row.content for row in snapshot.rows.values() if row.content in before._parsed)
            self._parsed = {content: before._parsed[content] for content in contents}
        self.units = Lazy(lambda: self.rows, self._unit, self.has)
        self.resources = Lazy(self._declared_keys, self._declared, self._is_declared)
        self.gees = Lazy(
            lambda: (key.name for key in self.rows if key.kind == "Gee"),
            self._gee,
            lambda name: self.has(Key("Gee", name)),
        )
        self.members = Lazy(
            lambda: (key for key in self.shared_rows if key.kind in ("Team", "Endeavor")),
            lambda key: self.units[key].members,
        )

    @classmethod
    def current(cls, home: Path, before: "StoredFleet | None" = None) -> Self:
        """The applied fleet, which must exist."""
        store = Store(home)
        snapshot = store.current()
        if not snapshot.revision:
            cause = "the first apply is unfinished" if store.unfinished else "nothing has been applied"
            raise NotFound(f"{cause} in {home}", "run `gee apply`, or check --home and $GEE_HOME")
        return cls(snapshot, before)

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline(self, self.rows, self.units.__getitem__)

    @cached_property
    def rows(self) -> dict[Key, Row]:
        """All of them. `row` and `shared_rows` read less."""
        return _by_key(self.snapshot.rows)

    @cached_property
    def shared_rows(self) -> dict[Key, Row]:
        return _by_key(self.snapshot.shared_rows)

    @cached_property
    def shared(self) -> list[Key]:
        return [key for key, row in self.shared_rows.items() if row.declared_by]

    def has(self, key: Key) -> bool:
        return self.snapshot.row(str(key)) is not None

    def row(self, key: Key) -> Row:
        if row := self.snapshot.row(str(key)):
            return row
        raise KeyError(key)

    def gee_id(self, name: str) -> str:
        return self.row(Key("Gee", name)).gee_id

    def _declared_keys(self) -> list[Key]:
        return sorted(Key.parse(name) for name in {row.declared_by for row in self.rows.values()} if name)

    def _is_declared(self, key: Key) -> bool:
        own = self.has(key) and self.row(key).declared_by == str(key)
        return own or (key.kind == "Gee" and self.has(Key(POOL, key.name)))

    def _unit(self, key: Key) -> Unit:
        data = self.snapshot.store.read(self.row(key).content)
        return read_unit(key, data, f"{key} in revision {self.snapshot.number}")

    def _declared(self, key: Key) -> Declared:
        pool = Key(POOL, key.name)
        resource = self.units[pool if key.kind == "Gee" and self.has(pool) else key].resource
        assert resource
        return Declared(resource, _Places(self.snapshot, key))

    def _gee(self, name: str) -> EffectiveGee:
        content = self.row(Key("Gee", name)).content
        if content not in self._parsed:
            data = self.snapshot.store.read(content)
            self._parsed[content] = read_gee(data, f"Gee/{name} in revision {self.snapshot.number}")
        return self._parsed[content]


def _by_key(rows: Mapping[str, Row]) -> dict[Key, Row]:
    return dict(sorted((Key.parse(key), row) for key, row in rows.items()))
