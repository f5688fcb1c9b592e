"""How a caller follows an activation that it has started or let go on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from reconciler.operations.audit import LogEntry


Answer = Literal["approve", "approve_all", "deny"]


@dataclass(frozen=True)
class ProposedCall:
    tool: str
    input: dict[str, Any]
    preview: str
    """The exact command or diff."""


class Observer:
    """By default, no one. What it is given has secrets masked, but is not escaped for a terminal."""

    def line(self, text: str) -> None:
        """A line of what the model says."""

    def event(self, entry: LogEntry) -> None:
        """An entry in the audit trail."""

    def ask(self, call: ProposedCall) -> Answer | None:
        """The actor's decision, or None to save the activation until there is one."""
        return None

    def answer(self, question: ProposedCall) -> str | None:
        """The actor's answer to a call of AskUserQuestion, or None to save the activation as for `ask`."""
        return None

    def waiting(self, reason: str) -> None:
        """Why the daemon has not yet taken up an activation whose approval is decided."""

    def listen(self, check: Callable[[], None]) -> str | None:
        """A chat's next message, or None to end the activation. `check` raises to give up waiting."""
        return None
