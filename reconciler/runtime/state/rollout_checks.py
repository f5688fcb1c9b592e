"""When each canary is next to be judged: after an outcome, or else when it has waited too long for them."""

from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, Select, Table, Text, bindparam, delete, insert, select, update

from reconciler.runtime.state import changes
from reconciler.runtime.state.schema import Moment, metadata
from reconciler.runtime.state.statements import run

rollout_checks = Table(
    "rollout_checks",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("comparison", Text, nullable=False),
    Column("due_at", Moment),
)


def put(connection: Connection, gee_uid: str, comparison: str, due_at: datetime | None) -> None:
    clear(connection, gee_uid)
    connection.execute(insert(rollout_checks).values(gee_uid=gee_uid, comparison=comparison, due_at=due_at))


def clear(connection: Connection, gee_uid: str) -> None:
    connection.execute(delete(rollout_checks).filter_by(gee_uid=gee_uid))


def bring_forward(connection: Connection, comparison: str, now: datetime) -> None:
    if connection.execute(
        update(rollout_checks).filter_by(comparison=comparison).values(due_at=now)
    ).rowcount:
        changes.note(connection)


def due(connection: Connection, now: datetime) -> list[str]:
    """The Gees' uids."""

    def query() -> Select[Any]:
        return select(rollout_checks.c.gee_uid).where(rollout_checks.c.due_at <= bindparam("now"))

    return list(run(connection, query, {"now": now}).scalars())


def gee_uids(connection: Connection) -> set[str]:
    """Of all the canaries."""
    return set(connection.scalars(select(rollout_checks.c.gee_uid)))
