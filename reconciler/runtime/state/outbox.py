"""Notices that wait to be sent, a row for each webhook."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    Integer,
    Table,
    Text,
    delete,
    false,
    insert,
    select,
    update,
)

from reconciler.runtime.state.events import Source
from reconciler.runtime.state.schema import Moment, Prose, Serial, metadata

outbox = Table(
    "outbox",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("gee_uid", Text, nullable=False),
    Column("gee_name", Prose, nullable=False),
    Column("activation_id", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("secret", Text, nullable=False),
    Column("payload", JSON, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", Double, nullable=False, index=True),
    Column("is_claimed", Boolean, nullable=False, server_default=false()),
)


class Notice(NamedTuple):
    id: int
    at: datetime
    secret: str
    """The name of the secret that holds the webhook's address, or Twilio's token."""
    payload: dict[str, str]
    attempts: int
    source: Source
    is_claimed: bool = False
    """Whether an attempt has begun, and its outcome is not on record."""


def add(connection: Connection, source: Source, at: datetime, secret: str, payload: dict[str, str]) -> Notice:
    row = {"at": at, "secret": secret, "payload": payload, "attempts": 0, "due_at": 0}
    added = connection.execute(insert(outbox).values(**row, **source._asdict()).returning(outbox.c.id))
    return Notice(added.scalar_one(), at, secret, payload, 0, source)


def has_earlier(connection: Connection, notice: Notice) -> bool:
    """Whether an older notice of the same event still waits for the same webhook."""
    older = select(outbox.c.payload).where(outbox.c.secret == notice.secret, outbox.c.id < notice.id)
    return any(payload["event"] == notice.payload["event"] for payload in connection.scalars(older).all())


def due(connection: Connection, now: datetime) -> list[Notice]:
    """Oldest first."""
    query = select(outbox).where(outbox.c.due_at <= now.timestamp()).order_by(outbox.c.id)
    return [
        Notice(
            row.id,
            row.at,
            row.secret,
            row.payload,
            row.attempts,
            Source(row.gee_uid, row.gee_name, row.activation_id, row.revision),
            row.is_claimed,
        )
        for row in connection.execute(query)
    ]


def _row_of(notice: Notice) -> ColumnElement[bool]:
    # SQLite uses an id again once its row is gone.
    return (outbox.c.id == notice.id) & (outbox.c.at == notice.at) & (outbox.c.secret == notice.secret)


def claim(connection: Connection, notice: Notice, until: datetime) -> bool:
    """False if another process has tried it since it was read."""
    untried = update(outbox).where(_row_of(notice), outbox.c.attempts == notice.attempts)
    claimed = untried.values(attempts=notice.attempts + 1, due_at=until.timestamp(), is_claimed=True)
    return bool(connection.execute(claimed).rowcount)


def postpone(connection: Connection, notice: Notice, until: datetime) -> None:
    row = update(outbox).where(_row_of(notice))
    connection.execute(row.values(payload=notice.payload, due_at=until.timestamp(), is_claimed=False))


def remove(connection: Connection, notice: Notice) -> None:
    connection.execute(delete(outbox).where(_row_of(notice)))
