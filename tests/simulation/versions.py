"""Which of the triager's prompts should be running, kept apart from `gee`'s own record of that."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Prompted(NamedTuple):
    """An activation of the triager has called the model for the first time."""

    prompt: int
    allowed: set[int]


@dataclass
class Versions:
    declared: int = 0
    state: str = "stable"
    promoted: list[int] = field(default_factory=lambda: [0])
    undone: set[int] = field(default_factory=set)
    """Those that have not been declared or promoted again since."""
    decisions: int = 0
    notices: int = 0
    counts_are_whole: bool = True
    """False once records of the latest canary's work may have been lost."""

    @property
    def running(self):
        return {self.promoted[-1], *([self.declared] if self.state == "canary" else [])}

    def applied(self, gee, is_rollback):
        if gee.prompt != self.declared:
            self.declared, self.counts_are_whole = gee.prompt, True
            self.undone.discard(gee.prompt)
            self.state = "canary"
            if gee.prompt in (self.promoted if is_rollback else self.promoted[-1:]):
                self.state, self.promoted = "stable", self.promoted[: self.promoted.index(gee.prompt) + 1]
        if self.state == "canary" and not gee.rolls_out:
            self._promote()

    def decided(self, state):
        self.decisions += 1
        if state == "stable":
            self._promote()
            return
        if self.state == "stable":
            self.promoted.pop()
        self.state = "undone"
        self.undone.add(self.declared)

    def _promote(self):
        self.promoted = [*(prompt for prompt in self.promoted if prompt != self.declared), self.declared]
        self.state = "stable"
        self.undone.discard(self.declared)
