"""What Gees have asked for, with RequestAuthority."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Column, Connection, Table, Text, bindparam, func, insert, select, update

from reconciler.runtime.state.activations import activations
from reconciler.runtime.state.events import events
from reconciler.runtime.state.schema import Moment, Prose, metadata
from reconciler.runtime.state.statements import run_among

State = Literal["opening", "open", "closed", "merged", "granted", "told"]
"""It is `granted` once the applied Gee has it, and `told` once an activation has heard so."""

authority_requests = Table(
    "authority_requests",
    metadata,
    Column("branch", Text, primary_key=True),
    Column("gee_uid", Text, nullable=False, index=True),
    Column("activation_id", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("what", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("why", Prose, nullable=False),
    Column("task", Prose, nullable=False),
    Column("url", Prose, nullable=False),
    Column("state", Text, nullable=False),
    Column("told_in", Text),
)


class AuthorityRequest(NamedTuple):
    branch: str
    gee_uid: str
    activation_id: str
    at: datetime
    what: str
    topic: str
    """Two requests with the same one ask the same thing."""
    why: str
    task: str
    """The message that the activation was started with, if any."""
    url: str = ""
    state: State = "opening"
    told_in: str | None = None
    """The last activation whose prompt said that it is granted."""


def find(connection: Connection, *states: State, gee_uid: str | None = None) -> list[AuthorityRequest]:
    found = run_among(
        connection,
        lambda among: (
            select(authority_requests)
            .where(among(authority_requests.c.gee_uid), authority_requests.c.state.in_(bindparam("states")))
            .order_by(authority_requests.c.at)
        ),
        [gee_uid] if gee_uid else None,
        states=states,
    )
    return [AuthorityRequest(*row) for row in found]


def add(connection: Connection, request: AuthorityRequest) -> None:
    connection.execute(insert(authority_requests).values(request._asdict()))


def change(connection: Connection, branch: str, **values: Any) -> None:
    connection.execute(update(authority_requests).filter_by(branch=branch).values(values))


def remove(connection: Connection, branch: str) -> None:
    connection.execute(authority_requests.delete().filter_by(branch=branch))


def denials(connection: Connection, gee_uid: str, kind: str, name: str, since: datetime) -> int:
    """Its denied calls of a tool, or its activations that were refused a host or stopped by a limit."""
    if kind == "limit":
        column = activations.c
        stopped = column.status == "stopped", column.reason.contains(name, autoescape=True)
        own = column.gee_uid == gee_uid, column.started_at >= since
        return connection.scalar(select(func.count()).where(*own, *stopped)) or 0
    column = events.c
    likely = (
        column.kind == ("call" if kind == "tool" else "host"),
        column.summary.contains(name, autoescape=True),
    )
    found = connection.scalars(
        select(column.detail).where(column.gee_uid == gee_uid, column.at >= since, *likely)
    )
    return sum(
        detail[kind] == name and (detail.get("verdict") == "denied" or detail.get("allowed") is False)
        for detail in found
    )
