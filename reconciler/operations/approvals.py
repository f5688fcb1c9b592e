"""Calls that wait for a person, and decisions on them. `runs.go_on` carries a decision out."""

from dataclasses import replace

from sqlalchemy import Connection

from reconciler.actor import Actor
from reconciler.diagnostics import NotFound, suggest
from reconciler.operations.access import Scope, scope_of
from reconciler.operations.home import Home
from reconciler.operations.views import Approval, Decided
from reconciler.runtime.activation.approvals import decide
from reconciler.runtime.context.watcher import Decision
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.llm.headline import headline
from reconciler.runtime.state import approvals
from reconciler.runtime.state.lapses import lapsed


def list_approvals(home: Home, actor: Actor, *, everything: bool = False) -> list[Approval]:
    """Those that wait, oldest first. One that has lapsed is shown as the next writer will record it."""
    scope, host = scope_of(home, actor), home.reader()
    with host.database.read() as connection:
        found = (approvals.everything if everything else approvals.pending)(connection)
        shown = _current(host, connection, [one for one in found if scope.has_uid(one.gee_uid)])
    return [one for one in shown if everything or one.status == "pending"]


def count_pending(home: Home, actor: Actor) -> int:
    scope, host = scope_of(home, actor), home.reader()
    with host.database.read() as connection:
        return sum(map(scope.has_uid, approvals.gees_waiting(connection, host.clock.now())))


def get(home: Home, actor: Actor, approval: str) -> Approval:
    found, host = _find(scope_of(home, actor), approval), home.reader()
    with host.database.read() as connection:
        return _current(host, connection, [found])[0]


def lately_closed(home: Home, actor: Actor, most: int) -> list[Approval]:
    """Newest first."""
    scope, host = scope_of(home, actor), home.reader()
    with host.database.read() as connection:
        return _current(host, connection, approvals.lately_closed(connection, scope.uids, most))


def _find(scope: Scope, approval_id: str) -> approvals.Approval:
    with scope.home.reader().database.read() as connection:
        found = approvals.get(connection, approval_id.strip().lower())
        if found and scope.has_uid(found.gee_uid):
            return found
        waiting = [one.id for one in approvals.pending(connection) if scope.has_uid(one.gee_uid)]
    remedy = suggest(approval_id, waiting, "`gee approvals` lists those that wait")
    raise NotFound(f"there is no approval '{approval_id}'", remedy)


def _current(host: Host, connection: Connection, found: list[approvals.Approval]) -> list[Approval]:
    now = host.clock.now()
    ended = {one.id for one in lapsed(connection, host.holder, now)}

    def current(one: approvals.Approval) -> Approval:
        one = _as_named_now(host, one) if one.status in approvals.OPEN else one
        if one.status in approvals.OPEN and one.activation_id in ended:
            return replace(approval_view(one), status="expired" if one.expires_at <= now else "withdrawn")
        return approval_view(one)

    return list(map(current, found))


def approve(home: Home, actor: Actor, approval: str, *, everything: bool = False) -> Decided:
    """With `everything`, the rest of that activation's calls too."""
    return _record(home, actor, approval, Decision(True, actor.name, everything))


def deny(home: Home, actor: Actor, approval: str, reason: str = "") -> Decided:
    return _record(home, actor, approval, Decision(False, actor.name, note=reason))


def _record(home: Home, actor: Actor, approval_id: str, decision: Decision) -> Decided:
    scope, found = scope_of(home, actor, "approver"), _find(scope_of(home, actor), approval_id)
    if not scope.has_uid(found.gee_uid):
        raise scope.refusal(f"it needs the role approver over {found.gee_name}")
    approval, activation = decide(home.writer(), found.id, decision)
    approval = _as_named_now(home.writer(), approval)
    return Decided(approval_view(approval), headline(approval.tool, approval.input), activation.status)


def _as_named_now(host: Host, approval: approvals.Approval) -> approvals.Approval:
    """A Gee can be renamed while it waits."""
    gee = find_by_uid(host.fleet(), approval.gee_uid, approval.gee_name)
    return replace(approval, gee_name=gee.name) if gee else approval


def approval_view(approval: approvals.Approval) -> Approval:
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
    )
