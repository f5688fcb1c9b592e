"""A revision as a fleet, read one unit at a time."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, Self

from reconciler.diagnostics import FieldPath, Location, NotFound
from reconciler.home.contents import Contents
from reconciler.home.reading import check_revision
from reconciler.home.store import Lines, Snapshot, Store
from reconciler.layout.units import POOL, Unit
from reconciler.manifest.load import Declared
from reconciler.manifest.nodes import StoredPlaces
from reconciler.plan.model import Baseline
from reconciler.plan.records import Row
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.lazy import Lazy
from reconciler.resolve.selectors import Selectors
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.resources.specs import Selector

_EVERYONE = repr(("all", None))


class _Places(NamedTuple):
    snapshot: Snapshot
    key: Key

    def locate(self, path: FieldPath, *, key: bool = False) -> Location:
        return StoredPlaces(self.lines()).locate(path)

    def lines(self) -> Lines:
        return self.snapshot.lines(str(self.key))


class StoredFleet(FleetView):
    gees: Lazy[str, EffectiveGee]

    def __init__(self, snapshot: Snapshot, before: "StoredFleet | None" = None) -> None:
        """What was read or worked out `before`, and has not changed, is not done again."""
        if before:
            snapshot.reuse_rows_of(before.snapshot)
        check_revision(snapshot)
        self.snapshot: Snapshot = snapshot
        self.home = snapshot.store.home
        self.contents: Contents = Contents(snapshot, before.contents if before else None)
        self._found: dict[str, frozenset[str]] = {}
        self._found_earlier: dict[str, frozenset[str]] = {}
        self.changed: frozenset[Key] | None = None
        """What differs from `before`. None if that had read too little for it to be worth finding out."""
        self.changed_gees = frozenset[str]()
        contents = self.contents
        self.units = units = Lazy(lambda: contents.rows, contents.unit, contents.has)
        self.resources = Lazy(
            contents.declared_keys, partial(_declared, snapshot, units), contents.is_declared
        )
        self.gees = Lazy(lambda: contents.gee_uids, contents.gee, lambda name: contents.has(Key("Gee", name)))
        self.members = Lazy(
            lambda: (key for key in contents.shared_rows if key.kind in ("Team", "Endeavor")),
            lambda key: units[key].members,
        )
        if before and "rows" in vars(before.snapshot):
            self._take_over(before)

    def _take_over(self, before: "StoredFleet") -> None:
        old, new = before.snapshot.rows, self.snapshot.rows
        differing = {key for key, row in new.items() if old.get(key) != row} | (old.keys() - new.keys())
        self.changed = frozenset(map(Key.parse, differing))
        self.changed_gees = frozenset(key.name for key in self.changed if key.kind == "Gee")
        self.units.reuse(before.units, self.changed)
        self.gees.reuse(before.gees, self.changed_gees)
        self._found_earlier = before._found.copy()
        if before.contents.has_read_rows:
            rows = before.rows | {key: new[str(key)] for key in self.changed if str(key) in new}
            for key in old.keys() - new.keys():
                del rows[Key.parse(key)]
            self.contents.rows = rows if new.keys() <= old.keys() else dict(sorted(rows.items()))

    @classmethod
    def current(cls, home: Path, before: "StoredFleet | None" = None) -> Self:
        """The applied fleet, which must exist."""
        store = Store(home)
        snapshot = store.current()
        if not snapshot.revision:
            cause = "the first apply is unfinished" if store.unfinished else "nothing has been applied"
            raise NotFound(f"{cause} in {home}", "run `gee apply`, or check --home and $GEE_HOME")
        return cls(snapshot, before)

    @property
    def baseline(self) -> Baseline:
        return Baseline(self, self.rows, self.units.__getitem__)

    @property
    def rows(self) -> dict[Key, Row]:
        """All of them. `row` and `shared_rows` read less."""
        return self.contents.rows

    @property
    def shared_rows(self) -> dict[Key, Row]:
        return self.contents.shared_rows

    @cached_property
    def shared(self) -> list[Key]:
        return [key for key, row in self.shared_rows.items() if row.declared_by]

    def selected(self, selector: Selector, owner: str | None = None) -> frozenset[str]:
        return self._select([(selector, owner)])[0]

    @cached_property
    def assignees(self) -> dict[str, list[str]]:
        asked = [
            (spec.assign, self.owner_of(Key("Objective", name))) for name, spec in self.objectives.items()
        ]
        found = self._select(asked)
        in_order = {names: sorted(names) for names in set(found)}
        return {name: in_order[names] for name, names in zip(self.objectives, found, strict=True)}

    def _select(self, asked: list[tuple[Selector, str | None]]) -> list[frozenset[str]]:
        """A selector that was tried on the revision before is tried only on the Gees that have changed."""
        questions = list(map(repr, asked))
        unanswered = {
            question: pair
            for question, pair in zip(questions, asked, strict=True)
            if question not in self._found
        }
        if unanswered.pop(_EVERYONE, None):
            self._found[_EVERYONE] = frozenset(self.gees)
        known = {question: pair for question, pair in unanswered.items() if question in self._found_earlier}
        new = {question: pair for question, pair in unanswered.items() if question not in known}
        for batch, candidates in (
            (known, filter(self.gees.__contains__, self.changed_gees)),
            (new, self.gees),
        ):
            if not batch:
                continue
            index = Selectors(
                {question: selector for question, (selector, _) in batch.items()},
                {question: owner for question, (_, owner) in batch.items()},
            )
            matches = defaultdict(list)
            for name in candidates:
                for question in index.matching(self.gees[name]):
                    matches[question].append(name)
            for question in batch:
                kept = self._found_earlier.get(question, frozenset()) - self.changed_gees
                self._found[question] = kept.union(matches[question])
        return [self._found[question] for question in questions]

    def has(self, key: Key) -> bool:
        return self.contents.has(key)

    def row(self, key: Key) -> Row:
        return self.contents.row(key)

    def gee_id(self, name: str) -> str:
        return self.row(Key("Gee", name)).gee_id


def _declared(snapshot: Snapshot, units: Mapping[Key, Unit], key: Key) -> Declared:
    pool = Key(POOL, key.name)
    resource = units[pool if key.kind == "Gee" and pool in units else key].resource
    assert resource
    return Declared(resource, _Places(snapshot, key))
