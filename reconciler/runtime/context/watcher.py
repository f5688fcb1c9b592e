"""Whoever follows an activation as it runs."""

from collections.abc import Callable
from typing import NamedTuple

from reconciler.runtime.state.approvals import Question
from reconciler.runtime.state.events import TrailEvent


class Decision(NamedTuple):
    approved: bool
    by: str
    everything: bool = False
    """Approve the rest of the activation too."""
    note: str = ""
    """The answer to a question, or why a call is denied."""

    @property
    def answer(self) -> str:
        return self.note if self.approved else ""


class Watcher:
    """By default, no one. Everything that it is given is masked, but not yet safe for a terminal."""

    def line(self, text: str) -> None:
        """A line of what the model says."""

    def event(self, event: TrailEvent) -> None:
        """An entry in the audit trail."""

    def ask(self, question: Question) -> Decision | None:
        """A person's answer, or None to save the activation until there is one."""
        return None

    def listen(self, check: Callable[[], None]) -> str | None:
        """A chat's next message, or None to end the activation. `check` raises to give up waiting."""
        return None


NOBODY = Watcher()
