"""The plan: one immutable value that `diff`, `apply` and every report read."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from reconciler.diagnostics import Diagnostic
from reconciler.layout.units import Unit
from reconciler.plan.records import LiveFile, Row
from reconciler.resolve.authority.verdicts import NO_CHANGE, Authority
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.text import pointer

Action = Literal["create", "update", "rename", "adopt", "restore", "delete"]


class FieldChange(NamedTuple):
    """A change in git, under metadata, spec or effective; or, with `file`, a difference found in the home.

    Values are JSON, with None for what is absent. A tuple is a set, whose order means nothing.
    """

    path: tuple[str, ...]
    before: Any
    after: Any
    file: str | None = None
    """Within the resource's folder. `path` then leads to a key in it, and `before` is the live value."""
    drift: bool = False
    summary: str = ""
    """Says what is wrong with a file whose content cannot be shown."""

    @property
    def pointer(self) -> str:
        return pointer((self.file, *self.path) if self.file else self.path)

    def as_json(self) -> dict[str, Any]:
        known = {"path": self.pointer, "before": self.before, "after": self.after, "drift": self.drift}
        return known | {key: value for key in ("file", "summary") if (value := getattr(self, key))}


@dataclass(frozen=True)
class Change:
    key: Key
    action: Action
    fields: tuple[FieldChange, ...] = ()
    renamed_from: str | None = None
    notes: tuple[str, ...] = ()
    """What a person should know before agreeing to it."""
    unmanaged: tuple[str, ...] = ()
    """Files of an applied resource that git declares for the first time, and that someone else wrote."""

    @property
    def drift(self) -> bool:
        return any(change.drift for change in self.fields)

    def as_json(self) -> dict[str, Any]:
        known = {"kind": self.key.kind, "name": self.key.name, "action": self.action, "drift": self.drift}
        extra = {
            key: value for key in ("renamed_from", "notes", "unmanaged") if (value := getattr(self, key))
        }
        return known | {"fields": [change.as_json() for change in self.fields]} | extra


class VersionChange(NamedTuple):
    """A Gee that will behave differently, in ways that no comparison of authority shows."""

    gee: str
    fields: tuple[str, ...]
    tests: int
    """How many Tests are for it."""
    canary_share: int | None = None
    """The percentage of its work that the new version gets at first, if it goes out as a canary."""
    stays_undone: bool = False
    """Whether the new version gets no work, since it still has a change that was undone."""

    def as_json(self) -> dict[str, Any]:
        canary = {"canary_share": self.canary_share} if self.canary_share else {}
        undone = {"stays_undone": True} if self.stays_undone else {}
        return {"gee": self.gee, "fields": list(self.fields), **canary, **undone}


class Archived(NamedTuple):
    """A unit that was removed."""

    key: Key
    row: Row
    revision: int
    time: str
    folder: str
    """Within the home."""

    @property
    def root(self) -> str:
        return f"{self.folder}/files"


class FileWrite(NamedTuple):
    name: str
    """Within the unit's root."""
    data: bytes | None
    """None removes the file."""
    found: str | None
    """The digest of what is there now."""
    keep: bool = False
    """Whether what is there now holds something that git cannot give back."""
    mode: int | None = None
    executable: bool = False


@dataclass(frozen=True)
class Step:
    """What an apply does to one unit."""

    key: Key
    row: Row | None
    """None archives it."""
    content: bytes = b""
    previous: Key | None = None
    """Its key in the applied revision."""
    restored: Archived | None = None
    writes: tuple[FileWrite, ...] = ()
    seeds: dict[str, bytes | None] = field(default_factory=dict)
    """Starting files, and with None folders, that are made only if absent."""


@dataclass(frozen=True)
class Plan:
    changes: tuple[Change, ...] = ()
    authority: Authority = NO_CHANGE
    orphans: tuple[Key, ...] = ()
    blockers: tuple[Diagnostic, ...] = ()
    """Why an apply would refuse."""
    steps: tuple[Step, ...] = ()
    notes: tuple[Diagnostic, ...] = ()
    """Advice on the change, and on the fleet that results. It fails nothing."""
    versions: tuple[VersionChange, ...] = ()

    @property
    def counts(self) -> Counter[str]:
        """Of each action, and of "drifted"."""
        return Counter([*(change.action for change in self.changes), *("drifted" for _ in self.drifted)])

    @property
    def drifted(self) -> list[Change]:
        return [change for change in self.changes if change.drift]

    def as_json(self) -> dict[str, Any]:
        return {
            "changes": [change.as_json() for change in self.changes],
            "authority": self.authority.as_json(),
            "fleet_authority": [reason._asdict() for reason in self.authority.fleet_wide],
            "max_usd_per_day": {"before": self.authority.spend_before, "after": self.authority.spend_after},
            "versions": [change.as_json() for change in self.versions],
            "orphans": [key._asdict() for key in self.orphans],
            "blockers": [blocker.message for blocker in self.blockers],
            "notes": [note.as_json() for note in self.notes],
        }


class Baseline(NamedTuple):
    fleet: FleetView
    rows: Mapping[Key, Row]
    unit: Callable[[Key], Unit]
    spared: Set[Key] = frozenset()
    """Units that are known to stay as they are, and so are not compared."""


class Live(Protocol):
    """Paths are within the home."""

    def read(self, path: str) -> LiveFile | None: ...

    def exists(self, path: str) -> bool:
        """Whether anything is there, or in the way of it."""

    def archives(self) -> Sequence[Archived]:
        """Oldest first."""

    def archived_unit(self, archived: Archived) -> Unit: ...
