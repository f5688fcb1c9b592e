"""Why an activation starts."""

from dataclasses import dataclass

from reconciler.home.children import SEPARATOR
from reconciler.runtime.state.wakeups import MESSAGE

MANUAL = "manual"
EVENT, CHILD = "event", "for_each"
QUEUED = (EVENT, CHILD)
"""The causes of an activation that is for one of a Trigger's events, or for one child of an Objective."""


def cause_for(objective_name: str) -> str:
    """For an event's objective, or a child."""
    return CHILD if SEPARATOR in objective_name else EVENT


@dataclass(frozen=True)
class Wake:
    trigger: str = MANUAL
    message: str = ""
    slot: str | None = None
    """A Gee never has two activations with the same slot."""
    plan: tuple[str, str] | None = None
    """A flight or a swarm, by kind and name, that does the work in the Gee's place."""
    repo: str = ""
    """For a chat: a repository on this host, in place of the Gee's own."""
    follow_up: bool = False
    """Whether it is only for the feedback on a child's pull request, or an exposed activation's."""

    @property
    def brings_a_task(self) -> bool:
        """If so, objectives and feedback wait for another activation."""
        return bool(self.message) or self.follow_up or self.trigger in ("chat", *QUEUED)

    @property
    def is_for_checklist(self) -> bool:
        """An activation for a message from another Gee may also stand in for a heartbeat that is due."""
        return not self.brings_a_task and (self.trigger != MESSAGE or self.slot is not None)
