"""Following an activation that a daemon runs, through its audit trail, as if it ran in this process."""

from collections.abc import Callable
from contextlib import suppress

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict
from reconciler.operations.home import Home
from reconciler.operations.status import fleet_status
from reconciler.operations.views import Approval
from reconciler.runtime.activation.approvals import decide
from reconciler.runtime.activation.execution import Outcome, how_to_decide
from reconciler.runtime.activation.lifecycle import sweep
from reconciler.runtime.context.watcher import Watcher
from reconciler.runtime.host import find_by_uid
from reconciler.runtime.state import activations, approvals, events, problems
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.approvals import Question
from reconciler.runtime.state.events import Event
from reconciler.runtime.state.payloads import ApprovalDecided, ModelReplied

_POLL_SECONDS = 0.2
# Asking why an activation still waits looks at the whole fleet, so it is done only every so many polls.
_POLLS_BETWEEN_CHECKS = 10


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
                    one for one in approvals.open_for(connection, activation.id) if one.status == "pending"
                ]
                trail = events.find(connection, activation_id=activation.id, after=self._seen)
            for event in trail:
                self._show(event)
            if activation.status not in activations.OPEN:
                return self._ended(activation)
            if activation.status == "waiting" and asked:
                if not self._decide(approval := asked[0]):
                    how = how_to_decide(approval)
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
        return next((number for number, one in decisions if one and one.approval == decided.id), 0)

    def _show(self, event: Event) -> None:
        if (reply := event.payload(ModelReplied)) and reply.purpose == "activation" and reply.text:
            for line in reply.text.removesuffix("\n").split("\n"):
                self._watcher.line(line)
        self._watcher.event(event)
        self._seen = event.id

    def _decide(self, approval: approvals.Approval) -> bool:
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
        status = next((one for one in fleet.gees if gee and one.name == gee.name), None)
        if status and (status.activation != activation.id or status.state in ("running", "waiting")):
            return ""
        if not any(one.state == "running" for one in fleet.hosts):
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
            one.remedy for one in known if (one.topic, one.activation_id) == ("failure", activation.id)
        )
        return Outcome(
            activation.id, activation.status, activation.reason, next(remedies, ""), activation.result
        )
