"""Approving, denying or answering a call that waits, and resuming its activation, here or in a daemon."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypedDict, cast

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, GeeError
from reconciler.operations.access import Scope, scope_of
from reconciler.operations.approvals import Approval, approval_view, as_named_now, find_approval
from reconciler.operations.declaration import host_operation, operation
from reconciler.operations.home import Home
from reconciler.operations.observer import Observer
from reconciler.operations.results import View
from reconciler.operations.runs import (
    ObserverRelay,
    RunResult,
    carry_out,
    checked_answer,
    result_of,
)
from reconciler.operations.status import daemons, fleet_status
from reconciler.runtime.activation.admission import readmit
from reconciler.runtime.activation.approvals import decide
from reconciler.runtime.activation.execution import Outcome
from reconciler.runtime.activation.lifecycle import sweep
from reconciler.runtime.context.watcher import Decision, Watcher
from reconciler.runtime.host import find_by_uid
from reconciler.runtime.llm.headline import headline
from reconciler.runtime.state import (
    activations,
    approvals,
    events,
    problems,
)
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.approvals import Question
from reconciler.runtime.state.events import TrailEvent
from reconciler.runtime.state.payloads import ApprovalDecided, ModelReplied
from reconciler.secrets import host_masker

_POLL_SECONDS = 0.2
# Asking why an activation still waits looks at the whole fleet, so it is done only every so many polls.
_POLLS_BETWEEN_CHECKS = 10


class DecisionJson(TypedDict):
    id: str
    status: str
    by: str | None


class DecidedJson(TypedDict):
    """The activation, and the decision on its call."""

    id: str
    gee: str
    status: str
    decided: DecisionJson


@dataclass(frozen=True)
class Decided(View):
    """A recorded decision, and what has become of its activation."""

    approval: Approval
    call: str
    """The call, in a line."""
    activation_status: str
    run: RunResult | None = None
    """Set if the activation went on, in this process or in the daemon."""
    not_resumed: str = ""
    """Why it could not."""

    def json_form(self) -> DecidedJson:
        approval = self.approval
        decided = DecisionJson(id=approval.id, status=approval.status, by=approval.decided_by)
        if self.run:
            return cast(DecidedJson, self.run.json_form() | {"decided": decided})
        return DecidedJson(
            id=approval.activation, gee=approval.gee, status=self.activation_status, decided=decided
        )


@operation("approver")
def approve(scope: Scope, approval: str, *, everything: bool = False) -> Decided:
    """Record the decision, which a daemon carries out. It can cover all the activation's later calls too."""
    return _record(scope, approval, Decision(True, scope.actor.name, everything))


@operation("approver")
def deny(scope: Scope, approval: str, reason: str = "") -> Decided:
    return _record(scope, approval, Decision(False, scope.actor.name, note=reason))


@operation("approver")
def answer(scope: Scope, approval: str, text: str) -> Decided:
    """Record the answer to a Gee's question, with which a daemon lets it go on."""
    said = host_masker(scope.home.environ)(checked_answer(text))
    return _record(scope, approval, Decision(True, scope.actor.name, note=said))


def _record(scope: Scope, approval_id: str, decision: Decision) -> Decided:
    found = find_approval(scope.as_viewer(), approval_id)
    if not scope.has_uid(found.gee_uid):
        raise scope.refusal(f"it needs the role approver over {found.gee_name}")
    approval, activation = decide(scope.home.writer(), found.id, decision)
    approval = as_named_now(scope.home.writer(), approval)
    return Decided(approval_view(approval), headline(approval.tool, approval.input), activation.status)


@host_operation
def resume_activation(
    home: Home, actor: Actor, decided: Decided, observer: Observer | None = None
) -> Decided:
    """Let the activation go on. If it cannot, the decision stands, and the result says why.

    A running daemon does the work, since it has the keys and tokens that the approver's shell may lack.
    """
    host = home.writer()
    if any(daemon.state != "silent" for daemon in daemons(scope_of(home, actor))):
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
    outcome = TrailFollower(home, actor, ObserverRelay(observer, actor), observer.waiting).follow(
        decided.approval
    )
    if outcome.status == "waiting" and not outcome.approval:
        return replace(decided, not_resumed=outcome.reason)
    with host.database.read() as connection:
        trigger = activations.get(connection, outcome.activation_id).trigger
    result = result_of(host, outcome, decided.approval.gee, host.fleet().revision, trigger)
    return replace(decided, activation_status=result.status, run=result)


