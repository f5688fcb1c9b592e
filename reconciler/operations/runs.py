"""Running a Gee in this process, previewing a run, and ending one."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, replace
from typing import get_args

from sqlalchemy import Connection

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, Forbidden, GeeError, NotFound
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.proposed import as_if_applied
from reconciler.manifest.load import Manifests
from reconciler.operations.access import scope_of
from reconciler.operations.approvals import approval_view
from reconciler.operations.arguments import check_choice
from reconciler.operations.audit import log_entry
from reconciler.operations.following import TrailFollower
from reconciler.operations.home import Home
from reconciler.operations.observer import Answer, Observer, ProposedCall
from reconciler.operations.reconcile.planning import Request, diff
from reconciler.operations.status import daemons, problem_view
from reconciler.operations.views import Cancellation, Decided, RunPreview, RunRequested, RunResult
from reconciler.resolve.agents import agent_types
from reconciler.resolve.judge import agent_refusal
from reconciler.runtime.activation import lifecycle
from reconciler.runtime.activation.admission import Ticket, admit, readmit
from reconciler.runtime.activation.dry_run import dry_run_of
from reconciler.runtime.activation.execution import Outcome, execute
from reconciler.runtime.activation.readiness import check_runnable, preflight
from reconciler.runtime.agent.tool import ToolError
from reconciler.runtime.context.wake import EVENT, Wake
from reconciler.runtime.context.watcher import Decision, Watcher
from reconciler.runtime.features.comms.mailbox import MAX_CHARACTERS
from reconciler.runtime.features.objectives.objectives import Objective, open_for
from reconciler.runtime.features.triggers.queue import next_event
from reconciler.runtime.host import Host, open_host
from reconciler.runtime.state import activations, events, pauses, payloads, problems, pulls, requests, spend
from reconciler.runtime.state.approvals import Question, resumable
from reconciler.runtime.state.events import Event, Source
from reconciler.runtime.state.spend import MICRO
from reconciler.runtime.tools.flights import find_plan
from reconciler.secrets import host_masker
from reconciler.text import prose


def run(home: Home, actor: Actor, gee: str, message: str = "", observer: Observer | None = None) -> RunResult:
    """One activation, now. If the Gee has one whose approval is decided, that one goes on instead."""
    host = home.writer()
    fleet, wake = host.fleet(), Wake(message=message.strip())
    applied = fleet.gee(gee)
    lifecycle.sweep(host)
    with host.database.read() as connection:
        waiting = next((one for one in resumable(connection) if one.gee_uid == applied.uid), None)
        idle = _is_idle_worker(connection, fleet, applied)
        event = None if wake.message else next_event(connection, fleet, applied, host.clock.now())
    if waiting and wake.message:
        raise Conflict(f"{gee} has an activation to finish first", f"run `gee run {gee}` with no message")
    if waiting:
        return carry_out(host, actor, readmit(host, fleet, waiting), observer)
    if isinstance(event, Objective):
        wake = Wake(EVENT)
    elif idle and not wake.message:
        why = event.reason if event else "no open objective"
        return RunResult(None, gee, fleet.revision, wake.trigger, "idle", why)
    preflight(host, fleet, applied)
    return carry_out(host, actor, admit(host, fleet, applied, wake), observer)


def launch(
    home: Home, actor: Actor, gee: str, kind: str, name: str, mission: str, observer: Observer | None = None
) -> RunResult:
    """One of the Gee's flights or swarms, as one activation."""
    if not mission.strip():
        raise GeeError("the mission is empty", f"say what the {kind} is to do")
    host = home.writer()
    fleet = host.fleet()
    applied = fleet.gee(gee)
    try:
        agents = agent_types(find_plan(applied.spec, kind, name))
    except ToolError as error:
        raise NotFound(str(error)) from None
    for refusal in filter(
        None, [applied.spec.refusal("Task"), *(agent_refusal(applied.spec, one) for one in agents)]
    ):
        raise Forbidden(f"{gee} cannot start the {kind} {name}: {refusal}", f"`gee explain {gee}` shows why")
    lifecycle.sweep(host)
    preflight(host, fleet, applied)
    wake = Wake(message=mission.strip(), plan=(kind, name))
    return carry_out(host, actor, admit(host, fleet, applied, wake), observer)


def _is_idle_worker(connection: Connection, fleet: AppliedFleet, gee: AppliedGee) -> bool:
    resting = gee.spec.autonomous.worker_mode and not open_for(connection, fleet, gee)
    return resting and gee.uid not in pulls.awaiting(connection)


def request_run(home: Home, actor: Actor, gee: str, message: str = "") -> RunRequested:
    """Ask a daemon for one activation, which has the keys and the sandbox that this process may lack."""
    applied, host = scope_of(home, actor, "operator").gee(gee), home.writer()
    fleet, message = host.fleet(), host_masker(host.environ)(prose(message).strip())
    if len(message) > MAX_CHARACTERS:
        raise GeeError(f"the message has {len(message):,} characters", f"the most is {MAX_CHARACTERS:,}")
    check_runnable(fleet, applied)
    lifecycle.sweep(host)
    with host.database.write() as connection:
        if (pause := pauses.of(pauses.everything(connection), applied.uid)) and pause.paused:
            raise Conflict(f"{gee} is paused, by {pause.by}", "resume it first")
        if activations.open_for(connection, applied.uid) or applied.uid in requests.runs(connection):
            raise Conflict(f"{gee} already has a run under way, or asked for", "wait for it, or cancel it")
        if not message and _is_idle_worker(connection, fleet, applied):
            raise Conflict(f"{gee} is a worker with no open objective", "give it a message or an objective")
        requests.request_run(
            connection, applied.uid, requests.RunRequest(actor.name, message, host.clock.now())
        )
        source, asked = (
            Source(applied.uid, gee, "", fleet.revision),
            payloads.RunRequested(actor.name, message),
        )
        events.record(connection, source, host.clock.now(), asked, f"{actor.name} asked for a run")
    return RunRequested(gee, actor.name, any(one.state == "running" for one in daemons(home, actor)))


