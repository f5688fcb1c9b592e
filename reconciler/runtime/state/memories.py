"""What Gees remember between activations."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Table,
    Text,
    delete,
    false,
    func,
    insert,
    select,
    update,
)

from reconciler.runtime.state.schema import Moment, Prose, Serial, among, metadata

SYSTEM = ""
"""The owner of what people record for the whole fleet."""
RESULT = "result"
MAX_CHARACTERS = 2_000

memories = Table(
    "memories",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("gee_uid", Text, nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("category", Prose, nullable=False),
    Column("text", Prose, nullable=False),
    Column("activation_id", Text),
    Column("person", Prose),
    Column("origin", Text, nullable=False, server_default=""),
    Column("held", Boolean, nullable=False, server_default=false()),
)

# The highest id that was ever given, so that `forget ID` can never mean another memory.
last_memory_id = Table("last_memory_id", metadata, Column("id", BigInteger, nullable=False))


@dataclass(frozen=True)
class MemoryRow:
    gee_uid: str
    at: datetime
    category: str
    text: str
    activation_id: str | None = None
    person: str | None = None
    """Who added it, or who kept it."""
    origin: str = ""
    """For an exposed activation's: the repository or the Trigger that its event came from."""
    held: bool = False
    """No prompt gets it until a person keeps it."""
    id: int = 0


def add(connection: Connection, memory: MemoryRow) -> int:
    """The same text replaces its earlier copy, but a held one never displaces one that is in use."""
    column, is_result = memories.c, memories.c.category == RESULT
    number = highest_id(connection) + 1
    reserve_ids(connection, number)
    alike = delete(memories).filter_by(
        gee_uid=memory.gee_uid, text=memory.text, origin=memory.origin, held=memory.held
    )
    connection.execute(alike.where(is_result if memory.category == RESULT else column.category != RESULT))
    connection.execute(insert(memories).values(vars(memory) | {"id": number}))
    return number


def highest_id(connection: Connection) -> int:
    ids = (connection.scalar(select(func.max(table.c.id))) for table in (memories, last_memory_id))
    return max(number or 0 for number in ids)


def reserve_ids(connection: Connection, highest: int) -> None:
    connection.execute(delete(last_memory_id))
    connection.execute(insert(last_memory_id).values(id=highest))


def _where(
    connection: Connection, *conditions: ColumnElement[bool], most: int | None = None
) -> list[MemoryRow]:
    query = select(memories).where(*conditions).order_by(memories.c.id.desc()).limit(most)
    return [MemoryRow(**row) for row in connection.execute(query).mappings()]


def with_ids(connection: Connection, ids: Collection[int]) -> list[MemoryRow]:
    return _where(connection, memories.c.id.in_(ids))


def left_by(connection: Connection, activation_id: str) -> list[MemoryRow]:
    return _where(connection, memories.c.activation_id == activation_id)


def owned_by(
    connection: Connection, gee_uids: Collection[str], most: int, *, held: bool = False
) -> list[MemoryRow]:
    """Newest first."""
    return _where(connection, among(memories.c.gee_uid, gee_uids), memories.c.held == held, most=most)


def recallable(
    connection: Connection, gee_uids: Collection[str], most: int, origin: str = ""
) -> list[MemoryRow]:
    """Newest first: `most` notes, and as many results, which therefore never crowd out a note."""
    column = memories.c
    wanted = [among(column.gee_uid, gee_uids), ~column.held]
    if origin:
        wanted.append(column.origin == origin)
    notes = _where(connection, *wanted, column.category != RESULT, most=most)
    results = _where(connection, *wanted, column.category == RESULT, most=most)
    return sorted([*notes, *results], key=lambda memory: -memory.id)


def keep(connection: Connection, number: int, person: str) -> None:
    connection.execute(update(memories).filter_by(id=number).values(held=False, person=person))


def forget(connection: Connection, ids: Collection[int]) -> None:
    reserve_ids(connection, highest_id(connection))
    connection.execute(delete(memories).where(memories.c.id.in_(ids)))


def expire_held(connection: Connection, cutoff: datetime) -> None:
    """Those that an upgrade held have no origin, and stay until a person decides."""
    column = memories.c
    connection.execute(delete(memories).where(column.held, column.origin != "", column.at < cutoff))


def forget_all(connection: Connection, gee_uid: str) -> None:
    connection.execute(delete(memories).where(memories.c.gee_uid == gee_uid))
