"""Dropping old records, a batch at a time, since each batch holds up every other writer."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, delete, func, select

from reconciler.home.retention import HighWater, Setting
from reconciler.runtime.state import inbox
from reconciler.runtime.state.activations import OPEN, activations
from reconciler.runtime.state.approvals import approvals
from reconciler.runtime.state.database import Database
from reconciler.runtime.state.events import events
from reconciler.runtime.state.hosts import hosts
from reconciler.runtime.state.objectives import created_objectives, objective_notes, objective_progress
from reconciler.runtime.state.receipts import receipts
from reconciler.runtime.state.spend import charges, pool_charges
from reconciler.runtime.state.wakeups import taken_wakeups

MOST_EVENTS = 1_000_000
_BATCH = 500


def drop_old(database: Database, days: Setting, declared: int | None, now: datetime) -> None:
    """`declared` is the Fleet's `retention.days`."""
    days.remember()
    cutoff = now - timedelta(days=days.kept(declared))
    with database.read() as connection:
        if _oldest_charge(connection, now) < cutoff:
            _dropped_before(days).raise_to(int(cutoff.timestamp()))
    drop_before(database, cutoff)


def spend_kept_since(connection: Connection, days: Setting, declared: int | None, now: datetime) -> datetime:
    """No record of spend from this time on has been dropped."""
    cutoff = now - timedelta(days=days.kept(declared))
    dropped = datetime.fromtimestamp(_dropped_before(days).read(), UTC)
    return max(dropped, min(cutoff, _oldest_charge(connection, now)))


def _dropped_before(days: Setting) -> HighWater:
    """Remembered, since a longer retention brings nothing back."""
    return HighWater(days.remembered.home, "spend-dropped-before")


def _oldest_charge(connection: Connection, now: datetime) -> datetime:
    return connection.scalar(select(func.min(charges.c.at))) or now


def drop_before(database: Database, cutoff: datetime) -> None:
    """Whatever belongs to an open activation stays, however old."""
    for drop in (_events, _charges, _approvals, _activations, _closed_events):
        while True:
            with database.write() as connection:
                if drop(connection, cutoff) < _BATCH:
                    break
    with database.write() as connection:
        connection.execute(delete(hosts).where(hosts.c.lease_until < cutoff.timestamp()))
        connection.execute(delete(inbox.own_labels).where(inbox.own_labels.c.at < cutoff))


_OPEN = select(activations.c.id).where(activations.c.status.in_(OPEN))


def _events(connection: Connection, cutoff: datetime) -> int:
    newest = connection.scalar(select(func.max(events.c.id))) or 0
    expired = (events.c.at < cutoff) | (events.c.id <= newest - MOST_EVENTS)
    old = select(events.c.id).where(expired, events.c.activation_id.not_in(_OPEN)).limit(_BATCH)
    return connection.execute(delete(events).where(events.c.id.in_(old))).rowcount


def _charges(connection: Connection, cutoff: datetime) -> int:
    old = select(charges.c.id).where(charges.c.at < cutoff, charges.c.activation_id.not_in(_OPEN))
    ids = connection.scalars(old.limit(_BATCH)).all()
    connection.execute(delete(pool_charges).where(pool_charges.c.charge_id.in_(ids)))
    return connection.execute(delete(charges).where(charges.c.id.in_(ids))).rowcount


def _approvals(connection: Connection, cutoff: datetime) -> int:
    ended = approvals.c.activation_id.not_in(_OPEN)
    old = select(approvals.c.id).where(approvals.c.requested_at < cutoff, ended).limit(_BATCH)
    return connection.execute(delete(approvals).where(approvals.c.id.in_(old))).rowcount


def _activations(connection: Connection, cutoff: datetime) -> int:
    """One that read a message keeps its row, without its result: the row says that the message was read."""
    old, has_read = activations.c.ended_at < cutoff, activations.c.id.in_(select(receipts.c.activation_id))
    connection.execute(
        activations.update().where(old, has_read, activations.c.result != "").values(result="")
    )
    ids = connection.scalars(select(activations.c.id).where(old, ~has_read).limit(_BATCH)).all()
    connection.execute(delete(taken_wakeups).where(taken_wakeups.c.activation_id.in_(ids)))
    return connection.execute(delete(activations).where(activations.c.id.in_(ids))).rowcount


def _closed_events(connection: Connection, cutoff: datetime) -> int:
    """Their keys stay in `seen_events`: an old pull request that is still open would fire again."""
    uids = inbox.closed_before(connection, cutoff, _BATCH)
    connection.execute(delete(inbox.inbox).where(inbox.inbox.c.objective_uid.in_(uids)))
    for table in (created_objectives, objective_progress, objective_notes):
        connection.execute(delete(table).where(table.c.uid.in_(uids)))
    return len(uids)
