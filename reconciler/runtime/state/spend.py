"""The ledger of model calls. Amounts are whole millionths of a dollar, so sums are exact."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Index,
    Select,
    Table,
    Text,
    bindparam,
    func,
    insert,
    select,
    update,
)

from reconciler.resolve.effective import FLEET_POOL
from reconciler.resources.kinds import Key
from reconciler.runtime.clock import next_day, next_month, start_of_day, start_of_month
from reconciler.runtime.state.activations import activations
from reconciler.runtime.state.database import shared_time
from reconciler.runtime.state.schema import Moment, Serial, among, metadata
from reconciler.runtime.state.statements import Among, run, run_among
from reconciler.runtime.state.test_reports import test_reports
from reconciler.text import dollars

MICRO = 1_000_000

charges = Table(
    "charges",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("activation_id", Text, nullable=False, index=True),
    Column("gee_uid", Text, nullable=False),
    Column("gee_name", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("model", Text, nullable=False),
    # reserved: in flight, or its process died. lost: the reply broke off. Both count at their worst case.
    Column("state", Text, nullable=False, default="reserved"),
    Column("amount", BigInteger, nullable=False),
    Column("input_tokens", BigInteger, nullable=False, default=0),
    Column("cached_tokens", BigInteger, nullable=False, default=0),
    Column("output_tokens", BigInteger, nullable=False, default=0),
    Column("geo", Text),
    # The Gee's teams and endeavors at the time, from `spell_groups`. Older charges have none.
    Column("groups", Text),
    # What had to be left under each cap for the call to start. Older charges have none.
    Column("least", BigInteger),
    # Sums over a month are read from these two alone.
    Index("charges_by_gee", "gee_uid", "at", "amount"),
    Index("charges_by_time", "at", "gee_uid", "amount"),
)

# A charge stays with the pools that the Gee was in when it spent, whatever teams it joins or leaves.
pool_charges = Table(
    "pool_charges",
    metadata,
    Column("pool_uid", Text, primary_key=True),
    Column("charge_id", BigInteger, primary_key=True, index=True),
    Column("at", Moment, nullable=False),
    Index("pool_charges_by_time", "pool_uid", "at"),
)

COUNTS = ("calls", "amount", "unsettled", "input_tokens", "cached_tokens", "output_tokens", "side")
SIDE_PURPOSES = ("priming", "reflection", "distillation", "integration")
"""Of the calls that keep a Gee's identity. `side` is their part of the amount."""
# What is left of charges that retention has dropped. A day's total stands at its noon, so that it keeps
# its date if the Fleet's time zone moves.
daily_totals = Table(
    "daily_totals",
    metadata,
    Column("at", Moment, primary_key=True),
    Column("gee_uid", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("groups", Text, primary_key=True),
    Column("gee_name", Text, nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in COUNTS if name != "side"),
    Column("side", BigInteger, nullable=False, server_default="0"),
)
UNKNOWN_GROUPS = "?"
TESTS_OF = "tests of "
"""Before a Gee's uid, in the charges for testing it. They count in its pools, and not against its own cap."""


def spell_groups(groups: Mapping[str, Key]) -> str:
    return " ".join(f"{uid}={key}" for uid, key in groups.items())


def read_groups(spelt: str) -> dict[str, Key]:
    return {uid: Key.parse(key) for uid, _, key in (pair.partition("=") for pair in spelt.split())}


class Cap(NamedTuple):
    scope: Literal["activation", "gee", "pool"]
    key: str
    label: str
    usd: float
    members: frozenset[str] = frozenset()
    """Of a team's or an endeavor's pool: what these Gees spent counts, even before they were in it."""
    monthly: bool = False

    @property
    def name(self) -> str:
        """It tells a pool's two caps apart."""
        return f"{self.label}, monthly" if self.monthly else self.label

    def period_start(self, moment: datetime, timezone: str) -> datetime:
        return (start_of_month if self.monthly else start_of_day)(moment, timezone)

    def period_end(self, moment: datetime, timezone: str) -> datetime:
        return (next_month if self.monthly else next_day)(self.period_start(moment, timezone), timezone)

    @property
    def micros(self) -> int:
        return int(Decimal(str(self.usd)) * MICRO)

    @property
    def statement(self) -> str:
        """The cap in words."""
        period = "monthly" if self.monthly else "daily"
        name = f"the {period} pool of {self.label}" if self.scope == "pool" else self.label
        return f"{name} is {dollars(self.usd, exact=True)},"


class Tokens(NamedTuple):
    """`input` is all of the input, of which `cached` was read from the cache and `written` was put in it."""

    input: int = 0
    output: int = 0
    cached: int = 0
    written: int = 0


_TOTAL, _SINCE = select(func.sum(charges.c.amount)), bindparam("since", type_=Moment)


def _sums(cap: Cap) -> tuple[Callable[[Among], Select[Any]], ...]:
    """In parts that do not overlap, each of which an index serves."""
    if cap.scope == "activation":
        return (lambda _: _TOTAL.where(charges.c.activation_id == bindparam("key")),)
    if cap.scope == "gee":
        return (lambda _: _TOTAL.where(charges.c.gee_uid == bindparam("key"), charges.c.at >= _SINCE),)
    if cap.key == FLEET_POOL:
        return (lambda _: _TOTAL.where(charges.c.at >= _SINCE),)
    return lambda among: _TOTAL.where(among(charges.c.gee_uid), charges.c.at >= _SINCE), _of_former_members


def _of_former_members(among: Among) -> Select[Any]:
    pooled = _TOTAL.join_from(pool_charges, charges, pool_charges.c.charge_id == charges.c.id)
    in_pool = pool_charges.c.pool_uid == bindparam("key"), pool_charges.c.at >= _SINCE
    return pooled.where(*in_pool, ~among(charges.c.gee_uid))


def _dropped_sum(cap: Cap, since: datetime) -> Select[Any]:
    """A month can be longer than its charges are kept."""
    column = daily_totals.c
    total = select(func.sum(column.amount)).where(column.at >= since)
    if cap.key == FLEET_POOL:
        return total
    return total.where(among(column.gee_uid, cap.members) | column.groups.contains(f"{cap.key}="))


def lately_in(connection: Connection, geo: str) -> bool:
    """Whether any of the last calls was computed there."""

    def query() -> Select[Any]:
        latest = select(charges.c.geo).order_by(charges.c.id.desc()).limit(200).subquery()
        return select(latest.c.geo).where(latest.c.geo == bindparam("geo")).limit(1)

    return run(connection, query, {"geo": geo}).scalar() is not None


def spent(connection: Connection, cap: Cap, since: datetime) -> int:
    """What counts against a cap, reservations included. `since` is when its day or month began."""
    sums = [
        run_among(connection, query, cap.members, key=cap.key, since=since).scalar() for query in _sums(cap)
    ]
    sums += [connection.scalar(_dropped_sum(cap, since))] if cap.monthly else []
    return sum(int(amount or 0) for amount in sums)


def in_flight(connection: Connection, cap: Cap, since: datetime) -> int:
    """The part of `spent` that living activations and tests have reserved, and will soon settle."""
    now = shared_time(connection)
    running = select(activations.c.id).where(
        activations.c.status == "running", activations.c.lease_until > now
    )
    living = running.union_all(select(test_reports.c.id).where(test_reports.c.lease_until > now))
    reserved = charges.c.state == "reserved", charges.c.activation_id.in_(living)
    sums = (query(partial(among, values=cap.members)).where(*reserved) for query in _sums(cap))
    return sum(int(connection.scalar(query, {"key": cap.key, "since": since}) or 0) for query in sums)


def of_activation(connection: Connection, activation_id: str) -> tuple[int, int]:
    """The number of model calls that it has attempted, and their cost."""
    amount, calls = run_among(
        connection,
        lambda among: _TOTAL.add_columns(func.count()).where(among(charges.c.activation_id)),
        [activation_id],
    ).one()
    return calls, int(amount or 0)


def reserve(connection: Connection, caps: Sequence[Cap], amount: int, at: datetime, **charge: Any) -> int:
    row = {"amount": amount, "at": at, **charge}
    charge_id: int = run(connection, lambda: insert(charges).returning(charges.c.id), row).scalar_one()
    # A group that has no pool today may be given one later in the month.
    pools = {*(cap.key for cap in caps if cap.scope == "pool"), *read_groups(charge.get("groups", ""))}
    if rows := [{"pool_uid": pool, "charge_id": charge_id, "at": at} for pool in pools]:
        run(connection, lambda: insert(pool_charges), rows)
    return charge_id


def settle(connection: Connection, charge_id: int, amount: int, tokens: Tokens, geo: str = "") -> None:
    counts = {"input_tokens": tokens.input, "cached_tokens": tokens.cached, "output_tokens": tokens.output}
    values = {"charge": charge_id, "state": "settled", "amount": amount, "geo": geo or None, **counts}
    run(connection, lambda: update(charges).where(charges.c.id == bindparam("charge")), values)


def forfeit(connection: Connection, charge_id: int) -> None:
    connection.execute(update(charges).where(charges.c.id == charge_id).values(state="lost"))
