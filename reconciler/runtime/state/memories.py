"""What Gees remember between activations."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, Connection, Table, Text, delete, insert, select

from reconciler.runtime.state.schema import Moment, Prose, Serial, among, metadata

SYSTEM = ""
"""The owner of what people record for the whole fleet."""
RESULT = "result"
MAX_CHARACTERS = 2_000
MAX_KEPT = 1_000

memories = Table(
    "memories",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("gee_uid", Text, nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("category", Prose, nullable=False),
    Column("text", Prose, nullable=False),
)


@dataclass(frozen=True)
class Memory:
    id: int
    gee_uid: str
    at: datetime
    category: str
    text: str


def add(connection: Connection, gee_uid: str, at: datetime, category: str, text: str) -> int:
    """The same text replaces its earlier copy. Results are capped apart, so they never push a note out."""
    column, is_result = memories.c, memories.c.category == RESULT
    alike = (column.gee_uid == gee_uid) & (is_result if category == RESULT else ~is_result)
    added = insert(memories).values(gee_uid=gee_uid, at=at, category=category, text=text)
    number: int = connection.execute(added.returning(column.id)).scalar_one()
    connection.execute(delete(memories).where(alike, column.text == text, column.id != number))
    surplus = select(column.id).where(alike).order_by(column.id.desc()).offset(MAX_KEPT)
    connection.execute(delete(memories).where(column.id.in_(surplus)))
    return number


def recent(connection: Connection, gee_uid: str, most: int) -> list[Memory]:
    return owned_by(connection, [gee_uid], most)


def owned_by(connection: Connection, gee_uids: Collection[str], most: int) -> list[Memory]:
    """Newest first."""
    query = (
        select(memories).where(among(memories.c.gee_uid, gee_uids)).order_by(memories.c.id.desc()).limit(most)
    )
    return [Memory(**row) for row in connection.execute(query).mappings()]


def forget(connection: Connection, number: int) -> Memory | None:
    gone = connection.execute(delete(memories).where(memories.c.id == number).returning(memories))
    return next((Memory(**row) for row in gone.mappings().all()), None)
