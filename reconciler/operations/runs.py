"""Running a Gee in this process, previewing a run, ending one, and giving the Gee clean checkouts."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NotRequired, TypedDict, get_args

from sqlalchemy import Connection

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, Forbidden, GeeError, NotFound
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.proposed import as_if_applied
from reconciler.manifest.load import Manifests
from reconciler.operations.access import Scope
from reconciler.operations.approvals import Approval, approval_view
from reconciler.operations.arguments import check_choice, gees_named
from reconciler.operations.audit import log_entry
from reconciler.operations.declaration import host_operation, operation
from reconciler.operations.home import Home
from reconciler.operations.observer import Answer, Observer, ProposedCall
from reconciler.operations.reconcile.planning import Request, diff
from reconciler.operations.results import Json, View
from reconciler.operations.status import Problem, daemons, problem_view
from reconciler.resolve.agents import agent_types
from reconciler.resolve.judge import agent_refusal
from reconciler.resources.tools import QUESTION_TOOL
from reconciler.runtime.activation import lifecycle
from reconciler.runtime.activation.admission import Ticket, admit, readmit
from reconciler.runtime.activation.dry_run import dry_run_of
from reconciler.runtime.activation.execution import Outcome, execute
from reconciler.runtime.activation.images import remove_unused_images
from reconciler.runtime.activation.readiness import check_runnable, preflight
from reconciler.runtime.agent.tool import ToolError
from reconciler.runtime.context.wake import Wake, cause_for
from reconciler.runtime.context.watcher import Decision, Watcher
from reconciler.runtime.features.comms.mailbox import MAX_CHARACTERS
from reconciler.runtime.features.objectives.objectives import Objective, open_for
from reconciler.runtime.features.triggers.children import ALREADY_PROPOSED
from reconciler.runtime.features.triggers.queue import OUTDATED, next_event
from reconciler.runtime.host import Host, open_host
from reconciler.runtime.rollouts.assigning import as_running
from reconciler.runtime.state import activations, events, pauses, payloads, problems, pulls, requests, spend
from reconciler.runtime.state.approvals import Question, resumable
from reconciler.runtime.state.events import Source, TrailEvent
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.state.spend import MICRO
from reconciler.runtime.tools.flights import find_plan
from reconciler.runtime.workspace.workspace import reset_checkouts
from reconciler.secrets import host_masker
from reconciler.text import count, prose


@dataclass(frozen=True)
class RunResult(View):
    """How an activation ended, or that it waits. An idle worker had none, and so has no `id`."""

    id: str | None
    gee: str
    revision: int
    trigger: str
    status: str
    reason: str
    result: str = ""
    approval: Approval | None = None
    actions: int = 0
    model_calls: int = 0
    cost_usd: float = 0
    remedy: str = ""
    session: str | None = None
    problems: list[Problem] = field(default_factory=list)

    def check(self) -> None:
        """Raise unless it finished and delivered its result, waits for approval, or had nothing to do."""
        if self.status == "done" and self.reason:
            raise GeeError(f"{self.gee} finished, but {self.reason}", f"`gee show {self.id}` has the result")
        if self.status not in ("done", "waiting", "idle") and not self.reason.startswith(
            (OUTDATED, ALREADY_PROPOSED)
        ):
            raise GeeError(f"{self.gee} did not finish: {self.reason}", self.remedy)

    def json_form(self) -> Json:
        if self.id is None:
            return self._only("id", "gee", "status", "reason")
        return {
            **self._only("id", "gee", "revision", "trigger", "status", "reason", "result"),
            "approval": self.approval and self.approval.id,
            **self._only("actions", "model_calls", "cost_usd"),
            **({"session": self.session} if self.session else {}),
            **(self._only("problems") if self.problems else {}),
        }


@dataclass(frozen=True)
class RunPreview(View):
    """What an activation would be given."""

    gee: str
    revision: int
    model: str
    level: str
    sandbox: str
    system: str
    message: str
    tools: list[str]
    withheld: dict[str, str]
    limits: dict[str, float | None]
    pools: dict[str, float]
    monthly_pools: dict[str, float]
    obstacle: str | None
    """Why the Gee would not run."""


class CancellationJson(TypedDict):
    name: str
    activation: str | None
    withdrawn: NotRequired[bool]


@dataclass(frozen=True)
class Cancellation(View):
    name: str
    activation: str | None
    """None if the Gee had none to cancel."""
    withdrawn: bool = False
    """Whether a run that was asked for in the console will now not start."""

    def json_form(self) -> CancellationJson:
        form = CancellationJson(name=self.name, activation=self.activation)
        if self.withdrawn:
            form["withdrawn"] = True
        return form


@dataclass(frozen=True)
class RunRequested(View):
    gee: str
    by: str
    daemon_running: bool
    """If not, the request waits for one."""


@dataclass(frozen=True)
class Reset(View):
    name: str
    set_aside: list[Path]
    """Where its checkouts now are."""


@dataclass(frozen=True)
class CheckoutsReset(Payload):
    kind = "reset"
    by: str
    set_aside: list[str]


@host_operation
def run(home: Home, actor: Actor, gee: str, message: str = "", observer: Observer | None = None) -> RunResult:
    """One activation, now. If the Gee has one whose approval is decided, that one goes on instead."""
    host = home.writer()
    fleet, wake = host.fleet(), Wake(message=message.strip())
    applied = fleet.gee(gee)
    lifecycle.sweep(host)
    remove_unused_images(host)
    with host.database.read() as connection:
        waiting = next(
            (activation for activation in resumable(connection) if activation.gee_uid == applied.uid), None
        )
        idle = _is_idle_worker(connection, fleet, applied)
        event = None if wake.message else next_event(connection, fleet, applied, host.clock.now())
    if waiting and wake.message:
        raise Conflict(f"{gee} has an activation to finish first", f"run `gee run {gee}` with no message")
    if waiting:
        return carry_out(host, actor, readmit(host, fleet, waiting), observer)
    if isinstance(event, Objective):
        wake = Wake(cause_for(event.name))
    elif idle and not wake.message:
        why = event.reason if event else "no open objective"
        return RunResult(None, gee, fleet.revision, wake.trigger, "idle", why)
    preflight(host, *as_running(host, fleet, applied))
    return carry_out(host, actor, admit(host, fleet, applied, wake), observer)


@host_operation
def flight(
    home: Home, actor: Actor, gee: str, name: str, mission: str, observer: Observer | None = None
) -> RunResult:
    return _launch(home, actor, gee, "flight", name, mission, observer)


@host_operation
def swarm(
    home: Home, actor: Actor, gee: str, name: str, mission: str, observer: Observer | None = None
) -> RunResult:
    return _launch(home, actor, gee, "swarm", name, mission, observer)


def _launch(
    home: Home, actor: Actor, gee: str, kind: str, name: str, mission: str, observer: Observer | None
) -> RunResult:
    """One of the Gee's flights or swarms, as one activation."""
    if not mission.strip():
        raise GeeError("the mission is empty", f"say what the {kind} is to do")
    host = home.writer()
    fleet = host.fleet()
    applied = fleet.gee(gee)
    try:
        agents = agent_types(find_plan(as_running(host, fleet, applied)[1].spec, kind, name))
    except ToolError as error:
        raise NotFound(str(error)) from None
    for refusal in filter(
        None, [applied.spec.refusal("Task"), *(agent_refusal(applied.spec, agent) for agent in agents)]
    ):
        raise Forbidden(f"{gee} cannot start the {kind} {name}: {refusal}", f"`gee explain {gee}` shows why")
    lifecycle.sweep(host)
    preflight(host, *as_running(host, fleet, applied))
    wake = Wake(message=mission.strip(), plan=(kind, name))
    return carry_out(host, actor, admit(host, fleet, applied, wake), observer)


