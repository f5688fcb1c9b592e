"""Objectives made at the command line, and the progress of all objectives."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Column, Connection, Table, Text, delete, insert, select

from reconciler.runtime.state.schema import Moment, Prose, Serial, metadata

created_objectives = Table(
    "created_objectives",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("spec", JSON, nullable=False),
    # {"all": bool, "gees": [uids], "teams": [names], "endeavors": [names]}
    Column("assign", JSON, nullable=False),
)

objective_progress = Table(
    "objective_progress",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("status", Text, nullable=False),
    Column("claimed_by", Text),
    Column("updated_at", Moment),
)

objective_notes = Table(
    "objective_notes",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("uid", Text, nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("author", Prose, nullable=False),
    Column("text", Prose, nullable=False),
)


@dataclass(frozen=True)
class Created:
    uid: str
    name: str
    spec: dict[str, Any]
    assign: dict[str, Any]


@dataclass(frozen=True)
class Progress:
    uid: str
    status: str = "open"
    claimed_by: str | None = None
    updated_at: datetime | None = None


@dataclass(frozen=True)
class Note:
    at: datetime
    author: str
    text: str


def created(connection: Connection) -> list[Created]:
    return [Created(**row) for row in connection.execute(select(created_objectives)).mappings()]


def put_created(connection: Connection, objective: Created) -> None:
    connection.execute(delete(created_objectives).where(created_objectives.c.uid == objective.uid))
    connection.execute(insert(created_objectives).values(vars(objective)))


def progress(connection: Connection, uids: Iterable[str] | None = None) -> dict[str, Progress]:
    query = select(objective_progress)
    if uids is not None:
        query = query.where(objective_progress.c.uid.in_(list(uids)))
    return {row["uid"]: Progress(**row) for row in connection.execute(query).mappings()}


def put_progress(connection: Connection, latest: Progress) -> None:
    connection.execute(delete(objective_progress).where(objective_progress.c.uid == latest.uid))
    connection.execute(insert(objective_progress).values(vars(latest)))


def add_note(connection: Connection, uid: str, note: Note) -> None:
    connection.execute(insert(objective_notes).values(uid=uid, **vars(note)))


def notes(connection: Connection, uid: str, last: int | None = None) -> list[Note]:
    """Oldest first."""
    column = objective_notes.c
    query = select(column.at, column.author, column.text).where(column.uid == uid).order_by(column.id.desc())
    return [Note(*row) for row in connection.execute(query.limit(last))][::-1]
