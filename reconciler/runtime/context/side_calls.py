"""Model calls beside a Gee's work. They pass its budgets, and their failure is never the activation's."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resources.gee import SMALL_MODEL
from reconciler.runtime.context.run import Run
from reconciler.runtime.host import Host
from reconciler.runtime.limits import account_of
from reconciler.runtime.llm.budget import Account
from reconciler.runtime.llm.calls import Meter
from reconciler.runtime.llm.messages import ModelError, Request, text_block, user
from reconciler.runtime.llm.prices import find_model, model_name
from reconciler.runtime.state import events
from reconciler.runtime.state.events import Source
from reconciler.runtime.stops import Cancelled, Stop
from reconciler.secrets import Masker

# A call that comes before the work leaves it at least this much of every limit.
KEPT_USD, KEPT_CALLS = 0.25, 20


@dataclass
class Errand:
    """Stands in for an activation when a command asks for a side call, and has the limits of one."""

    host: Host
    fleet: AppliedFleet
    gee: AppliedGee
    mask: Masker
    id: str = field(default_factory=lambda: secrets.token_hex(6))

    @property
    def source(self) -> Source:
        return Source(self.gee.uid, self.gee.name, self.id, self.fleet.revision)

    def account(self) -> Account:
        return account_of(self.fleet, self.gee, self.source)

    def check(self) -> None:
        """Nothing but the call's own deadline ends it."""

    def record(self, kind: str, summary: str, /, **detail: object) -> None:
        with self.host.database.write() as connection:
            told = {key: self.mask(one) if isinstance(one, str) else one for key, one in detail.items()}
            events.record(connection, self.source, self.host.clock.now(), kind, self.mask(summary), told)


Occasion = Run | Errand


@dataclass
class SideCall:
    """One attempt at one question, with a deadline of its own."""

    occasion: Occasion
    purpose: str
    seconds: float = 90
    before_work: bool = False
    abandoned: threading.Event = field(default_factory=threading.Event)
    _began: float = field(default_factory=time.monotonic)

    def ask(self, instructions: str, material: str, max_tokens: int, model: str | None = SMALL_MODEL) -> str:
        occasion, host = self.occasion, self.occasion.host
        system = text_block(f"Background step: {self.purpose}.\n\n{instructions}")
        request = Request([user(occasion.mask(material))], [system], max_tokens=max_tokens)
        chosen = find_model(occasion.fleet.settings, model_name(occasion.gee.spec, model))
        meter = Meter(host.database, host.clock, host.model_client(), self, attempts=1)
        try:
            reply = meter.complete(chosen, request, self.purpose)
        except Stop:
            self.occasion.check()
            if self.before_work:
                raise Stop("what the limits leave is kept for the work") from None
            raise
        if reply.stop_reason != "end_turn" or not reply.text.strip():
            raise ModelError(f"the model gave no whole answer ({reply.stop_reason})")
        return occasion.mask(reply.text).strip()

    def account(self) -> Account:
        account = self.occasion.account()
        if not self.before_work:
            return account
        caps = tuple(cap._replace(usd=cap.usd - KEPT_USD) for cap in account.caps)
        return replace(account, caps=caps, max_calls=account.max_calls and account.max_calls - KEPT_CALLS)

    def check(self) -> None:
        self.occasion.check()
        if self.abandoned.is_set():
            raise Cancelled("interrupted at the terminal")
        if self.time_left() <= 0:
            raise ModelError(f"no answer came in {self.seconds:.3g} s")

    def time_left(self) -> float:
        return self._began + self.seconds - time.monotonic()

    def record(self, kind: str, summary: str, /, **detail: object) -> None:
        self.occasion.record(kind, f"{self.purpose}, {summary}", **detail)


def tagged(**parts: str) -> str:
    """The material for a side call."""
    return "\n\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in parts.items() if text.strip())


@contextmanager
def optional(run: Run, what: str) -> Iterator[None]:
    """Log what goes wrong, and go on. Whatever must end the activation is met again at its next step."""
    try:
        yield
    except Stop as stop:
        run.record("skipped", f"{what}: {stop}")
    except Exception as error:
        why = error.message if isinstance(error, GeeError) else f"{type(error).__name__}: {error}"
        run.record("warning", f"{what} failed: {why}")
