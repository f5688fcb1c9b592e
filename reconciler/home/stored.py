"""A revision as a fleet, read one unit at a time."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from reconciler.diagnostics import FieldPath, Location, NotFound
from reconciler.home.reading import check_revision, read_gee, read_unit
from reconciler.home.store import Lines, Snapshot, Store
from reconciler.layout.units import POOL, Unit
from reconciler.manifest.load import Declared
from reconciler.manifest.nodes import StoredPlaces
from reconciler.plan.states import Baseline
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key

K = TypeVar("K")
V = TypeVar("V")


class Lazy(Mapping[K, V]):
    """A mapping that makes each value when it is first asked for."""

    def __init__(self, keys: Collection[K], make: Callable[[K], V]) -> None:
        self._keys, self._make = dict.fromkeys(keys), make
        self._made: dict[K, V] = {}

    def __getitem__(self, key: K) -> V:
        if key not in self._made:
            self._keys[key]
            self._made[key] = self._make(key)
        return self._made[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[K]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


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
        check_revision(snapshot)
        self.snapshot, self.home = snapshot, snapshot.store.home
        self.rows = dict(sorted((Key.parse(key), row) for key, row in snapshot.rows.items()))
        known = before._parsed if before else {}
        contents = (row.content for row in self.rows.values() if row.content in known)
        self._parsed: dict[str, EffectiveGee] = {content: known[content] for content in contents}
        self.units = Lazy(self.rows, self._unit)
        declared = sorted(Key.parse(name) for name in {row.declared_by for row in self.rows.values()} if name)
        self.resources = Lazy(declared, self._declared)
        self.gees = Lazy([key.name for key in self.rows if key.kind == "Gee"], self._gee)
        groups = [key for key in self.rows if key.kind in ("Team", "Endeavor")]
        self.members = Lazy(groups, lambda key: self.units[key].members)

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

    def gee_id(self, name: str) -> str:
        return self.rows[Key("Gee", name)].gee_id

    def _unit(self, key: Key) -> Unit:
        data = self.snapshot.store.read(self.rows[key].content)
        return read_unit(key, data, f"{key} in revision {self.snapshot.number}")

    def _declared(self, key: Key) -> Declared:
        pool = Key(POOL, key.name)
        resource = self.units[pool if key.kind == "Gee" and pool in self.rows else key].resource
        assert resource
        return Declared(resource, _Places(self.snapshot, key))

    def _gee(self, name: str) -> EffectiveGee:
        content = self.rows[Key("Gee", name)].content
        if content not in self._parsed:
            data = self.snapshot.store.read(content)
            self._parsed[content] = read_gee(data, f"Gee/{name} in revision {self.snapshot.number}")
        return self._parsed[content]
