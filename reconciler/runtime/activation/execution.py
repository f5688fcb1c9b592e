"""Carries an admitted activation to its end, or to its next approval."""

from contextlib import suppress
from dataclasses import dataclass, replace

from reconciler.diagnostics import GeeError
from reconciler.runtime.activation.admission import Ticket
from reconciler.runtime.activation.delivery import deliver
from reconciler.runtime.activation.lease import kept
from reconciler.runtime.activation.lifecycle import close
from reconciler.runtime.activation.work import work
from reconciler.runtime.agent.gate import NeedsApproval
from reconciler.runtime.context.run import CHAT_SESSION, Run
from reconciler.runtime.context.watcher import NOBODY, Watcher
from reconciler.runtime.features.identity.feature import grow
from reconciler.runtime.host import Host
from reconciler.runtime.llm.conversation import Conversation
from reconciler.runtime.state import activations, approvals
from reconciler.runtime.state.activations import Fenced, Status
from reconciler.runtime.state.approvals import Approval, Question
from reconciler.runtime.state.database import DatabaseUnavailable
from reconciler.runtime.stops import OutOfBudget, Stop
from reconciler.runtime.tools.headline import headline
from reconciler.secrets import host_masker


@dataclass(frozen=True)
class Outcome:
    activation_id: str
    status: Status
    reason: str = ""
    remedy: str = ""
    result: str = ""
    approval: Approval | None = None


def execute(host: Host, ticket: Ticket, watcher: Watcher = NOBODY, chat: str | None = None) -> Outcome:
    """Whatever happens is recorded and returned. Only a bug, or a database that is away, raises.

    `chat` names the session whose conversation it goes on with.
    """
    saved = ticket.saved or {}
    run = Run(host, ticket.fleet, ticket.gee, ticket.lease, watcher, host_masker(host.environ))
    run.seconds_before, run.memo = (
        ticket.seconds_before,
        saved.get("memo", {CHAT_SESSION: chat} if chat else {}),
    )
    run.files_written = frozenset(saved.get("files", ()))
    run.conversation = Conversation(**run.masked(saved.get("conversation", {})))
    try:
        with kept(run):
            return _conclude(run, ticket)
    except Fenced as fenced:
        return Outcome(run.id, "interrupted", str(fenced))


def _conclude(run: Run, ticket: Ticket) -> Outcome:
    try:
        result = run.mask(work(run, ticket))
        if not run.is_chat:
            deliver(run, result)
    except NeedsApproval as needed:
        return _suspend(run, needed.question)
    except Stop as stop:
        outcome = _finish(run, stop.status, str(stop))
        if stop.status == "stopped":
            run.notify(
                "budget" if isinstance(stop, OutOfBudget) else "failure", f"{run.gee.name} stopped: {stop}"
            )
        return outcome
    except KeyboardInterrupt:
        return _finish(run, "cancelled", "interrupted at the terminal")
    except GeeError as error:
        outcome = _finish(run, "failed", error.message)
        run.notify("failure", f"{run.gee.name} failed: {error.message}")
        return replace(outcome, remedy=run.mask(error.diagnostics[0].remedy))
    except Fenced:
        raise
    except Exception as bug:
        with suppress(DatabaseUnavailable):
            _finish(run, "failed", f"{type(bug).__name__}: {bug}")
            run.notify("failure", f"{run.gee.name} failed: {type(bug).__name__}: {bug}")
        raise
    return _finish(run, "done", result=result)


def _suspend(run: Run, question: Question) -> Outcome:
    state = run.masked(
        {"conversation": vars(run.conversation), "memo": run.memo, "files": sorted(run.files_written)}
    )
    call = headline(question.tool, question.input)
    with run.host.database.write() as connection:
        if by := activations.check(connection, run.lease).cancelled_by:
            approval = None
        else:
            for outdated in approvals.open_for(connection, run.id):
                approvals.mark(connection, outdated.id, "withdrawn")
            approval = approvals.request(connection, run.source, run.host.clock.now(), question)
            activations.change(connection, run.id, seconds=run.seconds())
            activations.suspend(connection, run.lease, f"approval {approval.id}: {call}", state)
            detail = {"approval": approval.id, "status": "pending", "preview": question.preview}
            event = run.log(connection, "approval", f"{approval.id} requested: {call}", **detail)
    if approval is None:
        return _finish(run, "cancelled", f"cancelled by {by}")
    run.watcher.event(event)
    how = f"`gee approve {approval.id}` or `gee deny {approval.id}`"
    run.notify("approval", f"{run.gee.name} waits for {how}:\n{question.preview}")
    return Outcome(run.id, "waiting", f"approval {approval.id}: {call}", how, approval=approval)


def _finish(run: Run, status: Status, reason: str = "", result: str = "") -> Outcome:
    reason = run.mask(reason)
    grow(run, status, reason, result)
    with run.host.database.write() as connection:
        activation = replace(activations.check(connection, run.lease), revision=run.fleet.revision)
        activations.change(connection, run.id, seconds=run.seconds(), result=result)
        event = close(connection, activation, status, reason, run.host.clock.now())
    run.watcher.event(event)
    return Outcome(run.id, status, reason, result=result)
