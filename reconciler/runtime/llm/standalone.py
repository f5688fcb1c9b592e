"""Calls that belong to no Gee and no home, under one spending cap."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from reconciler.runtime.clock import Clock
from reconciler.runtime.llm.budget import Account
from reconciler.runtime.llm.calls import Meter
from reconciler.runtime.llm.clients import Clients
from reconciler.runtime.llm.messages import Reply, Request
from reconciler.runtime.state.database import open_database
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.state.spend import Cap

_PAYER = Source(gee_uid="", gee_name="", activation_id="standalone", revision=0)


@dataclass(frozen=True)
class _CommandCaller:
    cap: Cap
    tell: Callable[[str], None]

    def account(self) -> Account:
        return Account(_PAYER, (self.cap,), "UTC")

    def check(self) -> None:
        """Only an interrupt stops a command."""

    def time_left(self) -> float:
        return math.inf

    def log(self, connection: Connection, payload: Payload, summary: str) -> Callable[[], None]:
        return partial(self.tell, summary)

    def exchanged(self, purpose: str, model_id: str, request: Request, reply: Reply | None) -> None:
        """Nothing is recorded."""


@contextmanager
def standalone_meter(
    environ: Mapping[str, str], max_usd: float, cap_name: str, tell: Callable[[str], None]
) -> Iterator[Meter]:
    """Its ledger is thrown away at the end. `tell` hears of each call's cost, and of each retry."""
    cap = Cap("activation", _PAYER.activation_id, cap_name, max_usd)
    with TemporaryDirectory() as scratch, closing(open_database(Path(scratch))) as database:
        yield Meter(database, Clock(), Clients(environ), _CommandCaller(cap, tell))
