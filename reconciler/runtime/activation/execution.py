"""Carries an admitted activation to its end, or to its next approval."""

from contextlib import suppress
from dataclasses import dataclass, replace

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.resources.specs import Event as Topic
from reconciler.runtime.activation.admission import Ticket
from reconciler.runtime.activation.delivery import deliver
from reconciler.runtime.activation.features import Equipment, allowed_tools
from reconciler.runtime.activation.lease import lease_kept
from reconciler.runtime.activation.lifecycle import close
from reconciler.runtime.activation.suspension import suspended_form
from reconciler.runtime.activation.work import Work
from reconciler.runtime.agent.feature import Ending
from reconciler.runtime.agent.gate import NeedsApproval
from reconciler.runtime.context.control import Control
from reconciler.runtime.context.models import ModelAccess
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.states import States
from reconciler.runtime.context.subject import Subject
from reconciler.runtime.context.trail import Trail
from reconciler.runtime.context.watcher import NOBODY, Watcher
from reconciler.runtime.features.objectives.blocked import report_blocked_event
from reconciler.runtime.features.sessions.session import SessionState
from reconciler.runtime.host import Host
from reconciler.runtime.llm.headline import headline
from reconciler.runtime.recording import Recorder
from reconciler.runtime.rollouts.deciding import review_due
from reconciler.runtime.state import activations, approvals, outcomes
from reconciler.runtime.state.activations import Activation, Fenced, Status
from reconciler.runtime.state.approvals import ApprovalRow, Question
from reconciler.runtime.state.outages import retried
from reconciler.runtime.state.payloads import ApprovalRequested
from reconciler.runtime.state.spend import Cap
from reconciler.runtime.stops import OutOfBudget, Stop
from reconciler.secrets import host_masker
from reconciler.settings import console_link_base


@dataclass(frozen=True)
class Outcome:
    activation_id: str
    status: Status
    reason: str = ""
    remedy: str = ""
    result: str = ""
    approval: ApprovalRow | None = None
    cap: Cap | None = None
    """The one that stopped it."""


def execute(
    host: Host,
    ticket: Ticket,
    watcher: Watcher = NOBODY,
    chat: str | None = None,
    equipment: Equipment | None = None,
) -> Outcome:
    """Whatever happens is recorded and returned. Only a bug, or a database that is away, raises.

    `chat` names the session whose conversation it goes on with.
    """
    subject = Subject(host, ticket.fleet, ticket.gee, ticket.lease.activation_id, exposed=ticket.exposed)
    subject.take_behaviour(ticket.assignment.behaviour, is_promoted=ticket.assignment.is_promoted)
    control = Control(subject, ticket.lease, ticket.seconds_before)
    mask, equipment = host_masker(host.environ), equipment or Equipment()
    trail = Trail(subject, mask, watcher, Recorder(subject.activation_id, mask))
    saved = ticket.saved and ticket.saved.without_secrets(trail.mask)
    run = Run(
        subject, control, trail, ModelAccess(subject, trail, control), States(saved.states if saved else {})
    )
    if chat:
        run.states.of(SessionState).chat = chat
    try:
        with lease_kept(host, control):
            usable = equipment.for_exposed() if ticket.exposed else equipment
            return _conclude(Work(run, ticket.wake, saved.conversation if saved else None, usable))
    except Fenced as fenced:
        with host.database.read() as connection:
            found = activations.find(connection, run.id)
        if found is None:  # A restore has replaced the records.
            return Outcome(run.id, "interrupted", str(fenced))
        ended = found.cut_short(str(fenced), host.clock.now())
        return Outcome(run.id, ended.status, ended.reason, result=ended.result)


def _conclude(work: Work) -> Outcome:
    run, undelivered = work.run, ""
    try:
        result = run.mask(work.do())
        if not run.states.of(SessionState).chat:
            if run.gee.spec.autonomous.delivery_channels:
                _begin_delivery(run, result)
            undelivered = deliver(run, result)
    except NeedsApproval as needed:
        return _suspend(work, needed.question)
    except Stop as stop:
        cap = stop.cap if isinstance(stop, OutOfBudget) else None
        return _finish(work, stop.status, str(stop), remedy=stop.remedy, cap=cap, at_limit=stop.is_own_limit)
    except KeyboardInterrupt:
        return _finish(work, "cancelled", "interrupted at the terminal")
    except GeeError as error:
        return _finish(work, "failed", error.message, remedy=error.diagnostics[0].remedy)
    except Fenced:
        raise
    except Exception as bug:
        with suppress(DatabaseUnavailable):
            _finish(work, "failed", f"{type(bug).__name__}: {bug}")
        raise
    # Still `done`, or the scheduler would have the work done again.
    return _finish(work, "done", undelivered, result=result)


