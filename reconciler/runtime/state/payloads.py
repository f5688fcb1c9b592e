"""What each kind of entry in the audit trail holds. A feature defines its own kinds in its package.

The fields are keys of `gee logs -o json`, so none is ever renamed. One that older records lack has a default.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from reconciler.resolve.call_rules import Resolved
from reconciler.resolve.judge import CallFacts

Verdict = Literal["allowed", "approved", "denied", "refused", "invalid"]
"""`denied` is by guardrails, and `refused` by a person."""


@dataclass(frozen=True)
class Payload:
    """A kind with no fields says all that it has to say in its summary."""

    kind: ClassVar[str]


class Warned(Payload):
    kind = "warning"


class Retried(Payload):
    kind = "retry"


class Skipped(Payload):
    kind = "skipped"


class Compacted(Payload):
    kind = "compaction"


class GeeHeld(Payload):
    kind = "held"


class Drifted(Payload):
    kind = "drift"


@dataclass(frozen=True)
class ActivationStarted(Payload):
    kind = "start"
    trigger: str
    message: str
    hosts_recorded: bool = False
    """False if it had the host's own network, with no proxy to see where it went."""
    strangers_code: bool = False
    exposure: dict[str, bool] | None = None
    """For an exposed activation, the fields of its `Exposure`."""


class Resumed(ActivationStarted):
    kind = "resume"


@dataclass(frozen=True)
class ChatTurn(Payload):
    kind = "turn"
    message: str


@dataclass(frozen=True)
class Ended(Payload):
    kind = "end"
    status: str
    reason: str
    total_cost_usd: float


@dataclass(frozen=True)
class ModelReplied(Payload):
    kind = "model"
    model: str
    purpose: str
    cost_usd: float
    tokens: dict[str, int]
    stop_reason: str
    text: str


@dataclass(frozen=True)
class ReplyLost(Payload):
    kind = "model"
    cost_usd: float


@dataclass(frozen=True)
class Called(Payload):
    kind = "call"
    tool: str
    input: dict[str, Any]
    verdict: Verdict
    reason: str
    approver: str | None
    approval: str | None
    agent: str | None
    call_id: str = ""
    rule: str = ""
    writes: bool | None = None
    subject: Sequence[str] = ()
    files: Sequence[str] = ()
    files_written: int = 0
    forge_writes: int = 0
    malformed: bool = False
    """Whether it could not have run under any guardrails."""
    resolved: Resolved = field(default_factory=dict)
    repos: Sequence[str] | None = None

    def facts(self) -> CallFacts | None:
        """What is needed to judge the call again. None for a record from before these were kept."""
        if self.writes is None:
            return None
        return CallFacts(*(getattr(self, name) for name in CallFacts._fields))


@dataclass(frozen=True)
class CallFinished(Payload):
    kind = "result"
    tool: str
    is_error: bool
    writes: bool
    foreground_command: str | None
    output: str
    call_id: str = ""


@dataclass(frozen=True)
class ApprovalRequested(Payload):
    kind = "approval"
    approval: str
    status: Literal["pending"]
    preview: str


@dataclass(frozen=True)
class ApprovalDecided(Payload):
    kind = "approval"
    approval: str
    status: str
    approver: str
    all: bool


@dataclass(frozen=True)
class Delivered(Payload):
    kind = "delivery"
    channel: str


class NotDelivered(Delivered):
    kind = "warning"


@dataclass(frozen=True)
class Paused(Payload):
    kind = "pause"
    by: str


class Unpaused(Paused):
    kind = "resume"


@dataclass(frozen=True)
class Acknowledged(Payload):
    kind = "acknowledgement"
    by: str


@dataclass(frozen=True)
class RunRequested(Payload):
    kind = "request"
    by: str
    message: str


@dataclass(frozen=True)
class RequestWithdrawn(Payload):
    kind = "request"
    by: str
