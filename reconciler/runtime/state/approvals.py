"""Requests for a person's approval, each bound to one exact call."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    bindparam,
    insert,
    select,
    update,
)

from reconciler.resources.tools import QUESTION_TOOL
from reconciler.runtime.state import activations, changes
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.schema import Moment, Prose, among, metadata
from reconciler.runtime.state.statements import run

LIFETIME = timedelta(days=3)

Status = Literal["pending", "approved", "denied", "used", "refused", "expired", "withdrawn"]
# A decision is open until the gate has acted on it: `approved` then becomes `used`, and `denied` `refused`.
OPEN = ("pending", "approved", "denied")

approvals = Table(
    "approvals",
    metadata,
    Column("id", Prose, primary_key=True),
    Column("activation_id", Text, nullable=False, index=True),
    Column("gee_uid", Text, nullable=False),
    Column("gee_name", Text, nullable=False),
    Column("call_id", Prose, nullable=False),
    Column("digest", Text, nullable=False),
    Column("tool", Prose, nullable=False),
    Column("input", JSON, nullable=False),
    Column("preview", Prose, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("requested_at", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Column("decided_by", Prose),
    Column("decided_at", Moment),
    Column("note", Prose, nullable=False, default=""),
)


class Question(NamedTuple):
    """One exact call. The digest covers the tool, its input and what the approver is shown."""

    call_id: str
    digest: str
    tool: str
    input: dict[str, Any]
    preview: str


@dataclass(frozen=True)
class ApprovalRow:
    id: str
    activation_id: str
    gee_uid: str
    gee_name: str
    call_id: str
    digest: str
    tool: str
    input: dict[str, Any]
    preview: str
    status: Status
    requested_at: datetime
    expires_at: datetime
    decided_by: str | None
    decided_at: datetime | None
    note: str
    exposed: bool = False
    """Whether its activation is. A stranger may then be behind the call."""

    @property
    def how_to_decide(self) -> str:
        if self.is_question:
            return f"`gee answer {self.id} TEXT`"
        return f"`gee approve {self.id}` or `gee deny {self.id}`"

    @property
    def is_question(self) -> bool:
        """A question is approved by answering it, and `note` is then the answer."""
        return self.tool == QUESTION_TOOL


_ACTIVATION = activations.activations.c
_EXPOSED = (
    select(_ACTIVATION.id)
    .where(_ACTIVATION.id == approvals.c.activation_id, _ACTIVATION.exposed)
    .correlate(approvals)
    .exists()
    .label("exposed")
)


def _oldest_first(*conditions: ColumnElement[bool]) -> Select[Any]:
    return select(approvals, _EXPOSED).where(*conditions).order_by(approvals.c.requested_at)


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[ApprovalRow]:
    return [ApprovalRow(**row) for row in connection.execute(_oldest_first(*conditions)).mappings()]


def get(connection: Connection, approval_id: str) -> ApprovalRow | None:
    return next(iter(_where(connection, approvals.c.id == approval_id)), None)


def everything(connection: Connection) -> list[ApprovalRow]:
    return _where(connection)


def pending(connection: Connection) -> list[ApprovalRow]:
    found = run(connection, lambda: _oldest_first(approvals.c.status == "pending"))
    return [ApprovalRow(**row) for row in found.mappings()]


def gees_waiting(connection: Connection, now: datetime) -> list[str]:
    column = approvals.c
    return list(
        connection.scalars(select(column.gee_uid).where(column.status == "pending", column.expires_at > now))
    )


def lately_closed(connection: Connection, gee_uids: Collection[str] | None, most: int) -> list[ApprovalRow]:
    query = select(approvals, _EXPOSED).where(
        approvals.c.status != "pending", among(approvals.c.gee_uid, gee_uids)
    )
    newest = query.order_by(approvals.c.requested_at.desc()).limit(most)
    return [ApprovalRow(**row) for row in connection.execute(newest).mappings()]


def open_for(connection: Connection, activation_id: str) -> list[ApprovalRow]:
    return _where(connection, approvals.c.activation_id == activation_id, approvals.c.status.in_(OPEN))


def overdue(connection: Connection, now: datetime) -> list[ApprovalRow]:
    found = run(
        connection,
        lambda: _oldest_first(approvals.c.status.in_(OPEN), approvals.c.expires_at <= bindparam("now")),
        {"now": now},
    )
    return [ApprovalRow(**row) for row in found.mappings()]


def resumable(connection: Connection, only: Collection[str] | None = None) -> list[Activation]:
    """Waiting activations whose approval has been decided, oldest first."""
    if not (waiting := activations.with_status(connection, "waiting", only=only)):
        return []
    undecided = set(
        run(connection, lambda: select(approvals.c.activation_id).filter_by(status="pending")).scalars()
    )
    return [activation for activation in reversed(waiting) if activation.id not in undecided]


def request(connection: Connection, source: Source, now: datetime, question: Question) -> ApprovalRow:
    row = {
        "id": secrets.token_hex(4),
        "activation_id": source.activation_id,
        "gee_uid": source.gee_uid,
        "gee_name": source.gee_name,
        "status": "pending",
        "requested_at": now,
        "expires_at": now + LIFETIME,
    }
    added = insert(approvals).values(**question._asdict(), **row)
    return _where(connection, approvals.c.id == connection.scalar(added.returning(approvals.c.id)))[0]


def mark(connection: Connection, approval_id: str, status: Status, **decision: object) -> None:
    connection.execute(
        update(approvals).where(approvals.c.id == approval_id).values(status=status, **decision)
    )
    changes.note(connection)
