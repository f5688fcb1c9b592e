"""Dropping old records, a batch at a time, since each batch holds up every other writer."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection, delete, select

from reconciler.home.retention import RetentionLimit
from reconciler.resources.specs import FleetSpec
from reconciler.runtime.state import acts, memories, outcomes, test_reports, totals, trigger_events
from reconciler.runtime.state.activations import OPEN, activations
from reconciler.runtime.state.approvals import approvals
from reconciler.runtime.state.database import Database
from reconciler.runtime.state.events import events
from reconciler.runtime.state.hosts import hosts
from reconciler.runtime.state.objectives import created_objectives, objective_notes, objective_progress
from reconciler.runtime.state.pulls import pull_feedback, pulls
from reconciler.runtime.state.receipts import receipts
from reconciler.runtime.state.recordings import recordings
from reconciler.runtime.state.spend import charges
from reconciler.runtime.state.wakeups import taken_wakeups

_BATCH = 500


def drop_old(database: Database, days: RetentionLimit, fleet: FleetSpec, now: datetime) -> None:
    days.remember()
    drop_before(database, kept_since(days, fleet, now), fleet.timezone)


def kept_since(days: RetentionLimit, fleet: FleetSpec, now: datetime) -> datetime:
    return now - timedelta(days=days.kept(fleet.retention.days))


def spend_kept_since(
    connection: Connection, days: RetentionLimit, fleet: FleetSpec, now: datetime
) -> datetime:
    """Before this, a gee that kept no daily totals may have dropped spend."""
    return min(kept_since(days, fleet, now), totals.oldest(connection) or now)


def drop_before(database: Database, cutoff: datetime, timezone: str = "UTC") -> None:
    """Whatever belongs to an open activation stays, however old."""
    drops: list[Callable[[Connection, datetime], int]]
    drops = [
        _events,
        _recordings,
        partial(_charges, timezone=timezone),
        _approvals,
        _activations,
        _closed_events,
        partial(acts.drop_finished, most=_BATCH),
        partial(test_reports.drop_old, most=_BATCH),
    ]
    for drop in drops:
        while True:
            with database.write() as connection:
                if drop(connection, cutoff) < _BATCH:
                    break
    with database.read() as connection:
        with_old_words = outcomes.with_words(connection, before=cutoff)
    with database.write() as connection:
        outcomes.forget_words(connection, with_old_words)
        acts.forget_words(connection, cutoff)
        connection.execute(delete(hosts).where(hosts.c.lease_until < cutoff.timestamp()))
        connection.execute(delete(trigger_events.own_labels).where(trigger_events.own_labels.c.at < cutoff))
        memories.expire_held(connection, cutoff)


_OPEN = select(activations.c.id).where(activations.c.status.in_(OPEN))
_READ_FEEDBACK = (
    select(pull_feedback.c.activation_id)
    .join(pulls, pulls.c.id == pull_feedback.c.pull_id)
    .where(pulls.c.state == "open", pull_feedback.c.activation_id.is_not(None))
)


def _events(connection: Connection, cutoff: datetime) -> int:
    old = select(events.c.id).where(events.c.at < cutoff, events.c.activation_id.not_in(_OPEN)).limit(_BATCH)
    return connection.execute(delete(events).where(events.c.id.in_(old))).rowcount


def _recordings(connection: Connection, cutoff: datetime) -> int:
    """Each goes whole, with its first part."""
    column = recordings.c
    old = select(column.activation_id).where(column.at < cutoff, column.activation_id.not_in(_OPEN))
    return connection.execute(delete(recordings).where(column.activation_id.in_(old.limit(_BATCH)))).rowcount


def _charges(connection: Connection, cutoff: datetime, timezone: str) -> int:
    old = select(charges.c.id).where(charges.c.at < cutoff, charges.c.activation_id.not_in(_OPEN))
    ids = connection.scalars(old.limit(_BATCH)).all()
    totals.fold(connection, ids, timezone)
    return len(ids)


def _approvals(connection: Connection, cutoff: datetime) -> int:
    ended = approvals.c.activation_id.not_in(_OPEN)
    old = select(approvals.c.id).where(approvals.c.requested_at < cutoff, ended).limit(_BATCH)
    return connection.execute(delete(approvals).where(approvals.c.id.in_(old))).rowcount


def _activations(connection: Connection, cutoff: datetime) -> int:
    """One that read a message or feedback keeps its row, without its result: it says if that was answered."""
    old = activations.c.ended_at < cutoff
    has_read = activations.c.id.in_(select(receipts.c.activation_id)) | activations.c.id.in_(_READ_FEEDBACK)
    connection.execute(
        activations.update().where(old, has_read, activations.c.result != "").values(result="")
    )
    ids = connection.scalars(select(activations.c.id).where(old, ~has_read).limit(_BATCH)).all()
    connection.execute(delete(taken_wakeups).where(taken_wakeups.c.activation_id.in_(ids)))
    return connection.execute(delete(activations).where(activations.c.id.in_(ids))).rowcount


def _closed_events(connection: Connection, cutoff: datetime) -> int:
    """Their keys stay in `seen_events`: an old pull request that is still open would fire again."""
    uids = trigger_events.closed_before(connection, cutoff, _BATCH)
    connection.execute(delete(trigger_events.inbox).where(trigger_events.inbox.c.objective_uid.in_(uids)))
    for table in (created_objectives, objective_progress, objective_notes):
        connection.execute(delete(table).where(table.c.uid.in_(uids)))
    return len(uids)
