"""What ran in a period, read in bulk for a replay. Times are seconds since the epoch."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Double, Text, case, cast, func, select, type_coerce

from reconciler.runtime.state.activations import activations
from reconciler.runtime.state.events import events
from reconciler.runtime.state.spend import charges

_BATCH = 2000


class PastActivation(NamedTuple):
    id: str
    gee_uid: str
    trigger: str
    status: str
    started_at: float
    actions: int
    seconds: float


class PastCharge(NamedTuple):
    at: float
    activation_id: str
    gee_uid: str
    purpose: str
    amount: int
    needed: int
    """What had to be left under each cap, for the call to start and for its reply to fit."""


def activations_since(connection: Connection, since: datetime) -> dict[str, PastActivation]:
    """By id, oldest first. One whose trail is no longer whole is left out."""
    column = activations.c
    begun = select(events.c.id).where(events.c.activation_id == column.id, events.c.kind == "start").exists()
    started_at = type_coerce(column.started_at, Double)
    query = select(
        column.id, column.gee_uid, column.trigger, column.status, started_at, column.actions, column.seconds
    )
    found = connection.execute(query.where(column.started_at >= since, begun).order_by(column.started_at))
    return {row[0]: PastActivation(*row) for row in found}


def trail_since(connection: Connection, since: datetime) -> Iterator[tuple[str, str, str, float]]:
    """Each entry's activation, kind, JSON and time, in order. Readers parse only what they need."""
    column = events.c
    first = connection.scalar(select(func.min(column.id + 0)).where(column.at >= since))
    if first is not None:
        query = select(
            column.activation_id, column.kind, cast(column.detail, Text), type_coerce(column.at, Double)
        )
        query = query.where(column.id >= first, column.kind.in_(("start", "resume", "call", "host", "end")))
        for batch in connection.execute(
            query.order_by(column.id).execution_options(yield_per=_BATCH)
        ).partitions():
            yield from batch


def charges_since(connection: Connection, since: datetime) -> Iterator[PastCharge]:
    column = charges.c
    needed = case((column.least > column.amount, column.least), else_=column.amount)
    about = type_coerce(column.at, Double), column.activation_id, column.gee_uid, column.purpose
    query = select(*about, column.amount, needed).where(column.at >= since).order_by(column.at, column.id)
    for batch in connection.execute(query.execution_options(yield_per=_BATCH)).partitions():
        yield from map(PastCharge._make, batch)


def first_entry(connection: Connection) -> datetime | None:
    found: datetime | None = connection.scalar(select(func.min(events.c.at)))
    return found
