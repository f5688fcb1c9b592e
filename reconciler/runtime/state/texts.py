"""The text messages that have come in: where each answer goes, and which are repeats."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Column, Connection, Table, Text, delete, insert, select

from reconciler.runtime.state.receipts import receipts
from reconciler.runtime.state.schema import Moment, metadata

# With a text's sid, this is the id of its message.
MESSAGE_PREFIX = "sms-"

# Its rows are never dropped: Twilio's signature holds no time, so an old post could be sent again.
texts = Table(
    "texts",
    metadata,
    Column("sid", Text, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("account", Text, nullable=False),
    Column("sender", Text, nullable=False),
    Column("number", Text, nullable=False),
)


class Thread(NamedTuple):
    account: str
    sender: str
    number: str
    """Ours, to which it was sent."""


def add(connection: Connection, sid: str, thread: Thread, at: datetime) -> bool:
    """False for a repeat."""
    if connection.scalar(select(texts.c.sid).where(texts.c.sid == sid)):
        return False
    connection.execute(insert(texts).values(sid=sid, at=at, **thread._asdict()))
    return True


def remove(connection: Connection, sid: str) -> None:
    connection.execute(delete(texts).where(texts.c.sid == sid))


def read_in(connection: Connection, gee_uid: str, activation_id: str) -> list[Thread]:
    query = (
        select(texts.c.account, texts.c.sender, texts.c.number)
        .join_from(texts, receipts, MESSAGE_PREFIX + texts.c.sid == receipts.c.message_id)
        .where(receipts.c.gee_uid == gee_uid, receipts.c.activation_id == activation_id)
    )
    return [Thread(*row) for row in connection.execute(query.distinct())]