def _is_idle_worker(connection: Connection, fleet: AppliedFleet, gee: AppliedGee) -> bool:
    resting = gee.spec.autonomous.worker_mode and not open_for(connection, fleet, gee)
    return resting and gee.uid not in pulls.awaiting(connection)


@operation("operator")
def request_run(scope: Scope, gee: str, message: str = "") -> RunRequested:
    """Ask a daemon for one activation, which has the keys and the sandbox that this process may lack."""
    applied, host = scope.gee(gee), scope.home.writer()
    fleet, message = host.fleet(), host_masker(host.environ)(prose(message).strip())
    if len(message) > MAX_CHARACTERS:
        raise GeeError(f"the message has {len(message):,} characters", f"the most is {MAX_CHARACTERS:,}")
    check_runnable(*as_running(host, fleet, applied))
    lifecycle.sweep(host)
    with host.database.write() as connection:
        if hold := pauses.Pauses(connection, fleet, host.clock.now()).of(applied.uid):
            raise Conflict(f"{gee} is paused, {hold}", "resume it first")
        if activations.open_for(connection, applied.uid) or applied.uid in requests.runs(connection):
            raise Conflict(f"{gee} already has a run under way, or asked for", "wait for it, or cancel it")
        if not message and _is_idle_worker(connection, fleet, applied):
            raise Conflict(f"{gee} is a worker with no open objective", "give it a message or an objective")
        requests.request_run(
            connection, applied.uid, requests.RunRequest(scope.actor.name, message, host.clock.now())
        )
        source, asked = (
            Source(applied.uid, gee, "", fleet.revision),
            payloads.RunRequested(scope.actor.name, message),
        )
        events.record(connection, source, host.clock.now(), asked, f"{scope.actor.name} asked for a run")
    return RunRequested(gee, scope.actor.name, any(daemon.state == "running" for daemon in daemons(scope)))


