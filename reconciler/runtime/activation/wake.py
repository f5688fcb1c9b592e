"""Why an activation starts."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Wake:
    trigger: str = "manual"
    message: str = ""
    slot: str | None = None
    """A Gee never has two activations with the same slot."""
    earlier: dict[str, Any] | None = None
    """A saved conversation to go on with, in the workspace as it was left."""
