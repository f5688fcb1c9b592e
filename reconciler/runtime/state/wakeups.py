"""Requests to wake a Gee. One row a Gee and trigger, so they coalesce and the table stays small."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, Connection, Integer, Table, Text, delete, insert, select, update

from reconciler.runtime.state import changes
from reconciler.runtime.state.schema import Moment, metadata
from reconciler.runtime.state.statements import run_among

MESSAGE = "message"
GRANT = "grant"
MAX_HOPS = 3

wakeups = Table(
    "wakeups",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("trigger", Text, primary_key=True),
    Column("hops", Integer, nullable=False),
    Column("requested_at", Moment, nullable=False),
)

# The requests that each activation answers.
taken_wakeups = Table(
    "taken_wakeups",
    metadata,
    Column("activation_id", Text, primary_key=True),
    Column("trigger", Text, primary_key=True),
    Column("hops", Integer, nullable=False),
)


@dataclass(frozen=True)
class Wakeup:
    gee_uid: str
    trigger: str
    hops: int
    requested_at: datetime


def request(connection: Connection, gee_uid: str, trigger: str, now: datetime, *, hops: int = 0) -> bool:
    """Ask for the Gee to be woken. False if the chain of messages is too long to wake anyone."""
    if hops > MAX_HOPS:
        return False
    same = (wakeups.c.gee_uid == gee_uid) & (wakeups.c.trigger == trigger)
    earlier = connection.scalar(select(wakeups.c.hops).where(same))
    if earlier is None:
        connection.execute(insert(wakeups).values(vars(Wakeup(gee_uid, trigger, hops, now))))
        changes.note(connection)
    elif hops > earlier:
        connection.execute(update(wakeups).where(same).values(hops=hops))
    return True


def pending(connection: Connection, only: Collection[str] | None = None) -> list[Wakeup]:
    """Oldest first."""
    found = run_among(
        connection,
        lambda among: select(wakeups).where(among(wakeups.c.gee_uid)).order_by(wakeups.c.requested_at),
        only,
    )
    return [Wakeup(**row) for row in found.mappings()]


def take(connection: Connection, gee_uid: str, activation_id: str) -> None:
    """One activation answers everything that was asked for before it began."""
    for wakeup in pending(connection, [gee_uid]):
        row = {"activation_id": activation_id, "trigger": wakeup.trigger, "hops": wakeup.hops}
        connection.execute(insert(taken_wakeups).values(row))
        connection.execute(delete(wakeups).filter_by(gee_uid=gee_uid, trigger=wakeup.trigger))


def taken_by(connection: Connection, activation_id: str) -> dict[str, int]:
    """Each trigger that the activation answers, with its hop count."""
    column = taken_wakeups.c
    query = select(column.trigger, column.hops).where(column.activation_id == activation_id)
    return {row.trigger: row.hops for row in connection.execute(query)}


def hops_of(connection: Connection, activation_id: str) -> int:
    """How long the chain of messages behind an activation is. What it sends is one hop further."""
    return max(taken_by(connection, activation_id).values(), default=0)
