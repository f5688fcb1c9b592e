"""The results of a swarm's finished clusters, kept until the whole swarm has finished."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Column, Connection, Table, Text, delete, insert, select

from reconciler.runtime.state.schema import Moment, Prose, metadata

LIFETIME = timedelta(days=7)

swarm_results = Table(
    "swarm_results",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("cluster", Text, primary_key=True),
    Column("result", Prose, nullable=False),
    Column("activation_id", Text, nullable=False),
    Column("at", Moment, nullable=False),
)


class Finished(NamedTuple):
    cluster: str
    result: str
    activation_id: str
    at: datetime


def finished(connection: Connection, gee_uid: str, digest: str, now: datetime) -> dict[str, Finished]:
    """By cluster. It drops the swarms that no one took up again."""
    column = swarm_results.c
    stale = select(column.digest).where(column.at < now - LIFETIME)
    connection.execute(delete(swarm_results).where(column.digest.in_(stale)))
    query = select(*(column[name] for name in Finished._fields))
    rows = connection.execute(query.where(column.gee_uid == gee_uid, column.digest == digest))
    return {row.cluster: Finished(*row) for row in rows}


def keep(connection: Connection, gee_uid: str, digest: str, done: Finished) -> None:
    connection.execute(insert(swarm_results).values(gee_uid=gee_uid, digest=digest, **done._asdict()))


def forget(connection: Connection, gee_uid: str, digest: str) -> None:
    column = swarm_results.c
    connection.execute(delete(swarm_results).where(column.gee_uid == gee_uid, column.digest == digest))
