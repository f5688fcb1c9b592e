"""The applied revision, as the runtime sees it. A hand edit in the home changes none of it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from reconciler.home.children import AppliedObjective, children_of
from reconciler.home.live import LiveFiles
from reconciler.home.store import Snapshot, Store
from reconciler.home.stored import StoredFleet
from reconciler.layout import paths
from reconciler.layout.forms import HashFile
from reconciler.plan.records import Row, untouched
from reconciler.resolve.effective import FLEET_POOL, EffectiveGee
from reconciler.resolve.lazy import Lazy
from reconciler.resolve.scopes import scope_keys
from reconciler.resolve.structure import Structure, structure, structure_after
from reconciler.resources.kinds import Key


class Pool(NamedTuple):
    uid: str
    label: str
    cap: float
    members: frozenset[str]
    """Their uids. The fleet's pool needs none, since every charge is made to it."""
    monthly: bool


@dataclass(frozen=True)
class AppliedGee:
    name: str
    spec: EffectiveGee
    home: Path
    row: Row
    folder_name: str = ""
    """If it is not the Gee's own: a rename is only planned."""

    @property
    def uid(self) -> str:
        return self.row.uid

    @property
    def gee_id(self) -> str:
        return self.row.gee_id

    @property
    def folder(self) -> Path:
        return self.home / paths.FOLDERS["Gee"] / (self.folder_name or self.name)

    def tampering(self) -> str | None:
        """Why it must be held: a hashed file, or its hash, is not as it was applied."""
        live, root = LiveFiles(self.home), f"{paths.FOLDERS['Gee']}/{self.name}"
        if not live.is_folder(root):
            return self._remedied(f"its folder {root} is missing, or is a link")
        for name, hash_name in paths.HASH_FILES.items():
            if recorded := self.row.files.get(name):
                seal = live.read(f"{root}/{hash_name}")
                sealed = HashFile(recorded).holds(seal.data if seal else None)
                if not (sealed and untouched(live.read(f"{root}/{name}"), recorded)):
                    return self._remedied(f"{name} fails its hash")
        return None

    def _remedied(self, fault: str) -> str:
        return f"{'an apply is unfinished' if Store(self.home).unfinished else fault}; run `gee apply`"