@host_operation
def dry_run(
    home: Home, actor: Actor, gee: str, message: str = "", manifests: Manifests | None = None
) -> RunPreview:
    """With `manifests`, as the Gee would be once those are applied."""
    wake = Wake(message=message.strip())
    if manifests is None:
        fleet = home.reader().fleet()
        running = as_running(home.reader(), fleet, fleet.gee(gee))
        return RunPreview(**asdict(dry_run_of(home.reader(), *running, wake)))
    proposal = diff(home, actor, Request(manifests))
    fleet = as_if_applied(proposal.before, proposal.plan, proposal.fleet.resources)
    old_names = (
        step.previous.name for step in proposal.plan.steps if step.previous and step.key == ("Gee", gee)
    )
    planned = replace(fleet.gee(gee), folder_name=next(old_names, ""))
    with open_host(home.path, home.environ, True, fleet) as host:
        return RunPreview(**asdict(dry_run_of(host, fleet, planned, wake, applied=False)))


@operation("operator")
def cancel(scope: Scope, gee: str, activation: str | None = None) -> list[Cancellation]:
    """End the running or waiting activation of the Gee, or of each of its replicas.

    With `activation`, only that one, so that a late call cannot end a newer one.
    """
    chosen, only = scope.gees_named(gee), None if activation is None else activation.strip().lower()
    return [_cancel(scope.home.writer(), replica, scope.actor.name, only) for replica in chosen]


def _cancel(host: Host, gee: AppliedGee, by: str, only: str | None) -> Cancellation:
    with host.database.write() as connection:
        asked = requests.runs(connection).get(gee.uid)
        if withdrawn := asked and only in (None, asked.id) and requests.take_run(connection, gee.uid):
            source, summary = Source(gee.uid, gee.name, "", host.fleet().revision), f"{by} withdrew the run"
            events.record(connection, source, host.clock.now(), payloads.RequestWithdrawn(by), summary)
    activation = lifecycle.cancel(host, gee.uid, by, only)
    return Cancellation(gee.name, activation.id if activation else None, bool(withdrawn))


def carry_out(
    host: Host, actor: Actor, ticket: Ticket, observer: Observer | None, session: str | None = None
) -> RunResult:
    outcome = execute(host, ticket, ObserverRelay(observer or Observer(), actor), session)
    return replace(run_result(host, ticket, outcome), session=session)


def run_result(host: Host, ticket: Ticket, outcome: Outcome) -> RunResult:
    return result_of(host, outcome, ticket.gee.name, ticket.fleet.revision, ticket.wake.trigger)


def result_of(host: Host, outcome: Outcome, gee: str, revision: int, trigger: str) -> RunResult:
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
        problems=[
            problem_view(problem) for problem in known if problem.activation_id == outcome.activation_id
        ],
    )


def checked_answer(text: str) -> str:
    answer = prose(text).strip()
    if not answer:
        raise GeeError("the answer is empty", "to leave a question unanswered, run `gee deny ID`")
    if len(answer) > MAX_CHARACTERS:
        raise GeeError(f"the answer has {len(answer):,} characters", f"the most is {MAX_CHARACTERS:,}")
    return answer


class ObserverRelay(Watcher):
    """Gives the observer views, and signs its answers with the actor's name."""

    def __init__(self, observer: Observer, actor: Actor) -> None:
        self._observer, self._actor = observer, actor

    def line(self, text: str) -> None:
        self._observer.line(text)

    def event(self, event: TrailEvent) -> None:
        self._observer.event(log_entry(event))

    def ask(self, question: Question) -> Decision | None:
        call = ProposedCall(question.tool, deepcopy(question.input), question.preview)
        if question.tool == QUESTION_TOOL:
            text = self._observer.answer(call)
            return Decision(True, self._actor.name, note=checked_answer(text)) if text else None
        answer = self._observer.ask(call)
        if answer is None:
            return None
        check_choice("answer", answer, get_args(Answer))
        return Decision(answer != "deny", self._actor.name, everything=answer == "approve_all")

    def listen(self, check: Callable[[], None]) -> str | None:
        return self._observer.listen(check)


@host_operation
def reset(home: Home, actor: Actor, gee: str) -> list[Reset]:
    """Set aside the checkouts of the Gee, or of each of its replicas. Nothing is deleted."""
    host = home.writer()
    fleet, done = host.fleet(), []
    chosen = gees_named(fleet, gee)
    lifecycle.sweep(host)
    # In one transaction, so that no activation is admitted meanwhile.
    with host.database.write() as connection:
        for replica in chosen:
            if activation := activations.open_for(connection, replica.uid):
                raise Conflict(
                    f"{replica.name} has a {activation.status} activation, which needs its checkouts",
                    f"wait until it ends, or run `gee cancel {replica.name}`",
                )
        for replica in chosen:
            places = reset_checkouts(host.home, replica.name, replica.uid)
            for problem in problems.by_gee(connection, [replica.uid]).get(replica.uid, ()):
                if problem.topic.startswith(("repo ", "submodules ")):
                    problems.clear(connection, replica.uid, problem.topic)
            if places:
                source = Source(replica.uid, replica.name, "", fleet.revision)
                summary = f"{count(len(places), 'checkout')} set aside by {actor.name}"
                payload = CheckoutsReset(actor.name, list(map(str, places)))
                events.record(connection, source, host.clock.now(), payload, summary)
            done.append(Reset(replica.name, places))
    return done
