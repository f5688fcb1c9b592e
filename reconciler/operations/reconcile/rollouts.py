"""What planning and applying have to do with rollouts. Only a home that has any opens its database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reconciler.diagnostics import Diagnostic
from reconciler.home.behaviour import Behaviour
from reconciler.home.rollouts import RolloutFiles, undone_notice
from reconciler.home.store import Damaged
from reconciler.home.stored import StoredFleet
from reconciler.home.versions import version_digest
from reconciler.plan.model import Plan
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


def undone_warnings(home: Path) -> Iterator[Diagnostic]:
    """One for each Gee that is not running what the applied revision declares."""
    if not (undone := {rollout.uid: rollout for rollout in RolloutFiles(home).undone()}):
        return
    fleet = StoredFleet.current(home)
    for key, row in fleet.rows.items():
        if (rollout := undone.get(row.uid)) and version_digest(fleet, key.name) == rollout.declared.digest:
            yield Diagnostic(*undone_notice(rollout, fleet.gees[key.name].declared_as), severity="warning")


def with_real_canaries(plan: Plan, applied: StoredFleet, after: FleetView) -> Plan:
    """A change goes out at once if it goes back to the promoted version, or if that could no longer run."""
    if not any(change.canary_share for change in plan.versions):
        return plan
    files = RolloutFiles(applied.home)
    old_names = {
        step.key.name: step.previous.name for step in plan.steps if step.previous and step.key.kind == "Gee"
    }

    def is_canary(name: str) -> bool:
        before = applied.gees[old_names.get(name, name)]
        first = before.name if before.name == before.declared_as else f"{before.declared_as}-1"
        promoted: Behaviour | None = Behaviour.of(applied, before.name)
        try:
            rollout = files.read(applied.row(Key("Gee", first)).uid)
        except Damaged:  # It holds that Gee, and must not keep the others from being applied.
            rollout = None
        if rollout and rollout.state != "stable":
            if rollout.promoted[-1].digest == version_digest(after, name):
                return False
            record = files.read_behaviour(rollout.uid, rollout.promoted[-1].number)
            promoted = Behaviour.from_record(record) if record else None
        return bool(promoted and not promoted.denial(after.settings, after.gees[name]))

    versions = (
        change._replace(canary_share=None) if change.canary_share and not is_canary(change.gee) else change
        for change in plan.versions
    )
    return replace(plan, versions=tuple(versions))


def record_rollouts(home: Path, environ: Mapping[str, str], with_rollout: Sequence[str] = ()) -> None:
    """Bring each up to date with the applied revision, which keeps the versions that it has replaced."""
    if not (with_rollout or RolloutFiles(home).uids()):
        return
    from reconciler.runtime.host import open_host
    from reconciler.runtime.rollouts.deciding import review_all

    with open_host(home, environ) as host, host.database.write() as connection:
        review_all(connection, host, with_rollout)
