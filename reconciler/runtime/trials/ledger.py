"""Paying for trials. Each call passes the meter twice: in its scratch home, and in the ledger that all share.

The first holds it to the Gee's own limits. The second holds it to `--max-cost` and, in a home, to its pools.
"""

import math
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from reconciler.diagnostics import DatabaseUnavailable
from reconciler.home.applied import AppliedFleet
from reconciler.resolve.effective import FLEET_POOL, POOL_FIELDS, EffectiveGee
from reconciler.resolve.models import Endpoint, endpoint_of, model_id
from reconciler.resolve.scopes import scope_keys
from reconciler.resources.kinds import Key
from reconciler.resources.specs import FleetSpec
from reconciler.runtime.clock import Clock
from reconciler.runtime.limits import pool_cap
from reconciler.runtime.llm.budget import Account
from reconciler.runtime.llm.calls import Meter
from reconciler.runtime.llm.clients import ModelClients
from reconciler.runtime.llm.messages import Client, ModelError, Reply, Request
from reconciler.runtime.llm.prices import Model, find_model
from reconciler.runtime.state import spend, test_reports
from reconciler.runtime.state.database import Database
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.payloads import ModelReplied, Payload, ReplyLost
from reconciler.runtime.state.spend import MICRO, TESTS_OF, Cap, spell_groups
from reconciler.runtime.stops import OutOfBudget

PURPOSE = "test"
_LEASE_SECONDS = 30


class Ledger:
    def __init__(
        self,
        database: Database,
        clients: ModelClients,
        max_usd: float,
        applied: Callable[[], AppliedFleet | None] = lambda: None,
    ) -> None:
        """`database` is the home's or, with nothing `applied`, one that is thrown away."""
        self.database, self.clients, self.applied = database, clients, applied
        self.report_id = secrets.token_hex(6)
        self.max_cost = Cap("activation", self.report_id, "--max-cost", max_usd)
        self.is_spent = False
        """Whether `--max-cost` has refused a call."""

    @contextmanager
    def opened(self, author: str) -> Iterator[None]:
        """Within it, a Gee whose pool the trials have reserved waits for them, and is not stopped."""
        with self.database.write() as connection:
            test_reports.begin(connection, self.report_id, Clock().now(), author, _LEASE_SECONDS)
        over = threading.Event()

        def keep_lease() -> None:
            while not over.wait(_LEASE_SECONDS / 3):
                self._renew(_LEASE_SECONDS)

        keeper = threading.Thread(target=keep_lease, daemon=True)
        keeper.start()
        try:
            yield
        finally:
            over.set()
            keeper.join()
            self._renew(0)

    def _renew(self, seconds: float) -> None:
        with suppress(DatabaseUnavailable), self.database.write() as connection:
            test_reports.renew(connection, self.report_id, seconds)

    def spent_usd(self) -> float:
        with self.database.read() as connection:
            return spend.of_activation(connection, self.report_id)[1] / MICRO

    def account(self, gee: EffectiveGee, applied_name: str) -> Account:
        """Pools are as applied, since the manifests under test could raise them."""
        applied = self.applied()
        if applied is None:
            source = Source(TESTS_OF, gee.name, self.report_id, 0)
            return Account(source, (self.max_cost,), "UTC", waits_for_room=True)
        own = applied.gees.get(applied_name)
        scopes = scope_keys(own.spec if own else gee)
        groups = [key for key in scopes if key.kind in ("Team", "Endeavor") and applied.stored.has(key)]
        return Account(
            Source(TESTS_OF + (own.uid if own else gee.name), gee.name, self.report_id, applied.revision),
            (self.max_cost, *_pool_caps(applied, groups)),
            applied.settings.timezone,
            groups=spell_groups({applied.stored.row(key).uid: key for key in groups}),
            waits_for_room=True,
        )


def _pool_caps(applied: AppliedFleet, groups: list[Key]) -> Iterator[Cap]:
    declared = {str(key): applied.stored.spec(key) for key in groups if key in applied.stored.resources}
    for label, spec in ({FLEET_POOL: applied.settings} | declared).items():
        for kind, field in POOL_FIELDS.items():
            if (usd := getattr(spec, field)) is not None:
                yield pool_cap(applied.pool(label, usd, monthly=kind == "monthly_pools"))


class Payer:
    """The model clients of one trial."""

    def __init__(
        self,
        ledger: Ledger,
        settings: FleetSpec,
        gee: EffectiveGee,
        applied_name: str,
        environ: Mapping[str, str],
    ) -> None:
        self.ledger, self._settings, self._environ = ledger, settings, environ
        self._gee, self._applied_name = gee, applied_name
        self.costs: list[float] = []

    def check(self, endpoint: Endpoint) -> None:
        self.ledger.clients.check(endpoint)

    def of(self, endpoint: Endpoint) -> Client:
        return _PaidClient(self, endpoint, self.ledger.clients.of(endpoint))

    def account(self) -> Account:
        return self.ledger.account(self._gee, self._applied_name)

    def model(self, endpoint: Endpoint, sent_as: str) -> Model:
        """Any of its names will do, since the highest of their prices holds. The request has the effort."""
        settings = self._settings
        names = (
            name
            for name in settings.models
            if (endpoint_of(settings, name), model_id(settings, name)) == (endpoint, sent_as)
        )
        found = find_model(settings, next(names, sent_as), bool(self._gee.policies), self._environ)
        return replace(found, id=sent_as, endpoint=endpoint, effort=None)


@dataclass(frozen=True)
class _PaidClient:
    payer: Payer
    endpoint: Endpoint
    real: Client

    def try_key(self) -> bool:
        return self.real.try_key()

    def check_model(self, model: Model) -> None:
        self.real.check_model(model)

    def stream(
        self, model_id: str, request: Request, check: Callable[[], None], on_text: Callable[[str], None]
    ) -> Reply:
        """One attempt, since the trial's own meter tries again."""
        ledger = self.payer.ledger
        meter = Meter(ledger.database, Clock(), ledger.clients, _Call(self.payer, check), attempts=1)
        try:
            model = self.payer.model(self.endpoint, model_id)
            return meter.complete(model, request, PURPOSE, lambda line: on_text(f"{line}\n"))
        except OutOfBudget as refusal:
            if refusal.cap == ledger.max_cost:
                ledger.is_spent = True
                raise ModelError(str(refusal), "raise --max-cost, or run fewer Tests") from None
            raise ModelError(str(refusal), "wait until the pool has room; `gee usage` shows it") from None


class _Call:
    """What the shared ledger's meter asks of its caller. The trial's own meter keeps the trail."""

    def __init__(self, payer: Payer, check: Callable[[], None]) -> None:
        self._payer, self._check = payer, check

    def account(self) -> Account:
        return self._payer.account()

    def check(self) -> None:
        self._check()

    def time_left(self) -> float:
        return math.inf

    def log(self, connection: Connection, payload: Payload, summary: str) -> Callable[[], None]:
        cost = payload.cost_usd if isinstance(payload, ModelReplied | ReplyLost) else 0
        return lambda: self._payer.costs.append(cost)

    def exchanged(self, purpose: str, model_id: str, request: Request, reply: Reply | None) -> None:
        """It is in the trial's recording."""
