"""Which Gees a person has paused. A Gee's own row, if it has one, overrides the row for everyone."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Boolean, Column, Connection, Table, Text, delete, insert, select

from reconciler.runtime.state import changes
from reconciler.runtime.state.schema import Moment, Prose, metadata
from reconciler.runtime.state.statements import run

EVERYONE = "*"

pauses = Table(
    "pauses",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("paused", Boolean, nullable=False),
    Column("by", Prose, nullable=False),
    Column("at", Moment, nullable=False),
)


class Pause(NamedTuple):
    paused: bool
    """False once it was resumed."""
    by: str
    at: datetime


def everything(connection: Connection) -> dict[str, Pause]:
    return {uid: Pause(*rest) for uid, *rest in run(connection, lambda: select(pauses))}


def of(known: Mapping[str, Pause], gee_uid: str) -> Pause | None:
    return known.get(gee_uid) or known.get(EVERYONE)


def is_paused(known: Mapping[str, Pause], gee_uid: str) -> bool:
    pause = of(known, gee_uid)
    return pause is not None and pause.paused


def put(connection: Connection, gee_uid: str, pause: Pause) -> None:
    connection.execute(
        delete(pauses) if gee_uid == EVERYONE else delete(pauses).where(pauses.c.gee_uid == gee_uid)
    )
    connection.execute(insert(pauses).values(gee_uid=gee_uid, **pause._asdict()))
    changes.note(connection)
