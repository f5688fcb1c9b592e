"""Which versions of a Gee run, and the behaviour of those that the applied revision no longer declares.

Both are files in the home, beside the revisions. So they outlive retention and the loss of the database, and
`diff` reads them without opening that. They are written only in a write transaction, which is their lock.
This imports nothing heavy.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.home.store import Damaged, Record, read_record, record_bytes
from reconciler.locations import STATE_FOLDER
from reconciler.safe_files import write_file

FOLDER = f"{STATE_FOLDER}/rollouts"
_STATE = "state.json"
_MOST_PROMOTED = 20

State = Literal["stable", "canary", "undone"]


class VersionId(NamedTuple):
    number: int
    digest: str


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

    @property
    def previous(self) -> VersionId | None:
        """What runs beside or in place of the declared version, or what an undo would go back to."""
        earlier = self.promoted[:-1] if self.state == "stable" else self.promoted
        return earlier[-1] if earlier else None

    def changed_to(
        self, version: VersionId, revision: int, time: str, *, gradually: bool, by_rollback: bool
    ) -> "Rollout":
        """A way back takes effect at once: to the promoted version or, in a rollback, to any earlier one."""
        fresh = Rollout(self.uid, revision, version, self.promoted, "stable", time)
        digests = [promoted.digest for promoted in self.promoted]
        if version.digest == digests[-1] or (by_rollback and version.digest in digests):
            place = digests.index(version.digest)
            return fresh._replace(declared=self.promoted[place], promoted=self.promoted[: place + 1])
        if gradually:
            return fresh._replace(state="canary", comparison=f"{self.uid} {revision}")
        return fresh.promote(time)

    def promote(self, time: str, by: str = "", reason: str = "") -> "Rollout":
        earlier = (version for version in self.promoted if version.digest != self.declared.digest)
        promoted = (*earlier, self.declared)[-_MOST_PROMOTED:]
        return self._replace(state="stable", promoted=promoted, since=time, by=by, reason=reason, told="")

    def undo(self, time: str, by: str = "", reason: str = "") -> "Rollout":
        promoted = self.promoted[:-1] if self.state == "stable" else self.promoted
        return self._replace(state="undone", promoted=promoted, since=time, by=by, reason=reason, told="")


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


def undone_notice(rollout: Rollout, name: str) -> tuple[str, str]:
    """The message and its remedy."""
    by = f" by {rollout.by}" if rollout.by else ""
    return (
        f"{name} is not running what git declares: version {rollout.declared.number} was undone{by}, "
        f"and version {rollout.promoted[-1].number} runs in its place",
        f"correct or revert the change in git; `gee rollout promote {name}` runs it as it is",
    )