class TrailFollower:
    def __init__(self, home: Home, actor: Actor, watcher: Watcher, waiting: Callable[[str], None]) -> None:
        self._home, self._host, self._actor = home, home.writer(), actor
        self._watcher, self._waiting = watcher, waiting
        self._seen, self._told = 0, ""

    def follow(self, decided: Approval) -> Outcome:
        """From this decision until the activation ends, or needs an approval that the watcher does not give.

        `waiting` with no approval means that the daemon will not take it up, and the reason says why.
        """
        host, polls = self._host, 0
        self._seen = self._event_of(decided)
        while True:
            sweep(host)  # If the daemon dies, nothing else may be there to end its activation.
            with host.database.read() as connection:
                activation = activations.get(connection, decided.activation)
                asked = [
                    request
                    for request in approvals.open_for(connection, activation.id)
                    if request.status == "pending"
                ]
                trail = events.find(connection, activation_id=activation.id, after=self._seen)
            for event in trail:
                self._show(event)
            if activation.status not in activations.OPEN:
                return self._ended(activation)
            if activation.status == "waiting" and asked:
                if not self._decide(approval := asked[0]):
                    how = approval.how_to_decide
                    return Outcome(activation.id, "waiting", activation.reason, how, approval=approval)
            elif activation.status == "waiting":
                polls += 1
                if polls % _POLLS_BETWEEN_CHECKS == 0 and (obstacle := self._obstacle(activation)):
                    return Outcome(activation.id, "waiting", obstacle)
            host.clock.sleep(_POLL_SECONDS)

    def _event_of(self, decided: Approval) -> int:
        """The daemon may have gone on already, so the trail's end is no place to begin."""
        with self._host.database.read() as connection:
            trail = events.find(connection, activation_id=decided.activation)
        decisions = ((event.id, event.payload(ApprovalDecided)) for event in trail)
        return next(
            (number for number, decision in decisions if decision and decision.approval == decided.id), 0
        )

    def _show(self, event: TrailEvent) -> None:
        if (reply := event.payload(ModelReplied)) and reply.purpose == "activation" and reply.text:
            for line in reply.text.removesuffix("\n").split("\n"):
                self._watcher.line(line)
        self._watcher.event(event)
        self._seen = event.id

    def _decide(self, approval: approvals.ApprovalRow) -> bool:
        question = Question(
            approval.call_id, approval.digest, approval.tool, approval.input, approval.preview
        )
        if decision := self._watcher.ask(question):
            with suppress(Conflict):  # Someone else was first, as the trail is about to show.
                decide(self._host, approval.id, decision)
        return decision is not None

    def _obstacle(self, activation: Activation) -> str:
        """Why waiting for the daemon is of no use; empty if it is."""
        gee = find_by_uid(self._host.fleet(), activation.gee_uid, activation.gee_name)
        fleet = fleet_status(self._home, self._actor)
        status = next((listed for listed in fleet.gees if gee and listed.name == gee.name), None)
        if status and (status.activation != activation.id or status.state in ("running", "waiting")):
            return ""
        if not any(daemon.state == "running" for daemon in fleet.hosts):
            return "the daemon has stopped; run `gee daemon start`"
        if status is None:  # The daemon ends the activation of a Gee that is gone.
            return ""
        if status.state == "paused":
            return f"{status.name} is paused; run `gee resume {status.name}`"
        if status.state == "held":
            return f"{status.name} is held: {status.reason}"
        if not fleet.max_concurrent_activations:
            return "the Fleet's max_concurrent_activations is 0"
        if status.reason != self._told:
            self._told = status.reason
            self._waiting(status.reason)
        return ""

    def _ended(self, activation: Activation) -> Outcome:
        with self._host.database.read() as connection:
            known = problems.by_gee(connection, [activation.gee_uid]).get(activation.gee_uid, ())
        remedies = (
            problem.remedy
            for problem in known
            if (problem.topic, problem.activation_id) == ("failure", activation.id)
        )
        return Outcome(
            activation.id, activation.status, activation.reason, next(remedies, ""), activation.result
        )
