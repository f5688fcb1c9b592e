"""Whether an activation may start or go on, decided in the transaction that takes its lease."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.activation.lifecycle import close, sweep
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.folder_moves import being_moved
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.limits import limits_of
from reconciler.runtime.llm.access import api_key, base_url
from reconciler.runtime.llm.prices import find_model, model_name
from reconciler.runtime.state import activations, approvals, schedule_state, wakeups
from reconciler.runtime.state.activations import Activation, Lease
from reconciler.runtime.state.objectives import add_sightings
from reconciler.secrets import read_secret
from reconciler.text import count

Obstacle = Literal["held", "busy", "waiting", "rate", "slot", "full", "gone", "moving"]


class NotAdmitted(GeeError):
    def __init__(self, obstacle: Obstacle, message: str, remedy: str = "") -> None:
        super().__init__(message, remedy)
        self.obstacle = obstacle


@dataclass(frozen=True)
class Ticket:
    """The right to run. Its lease is only renewed once it is executed, so do that at once."""

    fleet: AppliedFleet
    gee: AppliedGee
    lease: Lease
    wake: Wake
    saved: dict[str, Any] | None = None
    seconds_before: float = 0


def unsound(gee: AppliedGee) -> str | None:
    """Why its files cannot be trusted. One that cannot be read holds this Gee, and no other."""
    try:
        return gee.tampering()
    except OSError as error:
        return f"cannot read {error.filename or gee.folder}: {error.strerror}"


def check_runnable(fleet: AppliedFleet, gee: AppliedGee) -> None:
    """Raise if no host could run this Gee."""
    _check_integrity(gee)
    find_model(fleet.settings, model_name(gee.spec))


def preflight(host: Host, fleet: AppliedFleet, gee: AppliedGee) -> None:
    """Raise for whatever this host plainly lacks, before anything is started or used up."""
    check_runnable(fleet, gee)
    if host.client is None:
        api_key(host.environ)
        base_url(host.environ)
    for credential in gee.spec.credentials.values():
        read_secret(credential.secret, host.environ)


def admit(host: Host, fleet: AppliedFleet, gee: AppliedGee, wake: Wake, *, scheduled: bool = False) -> Ticket:
    """Start an activation. Only scheduled ones wait for room under the Fleet's concurrency limit."""
    _check_integrity(gee)
    sweep(host)
    with host.database.write() as connection:
        return enter(connection, host, fleet, gee, wake, scheduled=scheduled)


def enter(
    connection: Connection, host: Host, fleet: AppliedFleet, gee: AppliedGee, wake: Wake, *, scheduled: bool
) -> Ticket:
    """The part of `admit` that is a transaction, for a caller who decides in the same one."""
    now = host.clock.now()
    _check_in_place(host, gee)
    if other := activations.open_for(connection, gee.uid):
        raise _occupied(connection, other)
    most = limits_of(gee.spec).max_activations_per_hour
    if len(activations.starts_in_last_hour(connection, now, gee.uid).get(gee.uid, ())) >= most:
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
    wakeups.take(connection, gee.uid, lease.activation_id)
    if not wake.brings_a_task:
        mine = [objectives.claim(connection, one, gee) for one in objectives.open_for(connection, fleet, gee)]
        add_sightings(connection, gee.uid, [one.uid for one in mine], lease.activation_id)
    schedule_state.put(
        connection, [schedule_state.get(connection, gee.uid)._replace(started_at=now, held="")]
    )
    return Ticket(fleet, gee, lease, wake)


def resumable(connection: Connection) -> list[Activation]:
    """Waiting activations whose approval has been decided, oldest first."""
    undecided = {approval.activation_id for approval in approvals.pending(connection)}
    return [
        one for one in reversed(activations.with_status(connection, "waiting")) if one.id not in undecided
    ]


def readmit(host: Host, fleet: AppliedFleet, waiting: Activation, *, scheduled: bool = False) -> Ticket:
    """Take up a waiting activation under the current revision. If this raises, it stays saved."""
    sweep(host)
    gee = find_by_uid(fleet, waiting.gee_uid, waiting.gee_name)
    if gee is None:
        with host.database.write() as connection:
            if activations.get(connection, waiting.id).status == "waiting":
                close(connection, waiting, "cancelled", "the Gee was removed", host.clock.now())
        raise NotAdmitted("gone", f"{waiting.gee_name} is no longer applied, so its activation has ended")
    preflight(host, fleet, gee)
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
    lease, saved = taken
    return Ticket(fleet, gee, lease, Wake(waiting.trigger, slot=waiting.slot), saved, seconds)


def _check_integrity(gee: AppliedGee) -> None:
    if tampering := unsound(gee):
        raise NotAdmitted("held", f"{gee.name} is held: {tampering}", "`gee diff` shows what differs")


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
            remedy = f"`gee approvals` shows it; then `gee approve {approval.id}` or `gee deny {approval.id}`"
            return NotAdmitted("waiting", f"{name} is waiting for approval {approval.id}", remedy)
    return NotAdmitted("waiting", f"{name} has an activation to finish first", f"run `gee run {name}`")
