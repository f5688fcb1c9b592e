"""Ending activations from outside: those of dead processes, those left waiting, and cancelled ones."""

from datetime import datetime

from sqlalchemy import Connection

from reconciler.runtime.host import Host
from reconciler.runtime.notices import notify
from reconciler.runtime.state import (
    activations,
    approvals,
    events,
    objectives,
    pulls,
    schedule_state,
    spend,
    wakeups,
)
from reconciler.runtime.state.activations import Activation, Status
from reconciler.runtime.state.events import Event, Source
from reconciler.runtime.state.spend import MICRO
from reconciler.text import count, dollars


def source_of(activation: Activation) -> Source:
    return Source(activation.gee_uid, activation.gee_name, activation.id, activation.revision)


def close(
    connection: Connection, activation: Activation, status: Status, reason: str, now: datetime
) -> Event:
    """End an activation, and with it whatever it had asked for."""
    activations.end(connection, activation.id, status, reason, now)
    for approval in approvals.open_for(connection, activation.id):
        approvals.mark(connection, approval.id, "expired" if approval.expires_at <= now else "withdrawn")
    _carry_over(connection, activation, status, reason, now)
    calls, amount = spend.of_activation(connection, activation.id)
    cost = amount / MICRO
    totals = f"{count(calls, 'model call')}, {count(activation.actions, 'action')}, {dollars(cost)}"
    summary = f"{status}{f': {reason}' if reason else ''} ({totals})"
    detail = {"status": status, "reason": reason, "total_cost_usd": cost}
    return events.record(connection, source_of(activation), now, "end", summary, detail)


def _carry_over(
    connection: Connection, activation: Activation, status: Status, reason: str, now: datetime
) -> None:
    """If it had no chance to deal with what woke it, that wakes the Gee again, after a backoff."""
    unable = status in ("failed", "interrupted") or (status == "stopped" and not activation.actions)
    if unable:
        objectives.forget_sightings(connection, "activation_id", activation.id)
        for trigger, hops in wakeups.taken_by(connection, activation.id).items():
            wakeups.request(connection, activation.gee_uid, trigger, now, hops=hops)
    cancelled_review = (status, activation.trigger) == ("cancelled", pulls.REVIEW)
    if cancelled_review and not pulls.was_handed_to(connection, activation.id):
        # It was still making its checkouts ready, and the same feedback would start it again at once.
        pulls.hand_to(connection, pulls.next_round(connection, activation.gee_uid), activation.id)
    before = schedule_state.get(connection, activation.gee_uid)
    failures = before.failures + 1 if unable else 0
    schedule_state.put(
        connection, [before._replace(ended_at=now, status=status, reason=reason, failures=failures)]
    )


def sweep(host: Host) -> None:
    """End what can no longer go on. With nothing to end, it writes nothing."""
    now = host.clock.now()
    with host.database.read() as connection:
        if not _lapsed(connection, host, now):
            return
    with host.database.write() as connection:
        ended = [close(connection, *lapse, now) for lapse in _lapsed(connection, host, now)]
    for event in ended:
        source = Source(event.gee_uid, event.gee_name, event.activation_id, event.revision)
        tell_of_failure(host, source, f"{event.gee_name} {event.summary}")


def tell_of_failure(host: Host, source: Source, text: str) -> None:
    """From outside an activation. A webhook that fails is noted in the trail."""
    about = {"gee": source.gee_name} | ({"activation": source.activation_id} if source.activation_id else {})
    for problem in notify(host.fleet().settings, host.environ, "failure", text, **about).problems:
        with host.database.write() as connection:
            events.record(connection, source, host.clock.now(), "warning", problem, {})


def _lapsed(connection: Connection, host: Host, now: datetime) -> list[tuple[Activation, Status, str]]:
    found: list[tuple[Activation, Status, str]] = [
        (dead, "interrupted", f"its process, {dead.pid} on {dead.host}, died or stopped answering")
        for dead in activations.abandoned(connection, host.holder)
    ]
    for approval in approvals.overdue(connection, now):
        activation = activations.get(connection, approval.activation_id)
        if activation.status == "waiting":
            found.append((activation, "cancelled", f"approval {approval.id} expired"))
    return found


def cancel(host: Host, gee_uid: str, by: str) -> Activation | None:
    """End a waiting activation, or ask a running one to end, which it does within a second."""
    sweep(host)
    with host.database.write() as connection:
        activation = activations.open_for(connection, gee_uid)
        if activation:
            activations.change(connection, activation.id, cancelled_by=by)
            if activation.status == "waiting":
                close(connection, activation, "cancelled", f"cancelled by {by}", host.clock.now())
    return activation
