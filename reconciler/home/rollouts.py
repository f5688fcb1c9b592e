"""Which versions of a Gee run, and the behaviour of those that the applied revision no longer declares.

Both are files in the home, beside the revisions. So they outlive retention and the loss of the database, and
`diff` reads them without opening that. They are written only in a write transaction, which is their lock.
This imports nothing heavy.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.home.store import Damaged, Record, read_record, record_bytes
from reconciler.locations import STATE_FOLDER
from reconciler.safe_files import remove_tree, write_file
from reconciler.text import listing

FOLDER = f"{STATE_FOLDER}/rollouts"
_STATE = "state.json"
_MOST_PROMOTED = 20
_SHARED_FIELDS = ("guidance", "task")

State = Literal["stable", "canary", "undone"]


class VersionId(NamedTuple):
    number: int
    digest: str
    parts: Mapping[str, str]
    """The digest of each part that people change on its own."""


class Rollout(NamedTuple):
    uid: str
    """The Gee's, or its first replica's, which stays the same when it gains or loses `replicas`."""
    revision: int
    """The last that has been taken into account."""
    declared: VersionId
    promoted: tuple[VersionId, ...]
    """Oldest first. The last gets all the work but a canary's share."""
    state: State
    since: str
    """When it came to this state."""
    comparison: str = ""
    """Names the comparison of the declared version, if that went out as a canary."""
    by: str = ""
    """The person who decided, if one did."""
    reason: str = ""
    told: str = ""
    """What people were last asked to look at, so that they are asked once."""
    undone_version: VersionId | None = None
    """While it is undone: the declared version of that moment. A later one can still have its change."""

    @property
    def previous(self) -> VersionId | None:
        """What runs beside or in place of the declared version, or what an undo would go back to."""
        earlier = self.promoted[:-1] if self.state == "stable" else self.promoted
        return earlier[-1] if earlier else None

    @property
    def undone_parts(self) -> list[str]:
        """Those in which the undone version differs from the one that runs in its place.

        If any are the Gee's own, only those: other people edit the Fleet and Triggers for their own reasons.
        """
        if not self.undone_version:
            return []
        undone, running = self.undone_version.parts, self.promoted[-1].parts
        changed = sorted(part for part in {*undone, *running} if undone.get(part) != running.get(part))
        return [part for part in changed if _field_of(part) not in _SHARED_FIELDS] or changed

    def was_promoted(self, digest: str) -> bool:
        return any(version.digest == digest for version in self.promoted)

    def stays_undone(self, parts: Mapping[str, str]) -> bool:
        """Whether a version with these parts still has the whole change that was undone."""
        undone = self.undone_version
        return bool(undone and all(parts.get(part) == undone.parts.get(part) for part in self.undone_parts))

    def changed_to(
        self, version: VersionId, revision: int, time: str, *, gradually: bool, by_rollback: bool
    ) -> "Rollout":
        """A way back takes effect at once: to the promoted version or, in a rollback, to any earlier one."""
        fresh = Rollout(self.uid, revision, version, self.promoted, "stable", time)
        digests = [promoted.digest for promoted in self.promoted]
        if version.digest == digests[-1] or (by_rollback and self.was_promoted(version.digest)):
            place = digests.index(version.digest)
            return fresh._replace(declared=self.promoted[place], promoted=self.promoted[: place + 1])
        if self.stays_undone(version.parts):
            return self._replace(revision=revision, declared=version, comparison="")
        if gradually:
            return fresh._replace(state="canary", comparison=f"{self.uid} {revision}")
        return fresh.promote(time)

    def promote(self, time: str, by: str = "", reason: str = "") -> "Rollout":
        earlier = (version for version in self.promoted if version.digest != self.declared.digest)
        promoted = (*earlier, self.declared)[-_MOST_PROMOTED:]
        decided = self._replace(since=time, by=by, reason=reason, told="")
        return decided._replace(state="stable", promoted=promoted, undone_version=None)

    def undo(self, time: str, by: str = "", reason: str = "") -> "Rollout":
        promoted = self.promoted[:-1] if self.state == "stable" else self.promoted
        decided = self._replace(since=time, by=by, reason=reason, told="")
        return decided._replace(state="undone", promoted=promoted, undone_version=self.declared)


def _field_of(part: str) -> str:
    return part.partition(" ")[0]


class RolloutFiles:
    def __init__(self, home: Path) -> None:
        self._home = home

    def uids(self) -> list[str]:
        return sorted(path.parent.name for path in (self._home / FOLDER).glob(f"*/{_STATE}"))

    def has(self, uid: str) -> bool:
        return (self._home / FOLDER / uid / _STATE).exists()

    def read(self, uid: str) -> Rollout | None:
        if not self.has(uid):
            return None
        try:
            record = read_record(self._home / FOLDER / uid / _STATE, *Rollout._fields)
            record["declared"] = VersionId(*record["declared"])
            record["promoted"] = tuple(map(VersionId._make, record["promoted"]))
            record["undone_version"] = record["undone_version"] and VersionId(*record["undone_version"])
            return Rollout(**record)
        except (Damaged, TypeError):
            raise Damaged(
                f"gee's record of a rollout, {self._home / FOLDER / uid / _STATE}, is damaged",
                "restore it from a backup, or delete it to forget which versions were promoted and undone",
            ) from None

    def write(self, rollout: Rollout) -> None:
        write_file(self._home, f"{FOLDER}/{rollout.uid}/{_STATE}", record_bytes(rollout._asdict()))

    def undone(self) -> Iterator[Rollout]:
        """As last written: a later revision may have ended one. `status` reports a damaged record."""
        for uid in self.uids():
            with suppress(GeeError):
                if (rollout := self.read(uid)) and rollout.state == "undone":
                    yield rollout

    def read_behaviour(self, uid: str, version: int) -> Record | None:
        with suppress(Damaged):
            return read_record(self._home / FOLDER / uid / f"{version}.json", "gee", "fleet", "tasks")
        return None

    def write_behaviour(self, uid: str, version: int, behaviour: Record) -> None:
        write_file(self._home, f"{FOLDER}/{uid}/{version}.json", record_bytes(behaviour))

    def keep_only(self, uid: str, versions: Collection[int]) -> None:
        for path in (self._home / FOLDER / uid).glob("*.json"):
            if path.stem.isdecimal() and int(path.stem) not in versions:
                path.unlink()

    def erase(self, uid: str) -> None:
        remove_tree(self._home / FOLDER / uid)


def undone_change(rollout: Rollout) -> str:
    """As in "the change to `instructions`"."""
    fields = sorted({_field_of(part) for part in rollout.undone_parts})
    return f"the change to {listing(f'`{field}`' for field in fields)}"


def decision_command(verdict: str, rollout: Rollout, name: str) -> str:
    """To paste. It may be read days later, and is refused if the rollout has moved on by then."""
    return f"`gee rollout {verdict} {name} --version {rollout.declared.number} --state {rollout.state}`"


def undone_notice(rollout: Rollout, name: str) -> tuple[str, str]:
    """The message and its remedy."""
    assert rollout.undone_version
    by = f" by {rollout.by}" if rollout.by else ""
    undone, declared = rollout.undone_version.number, rollout.declared.number
    later = f"version {declared} still has its change, " if declared != undone else ""
    return (
        f"{name} is not running what git declares: version {undone} was undone{by}, {later}"
        f"and version {rollout.promoted[-1].number} runs in its place",
        f"correct or revert {undone_change(rollout)} in git; "
        f"{decision_command('promote', rollout, name)} runs it as it is",
    )
