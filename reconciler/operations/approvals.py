"""Calls that wait for a person. `decisions.py` approves and denies them."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from reconciler.diagnostics import NotFound, suggest
from reconciler.operations.access import Scope
from reconciler.operations.declaration import operation
from reconciler.operations.results import Json, View
from reconciler.resources.tools import QUESTION_TOOL
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.state import approvals
from reconciler.runtime.state.lapses import shown_as_ended


@dataclass(frozen=True)
class Approval(View):
    id: str
    gee: str
    activation: str
    status: str
    tool: str
    input: Json
    preview: str
    requested_at: datetime
    expires_at: datetime
    decided_by: str | None
    exposed: bool
    """Whether a stranger's words or code may be behind the call."""
    answer: str | None = None
    """If it is a question, and has been answered."""

    @property
    def is_question(self) -> bool:
        return self.tool == QUESTION_TOOL


@operation("viewer")
def list_approvals(scope: Scope, *, everything: bool = False) -> list[Approval]:
    """The calls that wait, oldest first. One that has lapsed is shown as the next writer will record it."""
    host = scope.home.reader()
    with host.database.read() as connection:
        found = (approvals.everything if everything else approvals.pending)(connection)
        shown = _current(host, connection, [row for row in found if scope.has_uid(row.gee_uid)])
    return [approval for approval in shown if everything or approval.status == "pending"]


def count_pending(scope: Scope) -> int:
    host = scope.home.reader()
    with host.database.read() as connection:
        waiting = approvals.gees_waiting(connection, host.clock.now())
    return sum(map(scope.has, host.fleet().gee_names(waiting)))


@operation("viewer")
def get(scope: Scope, approval: str) -> Approval:
    found, host = find_approval(scope, approval), scope.home.reader()
    with host.database.read() as connection:
        return _current(host, connection, [found])[0]


def lately_closed(scope: Scope, most: int) -> list[Approval]:
    """Newest first."""
    host = scope.home.reader()
    with host.database.read() as connection:
        return _current(host, connection, approvals.lately_closed(connection, scope.uids, most))


def find_approval(scope: Scope, approval_id: str) -> approvals.ApprovalRow:
    with scope.home.reader().database.read() as connection:
        found = approvals.get(connection, approval_id.strip().lower())
        if found and scope.has_uid(found.gee_uid):
            return found
        waiting = [row.id for row in approvals.pending(connection) if scope.has_uid(row.gee_uid)]
    remedy = suggest(approval_id, waiting, "`gee approvals` lists those that wait")
    raise NotFound(f"there is no approval '{approval_id}'", remedy)


def _current(host: Host, connection: Connection, found: list[approvals.ApprovalRow]) -> list[Approval]:
    now = host.clock.now()
    ended = shown_as_ended(connection, host.fleet(), host.holder, now)

    def current(row: approvals.ApprovalRow) -> Approval:
        row = as_named_now(host, row) if row.status in approvals.OPEN else row
        if row.status in approvals.OPEN and row.activation_id in ended:
            return replace(approval_view(row), status="expired" if row.expires_at <= now else "withdrawn")
        return approval_view(row)

    return list(map(current, found))


def as_named_now(host: Host, approval: approvals.ApprovalRow) -> approvals.ApprovalRow:
    """A Gee can be renamed while it waits."""
    gee = find_by_uid(host.fleet(), approval.gee_uid, approval.gee_name)
    return replace(approval, gee_name=gee.name) if gee else approval


def approval_view(approval: approvals.ApprovalRow) -> Approval:
    return Approval(
        id=approval.id,
        gee=approval.gee_name,
        activation=approval.activation_id,
        status=approval.status,
        tool=approval.tool,
        input=approval.input,
        preview=approval.preview,
        requested_at=approval.requested_at,
        expires_at=approval.expires_at,
        decided_by=approval.decided_by,
        exposed=approval.exposed,
        answer=approval.note if approval.is_question and approval.status in ("approved", "used") else None,
    )
