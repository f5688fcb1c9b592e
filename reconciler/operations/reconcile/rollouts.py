"""What planning and applying have to do with rollouts. Only a home that has any opens its database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reconciler.diagnostics import Diagnostic
from reconciler.home.behaviour import Behaviour
from reconciler.home.rollouts import Rollout, RolloutFiles, undone_notice
from reconciler.home.store import Damaged
from reconciler.home.stored import StoredFleet
from reconciler.home.versions import part_digests, version_digest
from reconciler.plan.model import Plan, VersionChange
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


def undone_warnings(home: Path) -> Iterator[Diagnostic]:
    """One for each Gee that is not running what the applied revision declares."""
    files = RolloutFiles(home)
    if not (undone := {rollout.uid: rollout for rollout in files.undone()}):
        return
    fleet = StoredFleet.current(home)
    for key, row in fleet.rows.items():
        rollout = undone.get(row.uid)
        if rollout and _stays_undone(files, rollout, fleet, key.name):
            yield Diagnostic(*undone_notice(rollout, fleet.gees[key.name].declared_as), severity="warning")


def _stays_undone(files: RolloutFiles, rollout: Rollout, fleet: FleetView, name: str) -> bool:
    """Whether, under that fleet, the promoted version runs in place of the declared one."""
    if not rollout.stays_undone(part_digests(fleet, name)):
        return False
    promoted = _promoted_behaviour(files, rollout)
    return not (promoted and promoted.denial(fleet.settings, fleet.gees[name]))


def _promoted_behaviour(files: RolloutFiles, rollout: Rollout) -> Behaviour | None:
    record = files.read_behaviour(rollout.uid, rollout.promoted[-1].number)
    return Behaviour.from_record(record) if record else None


def with_real_canaries(
    plan: Plan, applied: StoredFleet, after: FleetView, *, by_rollback: bool = False
) -> Plan:
    """A change goes out at once if it goes back to the promoted version, or if that could no longer run.

    It does not go out at all if it leaves an undone change in place.
    """
    files = RolloutFiles(applied.home)
    if not (any(change.canary_share for change in plan.versions) or (plan.versions and any(files.undone()))):
        return plan
    old_names = {
        step.key.name: step.previous.name for step in plan.steps if step.previous and step.key.kind == "Gee"
    }

    def as_it_goes_out(change: VersionChange) -> VersionChange:
        name, at_once = change.gee, change._replace(canary_share=None)
        before = applied.gees[old_names.get(name, name)]
        first = before.name if before.name == before.declared_as else f"{before.declared_as}-1"
        try:
            rollout = files.read(applied.row(Key("Gee", first)).uid)
        except Damaged:  # It holds that Gee, and must not keep the others from being applied.
            rollout = None
        if by_rollback and (not rollout or rollout.was_promoted(version_digest(after, name))):
            return at_once
        if rollout and _stays_undone(files, rollout, after, name):
            return at_once._replace(stays_undone=True)
        if not change.canary_share:
            return change
        if rollout and rollout.state != "stable":
            if rollout.promoted[-1].digest == version_digest(after, name):
                return at_once
            promoted = _promoted_behaviour(files, rollout)
        else:
            promoted = Behaviour.of(applied, before.name)
        return change if promoted and not promoted.denial(after.settings, after.gees[name]) else at_once

    return replace(plan, versions=tuple(map(as_it_goes_out, plan.versions)))


def record_rollouts(home: Path, environ: Mapping[str, str], with_rollout: Sequence[str] = ()) -> None:
    """Bring each up to date with the applied revision, which keeps the versions that it has replaced."""
    if not (with_rollout or RolloutFiles(home).uids()):
        return
    from reconciler.runtime.host import open_host
    from reconciler.runtime.rollouts.deciding import review_all

    with open_host(home, environ) as host, host.database.write() as connection:
        review_all(connection, host, with_rollout)
