"""When each Gee's subconscious was last distilled, and what its activations add up to."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Column, Connection, Table, Text, delete, func, insert, select

from reconciler.runtime.state.activations import activations
from reconciler.runtime.state.schema import Moment, metadata

distillations = Table(
    "distillations",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("beliefs_digest", Text, nullable=False),
)


class Distillation(NamedTuple):
    at: datetime
    beliefs_digest: str


class Tally(NamedTuple):
    activations: int
    done: int
    actions: int


def last_distillation(connection: Connection, gee_uid: str) -> Distillation | None:
    column = distillations.c
    row = connection.execute(
        select(column.at, column.beliefs_digest).where(column.gee_uid == gee_uid)
    ).first()
    return Distillation(*row) if row else None


def set_distillation(connection: Connection, gee_uid: str, distillation: Distillation) -> None:
    connection.execute(delete(distillations).where(distillations.c.gee_uid == gee_uid))
    connection.execute(insert(distillations).values(gee_uid=gee_uid, **distillation._asdict()))


def tally(connection: Connection, gee_uid: str) -> Tally:
    column = activations.c
    sums = func.count(), func.count().filter(column.status == "done"), func.sum(column.actions)
    row = connection.execute(select(*sums).where(column.gee_uid == gee_uid)).one()
    return Tally(*(int(value or 0) for value in row))
