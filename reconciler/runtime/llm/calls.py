"""A paid call: reserve, stream, settle, and try again while it is worth it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from sqlalchemy import Connection

from reconciler.backoff import Backoff
from reconciler.runtime.clock import Clock
from reconciler.runtime.llm.budget import Account, Reservation, reserve
from reconciler.runtime.llm.clients import ModelClients
from reconciler.runtime.llm.messages import ModelError, Reply, Request, Transient
from reconciler.runtime.llm.prices import Model
from reconciler.runtime.state import outcomes, spend
from reconciler.runtime.state.database import Database
from reconciler.runtime.state.outages import retried
from reconciler.runtime.state.payloads import ModelReplied, Payload, ReplyLost, Retried
from reconciler.runtime.state.spend import MICRO, Tokens
from reconciler.text import dollars

_BACKOFF = Backoff(first=0.5, longest=60, jitter=0.25)
MAX_ATTEMPTS = 10
RETRY_SECONDS = 300
# A reply that breaks off counts at its worst case, so trying again and again would use up the budget.
MAX_FORFEITS = 3
_POLL_SECONDS = 0.2


class Caller(Protocol):
    """Whoever makes the call: a running activation, or a command."""

    def account(self) -> Account: ...

    def check(self) -> None:
        """Raise to give up."""

    def time_left(self) -> float: ...

    def log(self, connection: Connection, payload: Payload, summary: str) -> Callable[[], None]:
        """Within a transaction. Call what it returns once that is over, to show the entry."""

    def exchanged(self, purpose: str, model_id: str, request: Request, reply: Reply | None) -> None:
        """Told of each attempt, before its entry is logged."""


@dataclass(frozen=True)
class Meter:
    database: Database
    clock: Clock
    clients: ModelClients
    caller: Caller
    attempts: int = MAX_ATTEMPTS

    def complete(
        self, model: Model, request: Request, purpose: str, on_line: Callable[[str], None] = lambda _: None
    ) -> Reply:
        waited, forfeits = 0.0, 0
        for attempt in range(1, self.attempts):
            try:
                return self._attempt(model, request, purpose, on_line)
            except Transient as failure:
                pause = _BACKOFF.after(attempt) if failure.retry_after is None else failure.retry_after
                forfeits += failure.billed is None
                if forfeits == MAX_FORFEITS or pause > min(RETRY_SECONDS - waited, self.caller.time_left()):
                    raise
                self._record(Retried(), f"{failure.message}; trying again in {pause:.1f} s")
                self._wait(pause)
                waited += pause
        return self._attempt(model, request, purpose, on_line)

    def _attempt(self, model: Model, request: Request, purpose: str, on_line: Callable[[str], None]) -> Reply:
        client = self.clients.of(model.endpoint)
        held = self._reserve(model, request, purpose)
        request = replace(request, max_tokens=held.max_tokens, effort=request.effort or model.effort)
        if model.routed:
            request = replace(request, max_price=model.max_price(request.input_ceiling()))
        unfinished = ""

        def on_text(piece: str) -> None:
            # A secret can arrive split between two pieces, so only whole lines are passed on.
            nonlocal unfinished
            *lines, unfinished = (unfinished + piece).split("\n")
            for line in lines:
                on_line(line)

        def check() -> None:
            try:
                self.caller.check()
            except ModelError as given_up:  # The API goes on working, and billing, when we stop listening.
                given_up.billed = None
                raise

        try:
            reply = client.stream(model.id, request, check, on_text)
        except BaseException as failure:
            self.caller.exchanged(purpose, model.id, request, None)
            self._write_off(held, model, failure.billed if isinstance(failure, ModelError) else None)
            raise
        if unfinished:
            on_line(unfinished)
        self.caller.exchanged(purpose, model.id, request, reply)
        self._settle(held, model, reply, purpose)
        return reply

    @retried
    def _record(self, payload: Payload, summary: str) -> None:
        with self.database.write() as connection:
            show = self.caller.log(connection, payload, summary)
        show()

    @retried
    def _reserve(self, model: Model, request: Request, purpose: str) -> Reservation:
        while True:
            self.caller.check()
            account = self.caller.account()
            with self.database.write() as connection:
                held = reserve(connection, account, model, request, purpose, self.clock.now())
            if held:
                return held
            self._wait(_POLL_SECONDS)

    @retried
    def _write_off(self, held: Reservation, model: Model, billed: Tokens | None) -> None:
        amount = held.amount if billed is None else model.cost(billed, held.geo)
        with self.database.write() as connection:
            if billed is None:
                spend.forfeit(connection, held.charge_id)
            else:
                spend.settle(connection, held.charge_id, amount, billed)
                outcomes.follow_charge(connection, held.charge_id, self.clock.now())
        if amount or billed is None:
            self._record(ReplyLost(amount / MICRO), f"no whole reply; counted as {dollars(amount / MICRO)}")

    @retried
    def _settle(self, held: Reservation, model: Model, reply: Reply, purpose: str) -> None:
        tokens, said = reply.tokens, "\n".join(filter(None, (reply.notes, reply.text)))
        amount = max(model.cost(tokens, reply.geo), reply.charged) if reply.measured else held.amount
        used = f"{tokens.input:,} in, {tokens.output:,} out" if reply.measured else "no usage reported"
        replied = ModelReplied(model.id, purpose, amount / MICRO, tokens._asdict(), reply.stop_reason, said)
        with self.database.write() as connection:
            if reply.measured:
                spend.settle(connection, held.charge_id, amount, tokens, reply.geo)
                outcomes.follow_charge(connection, held.charge_id, self.clock.now())
            else:
                spend.forfeit(connection, held.charge_id)
            show = self.caller.log(connection, replied, f"{model.id}: {used}, {dollars(amount / MICRO)}")
        show()

    def _wait(self, seconds: float) -> None:
        while seconds > 0:
            self.caller.check()
            self.clock.sleep(min(seconds, _POLL_SECONDS))
            seconds -= _POLL_SECONDS
