"""What the console has asked a daemon to do: run a Gee now, or look at a repository now."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Column, Connection, Table, Text, delete, insert, select

from reconciler.runtime.state import changes
from reconciler.runtime.state.schema import Moment, Prose, metadata
from reconciler.runtime.state.statements import run

RUN_LIFETIME = timedelta(days=1)

run_requests = Table(
    "run_requests",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("by", Prose, nullable=False),
    Column("message", Prose, nullable=False),
    Column("at", Moment, nullable=False),
)

poll_requests = Table("poll_requests", metadata, Column("repo", Text, primary_key=True))


class RunRequest(NamedTuple):
    by: str
    message: str
    at: datetime

    @property
    def id(self) -> str:
        return f"request-{self.at:%Y%m%d%H%M%S%f}"


def runs(connection: Connection) -> dict[str, RunRequest]:
    """By the Gee's uid."""
    return {uid: RunRequest(*rest) for uid, *rest in run(connection, lambda: select(run_requests))}


def request_run(connection: Connection, gee_uid: str, request: RunRequest) -> None:
    connection.execute(insert(run_requests).values(gee_uid=gee_uid, **request._asdict()))
    changes.note(connection)


def take_run(connection: Connection, gee_uid: str) -> RunRequest | None:
    taken = delete(run_requests).where(run_requests.c.gee_uid == gee_uid)
    rows = connection.execute(
        taken.returning(run_requests.c.by, run_requests.c.message, run_requests.c.at)
    ).all()
    return RunRequest(*rows[0]) if rows else None


def polls(connection: Connection) -> set[str]:
    return set(connection.scalars(select(poll_requests.c.repo)))


def request_polls(connection: Connection, repos: Iterable[str]) -> None:
    for repo in set(repos) - polls(connection):
        connection.execute(insert(poll_requests).values(repo=repo))


def take_polls(connection: Connection) -> set[str]:
    return set(connection.scalars(delete(poll_requests).returning(poll_requests.c.repo)))
