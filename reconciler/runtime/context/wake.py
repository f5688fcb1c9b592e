"""Why an activation starts."""

from dataclasses import dataclass

MANUAL = "manual"
EVENT = "event"
"""The cause of an activation that is for one of a Trigger's events."""


@dataclass(frozen=True)
class Wake:
    trigger: str = MANUAL
    message: str = ""
    slot: str | None = None
    """A Gee never has two activations with the same slot."""

    @property
    def brings_a_task(self) -> bool:
        """If so, objectives and feedback wait for another activation."""
        return bool(self.message) or self.trigger in ("chat", EVENT)
