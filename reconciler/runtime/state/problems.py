"""What keeps each Gee from doing its job, as last seen. `status` and `doctor` show it."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Column, Connection, Table, Text, bindparam, delete, insert, select

from reconciler.runtime.state.schema import Moment, Prose, among, metadata
from reconciler.runtime.state.statements import run

DISMISSED_MESSAGE = "message "
"""The start of a topic, before the message's id."""

problems = Table(
    "problems",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("topic", Text, primary_key=True),
    Column("message", Prose, nullable=False),
    Column("remedy", Prose, nullable=False),
    Column("seen_at", Moment, nullable=False),
    Column("activation_id", Text, nullable=False),
)


class Problem(NamedTuple):
    gee_uid: str
    topic: str
    """What it is about, such as `sandbox` or `repo shop`. A Gee has one problem for each."""
    message: str
    remedy: str
    seen_at: datetime
    activation_id: str = ""
    """The activation that met it. With none, it stays until whatever reported it clears it."""


def put(connection: Connection, problem: Problem) -> None:
    clear(connection, problem.gee_uid, problem.topic)
    run(connection, lambda: insert(problems), problem._asdict())


def clear(connection: Connection, gee_uid: str, topic: str) -> None:
    run(
        connection,
        lambda: delete(problems).filter_by(gee_uid=bindparam("uid"), topic=bindparam("about")),
        {"uid": gee_uid, "about": topic},
    )


def clear_earlier(connection: Connection, gee_uid: str, activation_id: str) -> None:
    """Those of earlier activations, which this one did not meet again."""
    earlier = problems.c.activation_id.not_in(["", activation_id])
    connection.execute(delete(problems).where(problems.c.gee_uid == gee_uid, earlier))


def by_gee(connection: Connection, only: Collection[str] | None = None) -> dict[str, list[Problem]]:
    query = select(problems).where(among(problems.c.gee_uid, only)).order_by(problems.c.topic)
    found: dict[str, list[Problem]] = {}
    for row in connection.execute(query):
        found.setdefault(row.gee_uid, []).append(Problem(*row))
    return found
