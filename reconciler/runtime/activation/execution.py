"""Carries an admitted activation to its end, or to its next approval."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from reconciler.diagnostics import GeeError
from reconciler.runtime.activation.admission import Ticket, preflight
from reconciler.runtime.activation.conversation import Conversation
from reconciler.runtime.activation.delivery import deliver
from reconciler.runtime.activation.keeper import kept
from reconciler.runtime.activation.loop import Agent
from reconciler.runtime.activation.prompt import Briefing, opening_message, system_prompt
from reconciler.runtime.activation.run import Run
from reconciler.runtime.activation.upkeep import close
from reconciler.runtime.activation.watcher import NOBODY, Watcher
from reconciler.runtime.host import Host
from reconciler.runtime.state import activations, approvals
from reconciler.runtime.state.activations import Fenced, Status
from reconciler.runtime.state.approvals import Approval, Question
from reconciler.runtime.state.database import DatabaseUnavailable
from reconciler.runtime.stops import OutOfBudget, Stop
from reconciler.runtime.tools.families import build_tools
from reconciler.runtime.tools.gate import Gate, NeedsApproval, count_files
from reconciler.runtime.tools.headline import headline
from reconciler.runtime.workspace.secrets import host_masker, read_secret
from reconciler.runtime.workspace.workspace import open_workspace


@dataclass(frozen=True)
class Outcome:
    activation_id: str
    status: Status
    reason: str = ""
    remedy: str = ""
    result: str = ""
    approval: Approval | None = None
    conversation: dict[str, Any] | None = None
    """Masked, and fit for `Wake.earlier`."""


def execute(host: Host, ticket: Ticket, watcher: Watcher = NOBODY) -> Outcome:
    """Whatever happens is recorded and returned. Only a bug, or a database that is away, raises."""
    saved = ticket.saved or {}
    run = Run(host, ticket.fleet, ticket.gee, ticket.lease, watcher, host_masker(host.environ))
    run.seconds_before, run.memo = ticket.seconds_before, saved.get("memo", {})
    run.files_written = frozenset(saved.get("files", ()))
    conversation = Conversation(**run.masked(saved.get("conversation") or ticket.wake.earlier or {}))
    try:
        with kept(run):
            outcome = _conclude(run, ticket, conversation)
    except Fenced as fenced:
        outcome = Outcome(run.id, "interrupted", str(fenced))
    return replace(outcome, conversation=run.masked(vars(conversation)))


def _conclude(run: Run, ticket: Ticket, conversation: Conversation) -> Outcome:
    try:
        result = run.mask(_work(run, ticket, conversation))
        deliver(run, result)
    except NeedsApproval as needed:
        return _suspend(run, conversation, needed.question)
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


def _work(run: Run, ticket: Ticket, conversation: Conversation) -> str:
    host, gee, wake = run.host, run.gee, ticket.wake
    _hide_credentials(run)
    verb = "resume" if ticket.saved else "start"
    run.record(
        verb, f"{wake.trigger}, at revision {run.fleet.revision}", trigger=wake.trigger, message=wake.message
    )
    preflight(host, run.fleet, gee)
    run.check()
    with open_workspace(
        host.home,
        gee.spec,
        gee.uid,
        host.environ,
        gee_id=gee.gee_id,
        resume=bool(ticket.saved or wake.earlier),
        time_left=run.time_left,
    ) as workspace:
        run.workspace, run.mask = workspace, workspace.mask
        _hide_credentials(run)  # a workspace with no sandbox has read none
        if workspace.unavailable:
            run.record("warning", f"file, shell and Git tools are withheld: {workspace.unavailable}")
        briefing = Briefing(host, run.fleet, gee, wake, workspace.describe(), workspace.guidance(), run)
        system = run.masked(system_prompt(briefing))
        if not ticket.saved:
            conversation.ask(run.mask(opening_message(briefing)))
        agent = Agent(Gate(run, build_tools(run)), system, conversation, on_line=run.watcher.line)
        try:
            result = agent.converse()
        except NeedsApproval:
            count_files(run)
            raise
        count_files(run)
        return result


def _hide_credentials(run: Run) -> None:
    for credential in run.gee.spec.credentials.values():
        run.mask.add(read_secret(credential.secret, run.host.environ))


def _suspend(run: Run, conversation: Conversation, question: Question) -> Outcome:
    state = run.masked(
        {"conversation": vars(conversation), "memo": run.memo, "files": sorted(run.files_written)}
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
    with run.host.database.write() as connection:
        activation = replace(activations.check(connection, run.lease), revision=run.fleet.revision)
        activations.change(connection, run.id, seconds=run.seconds(), result=result)
        event = close(connection, activation, status, reason, run.host.clock.now())
    run.watcher.event(event)
    return Outcome(run.id, status, reason, result=result)
