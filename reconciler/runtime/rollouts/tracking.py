"""Where a Gee's rollout stands: its record in the home, brought up to date with the revisions since."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from sqlalchemy import Connection

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.behaviour import Behaviour
from reconciler.home.rollouts import Rollout, RolloutFiles, VersionId
from reconciler.home.stored import StoredFleet
from reconciler.home.versions import Revisions, declared_uid, part_digests, version_digest
from reconciler.resolve.models import named_models
from reconciler.resources.kinds import Key
from reconciler.runtime.llm.prices import find_model
from reconciler.runtime.state import outcomes, rollouts


def first_replica(fleet: AppliedFleet, gee: AppliedGee) -> AppliedGee:
    """It stands for its pool, whose replicas share one rollout."""
    return gee if gee.spec.declared_as == gee.name else fleet.gees[f"{gee.spec.declared_as}-1"]


def is_tracked(fleet: AppliedFleet, gee: AppliedGee) -> bool:
    """If not, it runs the declared version, and no more need be asked."""
    return bool(gee.spec.rollout) or RolloutFiles(gee.home).has(first_replica(fleet, gee).uid)


def why_unfit(behaviour: Behaviour, fleet: AppliedFleet, gee: AppliedGee) -> str | None:
    """Why a version cannot run under the applied revision."""
    if denial := behaviour.denial(fleet.settings, gee.spec):
        return f"revision {fleet.revision} {denial}"
    for name in named_models(behaviour.gee):
        try:
            find_model(behaviour.settings_over(fleet.settings), name)
        except GeeError as error:
            return error.message
    return None


class Tracker:
    """Only `save` writes, so a reader sees what the next writer will record."""

    def __init__(
        self, connection: Connection, fleet: AppliedFleet, gee: AppliedGee, revisions: Revisions | None = None
    ) -> None:
        self.connection, self.fleet, self.gee = connection, fleet, first_replica(fleet, gee)
        self.name = gee.spec.declared_as
        self._files, self._revisions = RolloutFiles(gee.home), revisions or Revisions(fleet.stored)
        self._replaced: dict[int, tuple[StoredFleet, str]] = {}
        """Each version that has been replaced since the record was written, and where it was last seen."""
        self._undone: set[int] = set()
        self._saved = self._files.read(self.gee.uid)
        self.rollout = self._caught_up(self._saved)

    @cached_property
    def replicas(self) -> list[AppliedGee]:
        if self.gee.name == self.name:
            return [self.gee]
        number = self.fleet.stored.spec(Key("Gee", self.name)).replicas
        return [self.fleet.gees[f"{self.name}-{place}"] for place in range(1, number + 1)]

    def behaviour(self, version: int) -> Behaviour | None:
        """None if it was undone, or is no longer kept."""
        if version == self.rollout.declared.number:
            return None if self.rollout.state == "undone" else Behaviour.of(self.fleet.stored, self.gee.name)
        if version in self._undone:
            return None
        if version in self._replaced:
            return Behaviour.of(*self._replaced[version])
        if record := self._files.read_behaviour(self.gee.uid, version):
            return Behaviour.from_record(record)
        was_promoted = any(promoted.number == version for promoted in self.rollout.promoted)
        first = self._revisions.at(version) if was_promoted else None
        return Behaviour.of(first, name) if first and (name := self._name_in(first, self.gee.name)) else None

    def obstacle(self) -> str:
        """Why the previous version cannot run; empty if it can."""
        if not (previous := self.rollout.previous):
            return "no earlier version is kept"
        behaviour = self.behaviour(previous.number)
        why = why_unfit(behaviour, self.fleet, self.gee) if behaviour else "it is no longer kept"
        return f"version {previous.number} cannot run: {why}" if why else ""

    def save(self) -> None:
        """Only in a write transaction. A behaviour is written before the record that needs it."""
        rollout, saved = self.rollout, self._saved
        if rollout == saved:
            return
        wanted = None
        if not saved or self._replaced or (saved.state, saved.declared) != (rollout.state, rollout.declared):
            identity = declared_uid(self.fleet.stored, self.gee.name), rollout.declared.digest
            if not outcomes.find_version(self.connection, *identity):
                outcomes.add_version(self.connection, *identity, rollout.declared.number)
            wanted = rollouts.versions_at_work(self.connection, [replica.uid for replica in self.replicas])
            wanted |= {version.number for version in rollout.promoted[-2:]}
            wanted -= {rollout.declared.number, *self._undone}
            for version in wanted & self._replaced.keys():
                behaviour = Behaviour.of(*self._replaced[version])
                self._files.write_behaviour(rollout.uid, version, behaviour.as_record())
        self._files.write(rollout)
        self._saved = rollout
        if wanted is not None:
            self._files.keep_only(rollout.uid, wanted)

    def _caught_up(self, rollout: Rollout | None) -> Rollout:
        if rollout and rollout.revision >= self.fleet.revision:
            return rollout
        before, numbers = None, {}
        for fleet, name in self._history(rollout.revision if rollout else 0):
            revision, digest = fleet.snapshot.revision, version_digest(fleet, name)
            assert revision
            gradually = fleet.gees[name].rollout is not None
            if rollout is None or digest != rollout.declared.digest:
                if digest not in numbers:
                    numbers[digest] = self._number_of(fleet, name, digest)
                version = VersionId(numbers[digest], digest, part_digests(fleet, name))
                if rollout is None:
                    rollout = Rollout(self.gee.uid, 0, version, (version,), "stable", revision.time)
                else:
                    self._note_replaced(rollout, before)
                    by_rollback = revision.command == "rollback"
                    rollout = rollout.changed_to(
                        version, revision.number, revision.time, gradually=gradually, by_rollback=by_rollback
                    )
            elif rollout.state == "canary" and not gradually:
                rollout = rollout.promote(revision.time, reason="`rollout` was taken out of its manifest")
            before = fleet, name
        assert rollout
        return rollout._replace(revision=self.fleet.revision)

    def _note_replaced(self, rollout: Rollout, last_seen: tuple[StoredFleet, str] | None) -> None:
        if rollout.state == "undone":
            self._undone.add(rollout.declared.number)
        elif last_seen:
            self._undone.discard(rollout.declared.number)
            self._replaced[rollout.declared.number] = last_seen

    def _number_of(self, fleet: StoredFleet, name: str, digest: str) -> int:
        known = outcomes.find_version(self.connection, declared_uid(fleet, name), digest)
        if known or not self._saved:  # With no record, the walk began at the oldest revision.
            return known or fleet.snapshot.number
        return self._revisions.first_with(fleet, name)

    def _history(self, start: int) -> Iterator[tuple[StoredFleet, str]]:
        """Each revision from `start` on that has the Gee and can be read, with its name there."""
        name = self.gee.name
        for number in self._revisions.since(start):
            if number == self.fleet.revision:
                yield self.fleet.stored, self.gee.name
            elif (fleet := self._revisions.at(number)) and (found := self._name_in(fleet, name)):
                yield fleet, (name := found)

    def _name_in(self, fleet: StoredFleet, likely: str) -> str | None:
        with suppress(GeeError):
            row = fleet.snapshot.row(f"Gee/{likely}")
            if not (row and row.uid == self.gee.uid):
                likely = next((key.name for key, row in fleet.rows.items() if row.uid == self.gee.uid), "")
            return fleet.gees[likely].name if likely else None
        return None
