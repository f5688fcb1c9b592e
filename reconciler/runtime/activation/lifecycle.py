"""Ending an activation: its own process does that, or another does if it is dead, overdue or cancelled."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from reconciler.runtime.activation.features import FEATURES
from reconciler.runtime.activation.outcome_rows import record_end
from reconciler.runtime.features.objectives.blocked import report_blocked_event
from reconciler.runtime.host import Host
from reconciler.runtime.notices import queue_notice
from reconciler.runtime.state import activations, approvals, events, problems, schedule_state, spend, wakeups
from reconciler.runtime.state.activations import Activation, Status
from reconciler.runtime.state.events import TrailEvent
from reconciler.runtime.state.lapses import lapsed
from reconciler.runtime.state.payloads import Ended
from reconciler.runtime.state.spend import MICRO, Cap
from reconciler.text import count, dollars


def close(
    connection: Connection,
    activation: Activation,
    status: Status,
    reason: str,
    now: datetime,
    cap: Cap | None = None,
) -> TrailEvent:
    """End an activation, and with it whatever it had asked for. `cap` is the one that stopped it."""
    ended = replace(activation, status=status, reason=reason, ended_at=now)
    activations.end(connection, ended.id, status, reason, now)
    for approval in approvals.open_for(connection, ended.id):
        approvals.mark(connection, approval.id, "expired" if approval.expires_at <= now else "withdrawn")
    if ended.stopped_before_acting:  # What woke it wakes the Gee again, after a backoff.
        for trigger, hops in wakeups.taken_by(connection, ended.id).items():
            wakeups.request(connection, ended.gee_uid, trigger, now, hops=hops)
    elif status != "cancelled":
        problems.clear_earlier(connection, ended.gee_uid, ended.id)
    schedule_state.put(connection, [schedule_state.get(connection, ended.gee_uid).after(ended, cap)])
    for feature in reversed(FEATURES):
        feature.on_close(connection, ended)
    calls, amount = spend.of_activation(connection, ended.id)
    record_end(connection, ended, amount, now)
    cost = amount / MICRO
    totals = f"{count(calls, 'model call')}, {count(ended.actions, 'action')}, {dollars(cost)}"
    summary = f"{status}{f': {reason}' if reason else ''} ({totals})"
    return events.record(connection, ended.source, now, Ended(status, reason, cost), summary)


def sweep(host: Host) -> None:
    """End what can no longer go on, and queue a notice of each. With nothing to end, it writes nothing."""
    now = host.clock.now()
    with host.database.read() as connection:
        if not lapsed(connection, host.holder, now):
            return
    with host.database.write() as connection:
        for lapse in lapsed(connection, host.holder, now):
            event = close(connection, lapse, lapse.status, lapse.reason, now)
            if lapse.status != "done" or lapse.reason:
                queue_notice(connection, host, lapse.source, "failure", f"{event.gee_name} {event.summary}")
            report_blocked_event(connection, host, lapse)


def cancel(host: Host, gee_uid: str, by: str, only: str | None = None) -> Activation | None:
    """End a waiting activation, or ask a running one to end, which it does within a second."""
    sweep(host)
    with host.database.write() as connection:
        activation = activations.open_for(connection, gee_uid)
        if activation and only not in (None, activation.id):
            return None
        if activation:
            activations.change(connection, activation.id, cancelled_by=by)
            if activation.status == "waiting":
                close(connection, activation, "cancelled", f"cancelled by {by}", host.clock.now())
                report_blocked_event(connection, host, activation)
    return activation
