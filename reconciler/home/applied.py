"""The applied revision, as the runtime sees it. A hand edit in the home changes none of it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from reconciler.home.live import LiveFiles
from reconciler.home.store import Store
from reconciler.home.stored import Lazy, StoredFleet
from reconciler.layout import paths
from reconciler.layout.forms import HashFile
from reconciler.plan.records import Row, untouched
from reconciler.resolve.effective import FLEET_POOL, EffectiveGee
from reconciler.resources.kinds import Key
from reconciler.resources.specs import ObjectiveSpec


class Pool(NamedTuple):
    uid: str
    label: str
    cap: float
    members: frozenset[str]
    """Their uids. The fleet's pool needs none, since every charge is made to it."""


class AppliedObjective(NamedTuple):
    uid: str
    name: str
    spec: ObjectiveSpec


@dataclass(frozen=True)
class AppliedGee:
    name: str
    spec: EffectiveGee
    home: Path
    row: Row

    @property
    def uid(self) -> str:
        return self.row.uid

    @property
    def gee_id(self) -> str:
        return self.row.gee_id

    @property
    def folder(self) -> Path:
        return self.home / paths.FOLDERS["Gee"] / self.name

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
    def __init__(self, stored: StoredFleet) -> None:
        self.stored = stored
        self.revision = stored.snapshot.number
        self.settings = stored.settings
        self.gees = Lazy(stored.gees, self._gee)
        self._members = Lazy(stored.members, self._uids_in)

    def _gee(self, name: str) -> AppliedGee:
        return AppliedGee(name, self.stored.gees[name], self.stored.home, self.stored.rows[Key("Gee", name)])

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
    def trigger_names(self) -> dict[str, str]:
        """By uid."""
        return {row.uid: key.name for key, row in self.stored.rows.items() if key.kind == "Trigger"}

    def siblings(self, gee: AppliedGee) -> list[str]:
        return self.stored.siblings(gee.spec)

    @cached_property
    def objectives(self) -> dict[str, AppliedObjective]:
        """By priority, those that git has closed too."""
        return {
            name: AppliedObjective(self.stored.rows[Key("Objective", name)].uid, name, spec)
            for name, spec in self.stored.objectives.items()
        }

    def objectives_for(self, gee: AppliedGee) -> list[AppliedObjective]:
        return [self.objectives[name] for name in self.stored.open_objectives(gee.spec)]

    def pools(self, gee: AppliedGee) -> list[Pool]:
        """The fleet's pool belongs to the home, so declaring or replacing a Fleet does not empty it."""
        return [
            Pool(label, label, cap, frozenset())
            if label == FLEET_POOL
            else Pool(self.stored.rows[Key.parse(label)].uid, label, cap, self._members[Key.parse(label)])
            for label, cap in gee.spec.pools.items()
        ]

    def _uids_in(self, group: Key) -> frozenset[str]:
        teams = self.stored.spec(group).teams if group.kind == "Endeavor" else ()
        direct = frozenset(self.stored.rows[Key("Gee", name)].uid for name in self.stored.members[group])
        return direct.union(*(self._members[Key("Team", team)] for team in teams))


def load_applied(home: Path) -> AppliedFleet:
    return AppliedFleet(StoredFleet.current(home))
