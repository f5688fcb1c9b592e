"""Model calls beside a Gee's work. They pass its budgets, and their failure is never the activation's."""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from reconciler.resolve.models import side_model
from reconciler.runtime.context.models import ModelAccess
from reconciler.runtime.llm.budget import Account
from reconciler.runtime.llm.calls import Meter
from reconciler.runtime.llm.messages import MAX_OUTPUT_TOKENS, ModelError, Reply, Request, user
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.stops import Cancelled, Stop

# A call that comes before the work leaves it at least this much of every limit.
KEPT_USD, KEPT_CALLS = 0.25, 20
PRIMING = "priming"
"""The purpose of the one call that does."""


@dataclass
class SideCall:
    """One question, by default with one attempt, and with a deadline of its own."""

    models: ModelAccess
    purpose: str
    seconds: float = 90
    before_work: bool = False
    attempts: int = 1
    abandoned: threading.Event = field(default_factory=threading.Event)
    _began: float = field(default_factory=time.monotonic)

    def ask(self, instructions: str, material: str, max_tokens: int, own_model: bool = False) -> str:
        host, mask = self.models.subject.host, self.models.trail.mask
        system = f"Background step: {self.purpose}.\n\n{instructions}"
        subject = self.models.subject
        chosen = self.models.find(None if own_model else side_model(subject.fleet.settings, subject.gee.spec))
        room = max_tokens + MAX_OUTPUT_TOKENS * chosen.thinks
        request = Request([user(mask(material))], [system], max_tokens=min(room, chosen.window // 2))
        meter = Meter(host.database, host.clock, host.clients, self, self.attempts)
        try:
            reply = meter.complete(chosen, request, self.purpose)
        except Stop:
            self.models.check()
            if self.before_work:
                raise Stop("what the limits leave is kept for the work") from None
            raise
        if reply.stop_reason != "end_turn" or not reply.text.strip():
            raise ModelError(f"the model gave no whole answer ({reply.stop_reason})")
        return mask(reply.text).strip()

    def account(self) -> Account:
        account = self.models.account()
        if not self.before_work:
            return account
        caps = tuple(cap._replace(usd=cap.usd - KEPT_USD) for cap in account.caps)
        return replace(account, caps=caps, max_calls=account.max_calls and account.max_calls - KEPT_CALLS)

    def check(self) -> None:
        self.models.check()
        if self.abandoned.is_set():
            raise Cancelled("interrupted at the terminal")
        if self.time_left() <= 0:
            raise ModelError(f"no answer came in {self.seconds:.3g} s")

    def time_left(self) -> float:
        return self._began + self.seconds - time.monotonic()

    def log(self, connection: Connection, payload: Payload, summary: str) -> Callable[[], None]:
        return self.models.log(connection, payload, f"{self.purpose}, {summary}")

    def exchanged(self, purpose: str, model_id: str, request: Request, reply: Reply | None) -> None:
        self.models.exchanged(purpose, model_id, request, reply)


def tagged(**parts: str) -> str:
    """The material for a side call."""
    own = re.compile(f"<(/?(?:{'|'.join(parts)}))>", re.IGNORECASE)  # So that no text closes its own part.
    safe = {tag: own.sub(r"&lt;\1>", text) for tag, text in parts.items() if text.strip()}
    return "\n\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in safe.items())