def dry_run(
    home: Home, actor: Actor, gee: str, message: str = "", manifests: Manifests | None = None
) -> RunPreview:
    """With `manifests`, as the Gee would be once those are applied."""
    wake = Wake(message=message.strip())
    if manifests is None:
        fleet = home.reader().fleet()
        return RunPreview(**asdict(dry_run_of(home.reader(), fleet, fleet.gee(gee), wake)))
    proposal = diff(home, actor, Request(manifests))
    fleet = as_if_applied(proposal.before, proposal.plan, proposal.fleet.resources)
    old_names = (
        step.previous.name for step in proposal.plan.steps if step.previous and step.key == ("Gee", gee)
    )
    planned = replace(fleet.gee(gee), folder_name=next(old_names, ""))
    with open_host(home.path, home.environ, True, fleet) as host:
        return RunPreview(**asdict(dry_run_of(host, fleet, planned, wake, applied=False)))


def go_on(home: Home, actor: Actor, decided: Decided, observer: Observer | None = None) -> Decided:
    """Let the activation go on. If it cannot, the decision stands, and the result says why.

    A running daemon does the work, since it has the keys and tokens that the approver's shell may lack.
    """
    host = home.writer()
    if any(one.state != "silent" for one in daemons(home, actor)):
        return _follow(home, actor, decided, observer or Observer())
    with host.database.read() as connection:
        waiting = activations.get(connection, decided.approval.activation)
    try:
        ticket = readmit(host, host.fleet(), waiting)
    except GeeError as error:
        with host.database.read() as connection:
            status = activations.get(connection, waiting.id).status
        return replace(decided, activation_status=status, not_resumed=error.message)
    result = carry_out(host, actor, ticket, observer)
    return replace(decided, activation_status=result.status, run=result)


def _follow(home: Home, actor: Actor, decided: Decided, observer: Observer) -> Decided:
    host = home.writer()
    outcome = TrailFollower(home, actor, _Relay(observer, actor), observer.waiting).follow(decided.approval)
    if outcome.status == "waiting" and not outcome.approval:
        return replace(decided, not_resumed=outcome.reason)
    with host.database.read() as connection:
        trigger = activations.get(connection, outcome.activation_id).trigger
    result = _result(host, outcome, decided.approval.gee, host.fleet().revision, trigger)
    return replace(decided, activation_status=result.status, run=result)


def cancel(home: Home, actor: Actor, gee: str) -> list[Cancellation]:
    """End the running or waiting activation of the Gee, or of each of its replicas."""
    chosen = scope_of(home, actor, "operator").gees_named(gee)
    return [_cancel(home.writer(), one, actor.name) for one in chosen]


def _cancel(host: Host, gee: AppliedGee, by: str) -> Cancellation:
    with host.database.write() as connection:
        if withdrawn := requests.take_run(connection, gee.uid):
            source, summary = Source(gee.uid, gee.name, "", host.fleet().revision), f"{by} withdrew the run"
            events.record(connection, source, host.clock.now(), payloads.RequestWithdrawn(by), summary)
    activation = lifecycle.cancel(host, gee.uid, by)
    return Cancellation(gee.name, activation.id if activation else None, bool(withdrawn))


def carry_out(
    host: Host, actor: Actor, ticket: Ticket, observer: Observer | None, session: str | None = None
) -> RunResult:
    outcome = execute(host, ticket, _Relay(observer or Observer(), actor), session)
    return replace(run_result(host, ticket, outcome), session=session)


def run_result(host: Host, ticket: Ticket, outcome: Outcome) -> RunResult:
    return _result(host, outcome, ticket.gee.name, ticket.fleet.revision, ticket.wake.trigger)


def _result(host: Host, outcome: Outcome, gee: str, revision: int, trigger: str) -> RunResult:
    with host.database.read() as connection:
        calls, amount = spend.of_activation(connection, outcome.activation_id)
        activation = activations.get(connection, outcome.activation_id)
        known = problems.by_gee(connection, [activation.gee_uid]).get(activation.gee_uid, ())
    return RunResult(
        id=outcome.activation_id,
        gee=gee,
        revision=revision,
        trigger=trigger,
        status=outcome.status,
        reason=outcome.reason,
        result=outcome.result,
        approval=approval_view(outcome.approval) if outcome.approval else None,
        actions=activation.actions,
        model_calls=calls,
        cost_usd=amount / MICRO,
        remedy=outcome.remedy,
        problems=[problem_view(one) for one in known if one.activation_id == outcome.activation_id],
    )


class _Relay(Watcher):
    """Gives the observer views, and signs its answers with the actor's name."""

    def __init__(self, observer: Observer, actor: Actor) -> None:
        self._observer, self._actor = observer, actor

    def line(self, text: str) -> None:
        self._observer.line(text)

    def event(self, event: Event) -> None:
        self._observer.event(log_entry(event))

    def ask(self, question: Question) -> Decision | None:
        answer = self._observer.ask(ProposedCall(question.tool, deepcopy(question.input), question.preview))
        if answer is None:
            return None
        check_choice("answer", answer, get_args(Answer))
        return Decision(answer != "deny", self._actor.name, everything=answer == "approve_all")

    def listen(self, check: Callable[[], None]) -> str | None:
        return self._observer.listen(check)