class AppliedFleet:
    def __init__(self, stored: StoredFleet, before: "AppliedFleet | None" = None) -> None:
        """`before` is the one whose stored fleet this one was made from."""
        self.stored = stored
        self.revision = stored.snapshot.number
        self.settings = stored.settings
        self.gees = Lazy(lambda: stored.gees, partial(_applied_gee, stored), stored.gees.__contains__)
        self.members = Lazy(lambda: stored.members, partial(_uids_in, stored))
        """The uids of all the Gees in each team and endeavor."""
        self.tasks: Mapping[str, str] = {}
        """By a Trigger's uid: its task in the version that an activation runs, which comes before its own."""
        self.upcoming: AppliedFleet | None = None
        """The revision that an apply is putting in place, if it has been read ahead."""
        self._earlier_structure: Structure | None = None
        if before and stored.changed is not None:
            self.gees.reuse(before.gees, stored.changed_gees)
            if not any(key.kind == "Guardrail" for key in stored.changed):
                self._earlier_structure = vars(before).get("structure")

    def followed_by(self, snapshot: Snapshot) -> "AppliedFleet":
        return AppliedFleet(StoredFleet(snapshot, self.stored), self)

    def read_all(self, between: Callable[[], None] = lambda: None) -> None:
        """Now, rather than piece by piece as it is needed. `between` is called after each piece."""
        for lazy in (self.gees, self.members):
            for _ in lazy.values():
                between()
        for entry in self.settings.access:
            self.stored.selected(entry.gees)
            between()
        for path in ("keys", "uids", "stored.assignees", "objectives", "children", "structure"):
            attrgetter(path)(self)
            between()

    def gee(self, name: str) -> AppliedGee:
        """By a name that someone typed."""
        return self.gees[self.stored.gee(name).name]

    @cached_property
    def uids(self) -> dict[Key, str]:
        """By name, and by the name before the last rename unless something else has taken that."""
        rows = self.stored.rows.items()
        former = {Key(key.kind, row.formerly): row.uid for key, row in rows if row.formerly}
        return former | {key: row.uid for key, row in rows}

    @cached_property
    def structure(self) -> Structure:
        earlier, self._earlier_structure = self._earlier_structure, None
        return (
            structure_after(earlier, self.stored, self.stored.changed_gees)
            if earlier
            else structure(self.stored)
        )

    @property
    def gee_uids(self) -> dict[str, str]:
        """By name."""
        return self.stored.contents.gee_uids

    @cached_property
    def keys(self) -> dict[str, Key]:
        """By uid."""
        return {row.uid: key for key, row in self.stored.rows.items()}

    def gee_names(self, uids: Iterable[str]) -> Iterator[str]:
        """Of those that are applied Gees."""
        return (key.name for key in map(self.keys.get, uids) if key and key.kind == "Gee")

    @cached_property
    def trigger_names(self) -> dict[str, str]:
        """By uid."""
        return {row.uid: key.name for key, row in self.stored.shared_rows.items() if key.kind == "Trigger"}

    def siblings(self, gee: AppliedGee) -> list[str]:
        return self.stored.siblings(gee.spec)

    @cached_property
    def objectives(self) -> dict[str, AppliedObjective]:
        """By priority, those that git has closed too."""
        return {
            name: AppliedObjective(self.stored.row(Key("Objective", name)).uid, name, spec)
            for name, spec in self.stored.objectives.items()
        }

    @cached_property
    def children(self) -> dict[str, dict[str, AppliedObjective]]:
        """By the uid of each Objective with `for_each`, and then by their own."""
        return {
            parent.uid: {child.uid: child for child in children_of(parent, self.stored.repos_for_each(name))}
            for name, parent in self.objectives.items()
            if parent.spec.for_each
        }

    def objectives_for(self, gee: AppliedGee) -> list[AppliedObjective]:
        return [self.objectives[name] for name in self.stored.open_objectives(gee.spec)]

    def pools(self, gee: AppliedGee) -> list[Pool]:
        daily = (self.pool(label, cap) for label, cap in gee.spec.pools.items())
        return [*daily, *(self.pool(label, cap, True) for label, cap in gee.spec.monthly_pools.items())]

    def pool(self, label: str, cap: float, monthly: bool = False) -> Pool:
        """The fleet's pool belongs to the home, so declaring or replacing a Fleet does not empty it."""
        if label == FLEET_POOL:
            return Pool(label, label, cap, frozenset(), monthly)
        group = Key.parse(label)
        return Pool(self.stored.row(group).uid, label, cap, self.members[group], monthly)

    def groups(self, gee: AppliedGee) -> dict[str, Key]:
        """Its teams and endeavors, by uid."""
        keys = (key for key in scope_keys(gee.spec) if key.kind in ("Team", "Endeavor"))
        return {self.stored.row(key).uid: key for key in keys}


def _applied_gee(stored: StoredFleet, name: str) -> AppliedGee:
    return AppliedGee(name, stored.gees[name], stored.home, stored.row(Key("Gee", name)))


def _uids_in(stored: StoredFleet, group: Key) -> frozenset[str]:
    is_declared = group.kind == "Endeavor" and group in stored.resources
    teams = (Key("Team", team) for team in (stored.spec(group).teams if is_declared else ()))
    names = (name for key in (group, *teams) for name in stored.members[key])
    if stored.contents.has_read_rows:
        return frozenset(map(stored.contents.gee_uids.__getitem__, names))
    return frozenset(stored.row(Key("Gee", name)).uid for name in names)


def load_applied(home: Path, known: AppliedFleet | None = None) -> AppliedFleet:
    """The revision that is applied now. If that is the `known` one, it costs one small read."""
    if known:
        store, upcoming = Store(home), known.upcoming
        number = store.current_number()
        if number == known.revision:
            return known
        if (
            upcoming
            and upcoming.revision == number
            and upcoming.stored.snapshot.revision == store.revision(number)
        ):
            return upcoming
    return AppliedFleet(StoredFleet.current(home, known.stored if known else None), known)
