"""Dropping old records, a batch at a time, since each batch holds up every other writer."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, func, select

from reconciler.runtime.settings import whole_number
from reconciler.runtime.state.activations import OPEN, activations
from reconciler.runtime.state.approvals import approvals
from reconciler.runtime.state.database import Database
from reconciler.runtime.state.events import events
from reconciler.runtime.state.hosts import hosts
from reconciler.runtime.state.receipts import receipts
from reconciler.runtime.state.spend import charges, pool_charges
from reconciler.runtime.state.wakeups import taken_wakeups

MOST_EVENTS = 1_000_000
_BATCH = 500


def retention(environ: Mapping[str, str]) -> timedelta:
    # A budget's day must stay whole, and it can last 25 hours.
    return timedelta(days=whole_number(environ, "GEE_RETENTION_DAYS", 30, 2, 36_500))


def drop_before(database: Database, cutoff: datetime) -> None:
    """Whatever belongs to an open activation stays, however old."""
    for drop in (_events, _charges, _approvals, _activations):
        while True:
            with database.write() as connection:
                if drop(connection, cutoff) < _BATCH:
                    break
    with database.write() as connection:
        connection.execute(delete(hosts).where(hosts.c.lease_until < cutoff.timestamp()))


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
