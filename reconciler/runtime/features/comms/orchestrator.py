"""What a busy Gee in `orchestrator_mode` answers at once. It takes no model call."""

from datetime import datetime

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.clock import stamp
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.limits import limits_of
from reconciler.runtime.state import activations, events
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.payloads import ActivationStarted
from reconciler.text import count, shorten

_OCCASIONS = {
    "chat": "a conversation with a person",
    "message": "earlier messages",
    "review": "feedback on a pull request",
}


def acknowledgement(
    connection: Connection, fleet: AppliedFleet, gee: AppliedGee, now: datetime
) -> str | None:
    busy = gee.spec.autonomous.orchestrator_mode and activations.open_for(connection, gee.uid)
    if not busy:
        return None
    if busy.status == "waiting":
        outlook = "I am waiting for a person's approval"
    else:
        most = limits_of(gee.spec).max_seconds_per_activation
        outlook = f"I stop after {count(-(-most // 60), 'minute')} of work at the latest"
    return (
        f"Received at {stamp(now)}. Since {stamp(busy.started_at)} I have been working on "
        f"{_work(connection, fleet, gee, busy)}, with {count(busy.actions, 'action')} so far. "
        f"{outlook}, and will read your message in my next activation."
    )


def _work(connection: Connection, fleet: AppliedFleet, gee: AppliedGee, busy: Activation) -> str:
    if busy.trigger in _OCCASIONS:
        return _OCCASIONS[busy.trigger]
    trail = events.find(connection, activation_id=busy.id)
    if task := next((start.message for event in trail if (start := event.payload(ActivationStarted))), None):
        return f'the task "{shorten(" ".join(task.split()), 200)}"'
    if mine := objectives.open_for(connection, fleet, gee):
        return f'the objective "{mine[0].spec.title}"'
    return "my heartbeat checklist"