@retried
def _begin_delivery(run: Run, result: str) -> None:
    with run.host.database.write() as connection:
        activations.keep_outcome(connection, run.control.lease, "delivering", "", result)


@retried
def _keep_outcome(run: Run, status: Status, reason: str, result: str) -> Activation:
    with run.host.database.write() as connection:
        activations.keep_outcome(connection, run.control.lease, status, reason, result)
        return replace(activations.get(connection, run.id), status=status)


@retried
def _suspend(work: Work, question: Question) -> Outcome:
    run = work.run
    lease, call = run.control.lease, headline(question.tool, question.input)
    saved = suspended_form(work.conversation, run.states, run.mask)
    with run.host.database.write() as connection:
        if by := activations.check(connection, lease).cancelled_by:
            approval = None
        else:
            for outdated in approvals.open_for(connection, run.id):
                approvals.mark(connection, outdated.id, "withdrawn")
            approval = approvals.request(connection, run.subject.source, run.host.clock.now(), question)
            activations.change(connection, run.id, seconds=run.control.seconds())
            activations.suspend(connection, lease, f"approval {approval.id}: {call}", saved)
            requested = ApprovalRequested(approval.id, "pending", question.preview)
            event = run.trail.log(connection, requested, f"{approval.id} requested: {call}")
            how = approval.how_to_decide
            # The link comes before the preview, which may be cut short, and may hold a link of its own.
            link = (
                f"{console}/approvals/{approval.id}"
                if (console := console_link_base(run.host.environ))
                else ""
            )
            who = f"{run.gee.name}, at work on a stranger's words," if run.subject.exposed else run.gee.name
            asks = "has a question, and " if approval.is_question else ""
            notice = "\n".join(filter(None, [f"{who} {asks}waits for {how}:", link, question.preview]))
            run.trail.queue_notice(connection, "approval", notice, link=link)
    if approval is None:
        return _finish(work, "cancelled", f"cancelled by {by}")
    run.trail.watcher.event(event)
    run.trail.send_notices()
    return Outcome(run.id, "waiting", f"approval {approval.id}: {call}", how, approval=approval)


@retried
def _finish(
    work: Work,
    status: Status,
    reason: str = "",
    *,
    remedy: str = "",
    result: str = "",
    cap: Cap | None = None,
    at_limit: bool = False,
) -> Outcome:
    run = work.run
    lease, reason = run.control.lease, run.mask(reason)
    ending = Ending(_keep_outcome(run, status, reason, result), allowed_tools(run.gee.spec))
    for feature in reversed(work.features):
        with suppress(KeyboardInterrupt):  # The work is over, so Ctrl-C now only cuts a hook short.
            feature.before_end(run, ending)
    topic: Topic = "budget" if cap else "failure"
    with run.host.database.write() as connection:
        activation = replace(activations.check(connection, lease), revision=run.fleet.revision)
        activations.change(connection, run.id, seconds=run.control.seconds())
        if status == "failed" or remedy:
            how = "failed" if status == "failed" else "was stopped"
            run.trail.keep_problem(connection, "failure", f"its last activation {how}: {reason}", remedy)
        run.trail.save_recording(connection)
        if at_limit:
            outcomes.change(connection, run.id, run.host.clock.now(), at_limit=True)
        event = close(connection, activation, status, reason, run.host.clock.now(), cap)
        if at_limit:
            review_due(connection, run.host)
        if status in ("stopped", "failed"):
            run.trail.queue_notice(connection, topic, f"{run.gee.name} {status}: {reason}")
        report_blocked_event(connection, run.host, activation)
    run.trail.watcher.event(event)
    run.trail.send_notices()
    return Outcome(run.id, status, reason, run.mask(remedy), result, cap=cap)
