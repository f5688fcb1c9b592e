"""Which entries of the list of what needs a person have been acknowledged, or told of in a notice.

The list itself is never stored. A mark lapses, so what is still wrong after a week comes up again.
"""

from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import Column, Connection, Table, Text, delete, insert, select

from reconciler.runtime.state.schema import Moment, Prose, metadata

LIFETIME = timedelta(days=7)
Mark = Literal["acknowledged", "told"]

need_marks = Table(
    "need_marks",
    metadata,
    Column("mark", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("by", Prose, nullable=False),
    Column("at", Moment, nullable=False, index=True),
)


def current(connection: Connection, mark: Mark, now: datetime) -> dict[str, str]:
    """Who set each, by the entry's id."""
    column = need_marks.c
    query = select(column.id, column.by).where(column.mark == mark, column.at > now - LIFETIME)
    return {row.id: row.by for row in connection.execute(query)}


def put(connection: Connection, mark: Mark, need_id: str, by: str, now: datetime) -> None:
    connection.execute(delete(need_marks).where(need_marks.c.at <= now - LIFETIME))
    remove(connection, mark, need_id)
    connection.execute(insert(need_marks).values(mark=mark, id=need_id, by=by, at=now))


def remove(connection: Connection, mark: Mark, need_id: str) -> None:
    connection.execute(delete(need_marks).filter_by(mark=mark, id=need_id))
