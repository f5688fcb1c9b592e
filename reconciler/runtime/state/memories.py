"""What Gees remember between activations."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, Connection, Table, Text, insert, select

from reconciler.runtime.state.schema import Moment, Prose, Serial, metadata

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


def add(connection: Connection, gee_uid: str, at: datetime, category: str, text: str) -> None:
    connection.execute(insert(memories).values(gee_uid=gee_uid, at=at, category=category, text=text))


def recent(connection: Connection, gee_uid: str, most: int) -> list[Memory]:
    """Newest first."""
    query = select(memories).where(memories.c.gee_uid == gee_uid).order_by(memories.c.id.desc()).limit(most)
    return [Memory(**row) for row in connection.execute(query).mappings()]
