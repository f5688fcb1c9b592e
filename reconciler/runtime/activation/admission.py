"""Whether an activation may start or go on, decided in the transaction that takes its lease."""

from dataclasses import dataclass, field

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.activation.features import FEATURES
from reconciler.runtime.activation.lifecycle import close, sweep
from reconciler.runtime.activation.outcome_rows import record_start
from reconciler.runtime.activation.readiness import NotAdmitted, check_integrity, preflight
from reconciler.runtime.activation.suspension import Suspended, read_suspended
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.pulls.feature import as_follow_up
from reconciler.runtime.folder_moves import being_moved
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.limits import limits_of
from reconciler.runtime.rollouts.assigning import Assignment, as_running, assign, reassign
from reconciler.runtime.state import activations, approvals, schedule_state, wakeups
from reconciler.runtime.state.activations import Activation, Lease
from reconciler.text import count


@dataclass(frozen=True)
class Ticket:
    """The right to run. Its lease is only renewed once it is executed, so do that at once."""

    fleet: AppliedFleet
    gee: AppliedGee
    lease: Lease
    wake: Wake
    saved: Suspended | None = None
    seconds_before: float = 0
    exposed: bool = False
    assignment: Assignment = field(default_factory=Assignment)


def admit(host: Host, fleet: AppliedFleet, gee: AppliedGee, wake: Wake, *, scheduled: bool = False) -> Ticket:
    """Start an activation. Only scheduled ones wait for room under the Fleet's concurrency limit."""
    check_integrity(gee)
    sweep(host)
    with host.database.write() as connection:
        return enter(connection, host, fleet, gee, wake, scheduled=scheduled)


def enter(
    connection: Connection, host: Host, fleet: AppliedFleet, gee: AppliedGee, wake: Wake, *, scheduled: bool
) -> Ticket:
    """The part of `admit` that is a transaction, for a caller who decides in the same one."""
    now, wake = host.clock.now(), as_follow_up(connection, gee, wake)
    _check_in_place(host, gee)
    if other := activations.open_for(connection, gee.uid):
        raise _occupied(connection, other)
    most = limits_of(gee.spec).max_activations_per_hour
    if len(activations.starts_in_last_hour(connection, now, [gee.uid]).get(gee.uid, ())) >= most:
        raise NotAdmitted(
            "rate",
            f"max_activations_per_hour allows {gee.name} {count(most, 'activation')}",
            f"wait, or raise the limit; `gee explain {gee.name}` shows what sets it",
        )
    if scheduled:
        _check_room(connection, fleet)
    about = {"gee_uid": gee.uid, "gee_name": gee.name, "trigger": wake.trigger}
    lease = activations.begin(
        connection, host.holder, revision=fleet.revision, slot=wake.slot, now=now, **about
    )
    if lease is None:
        raise NotAdmitted("slot", f"{gee.name} has already run for {wake.slot}")
    assignment = assign(connection, host, gee, wake, lease.activation_id)
    for feature in FEATURES:
        feature.on_admission(connection, fleet, gee, wake, lease.activation_id)
    activation = activations.get(connection, lease.activation_id)
    record_start(connection, fleet, gee, activation, assignment)
    exposed = activation.exposed
    if not exposed:  # It is shown no message, so whatever asked for a wake-up still needs one.
        wakeups.take(connection, gee.uid, lease.activation_id)
    schedule_state.put(
        connection, [schedule_state.get(connection, gee.uid)._replace(started_at=now, held="")]
    )
    return Ticket(fleet, gee, lease, wake, exposed=exposed, assignment=assignment)


def readmit(host: Host, fleet: AppliedFleet, waiting: Activation, *, scheduled: bool = False) -> Ticket:
    """Take up a waiting activation under the current revision. If this raises, it stays saved."""
    sweep(host)
    gee = find_by_uid(fleet, waiting.gee_uid, waiting.gee_name)
    if gee is None:
        with host.database.write() as connection:
            if activations.get(connection, waiting.id).status == "waiting":
                close(connection, waiting, "cancelled", "the Gee was removed", host.clock.now())
        raise NotAdmitted("gone", f"{waiting.gee_name} is no longer applied, so its activation has ended")
    preflight(host, *as_running(host, fleet, gee))
    with host.database.write() as connection:
        _check_in_place(host, gee)
        if any(approval.status == "pending" for approval in approvals.open_for(connection, waiting.id)):
            raise _occupied(connection, waiting)
        if scheduled:
            _check_room(connection, fleet)
        taken = activations.resume(connection, host.holder, waiting.id)
        if taken is None:
            raise NotAdmitted("busy", f"activation {waiting.id} is no longer waiting", "see `gee logs`")
        seconds = activations.get(connection, waiting.id).seconds
        # Read in the transaction, so that what this version cannot read stays saved.
        lease, saved = taken[0], read_suspended(taken[1], waiting.id)
        assignment = reassign(connection, host, gee, waiting.id)
    wake = Wake(waiting.trigger, slot=waiting.slot)
    return Ticket(fleet, gee, lease, wake, saved, seconds, waiting.exposed, assignment)


def _check_in_place(host: Host, gee: AppliedGee) -> None:
    """The notice is read first: an apply takes it down only once the new revision is current."""
    if gee.uid not in being_moved(host.home):
        current = find_by_uid(host.fleet(), gee.uid, gee.name)
        if current and current.name == gee.name:
            return
    raise NotAdmitted("moving", f"an apply is renaming or removing {gee.name}", "wait until it has finished")


def _check_room(connection: Connection, fleet: AppliedFleet) -> None:
    most = fleet.settings.max_concurrent_activations
    if len(activations.with_status(connection, "running")) >= most:
        raise NotAdmitted("full", f"max_concurrent_activations allows {count(most, 'activation')}")


def _occupied(connection: Connection, other: Activation) -> NotAdmitted:
    name = other.gee_name
    if other.status == "running":
        return NotAdmitted(
            "busy",
            f"{name} is already running, in process {other.pid} on {other.host}",
            f"follow it with `gee logs {name} --follow`",
        )
    for approval in approvals.open_for(connection, other.id):
        if approval.status == "pending":
            remedy = f"`gee approvals` shows it; then {approval.how_to_decide}"
            return NotAdmitted("waiting", f"{name} is waiting for approval {approval.id}", remedy)
    return NotAdmitted("waiting", f"{name} has an activation to finish first", f"run `gee run {name}`")
