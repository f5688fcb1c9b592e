"""The ledger of model calls. Amounts are whole millionths of a dollar, so sums are exact."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Index,
    Select,
    Table,
    Text,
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

COUNTS = ("calls", "amount", "unsettled", "input_tokens", "cached_tokens", "output_tokens")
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
    *(Column(name, BigInteger, nullable=False) for name in COUNTS),
)
UNKNOWN_GROUPS = "?"


def spell_groups(groups: Mapping[str, Key]) -> str:
    return " ".join(f"{uid}={key}" for uid, key in groups.items())


def read_groups(spelt: str) -> dict[str, Key]:
    return {uid: Key.parse(key) for uid, _, key in (one.partition("=") for one in spelt.split())}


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
        return f"{name} is {dollars(self.usd)},"


class Tokens(NamedTuple):
    """`input` is all of the input, of which `cached` was read from the cache and `written` was put in it."""

    input: int = 0
    output: int = 0
    cached: int = 0
    written: int = 0


def _sums(cap: Cap, since: datetime) -> Iterator[Select[Any]]:
    """In parts that do not overlap, each of which an index serves."""
    column, total = charges.c, select(func.sum(charges.c.amount))
    if cap.scope == "activation":
        yield total.where(column.activation_id == cap.key)
    elif cap.scope == "gee":
        yield total.where(column.gee_uid == cap.key, column.at >= since)
    elif cap.key == FLEET_POOL:
        yield total.where(column.at >= since)
    else:
        yield total.where(among(column.gee_uid, cap.members), column.at >= since)
        pooled = total.join_from(pool_charges, charges, pool_charges.c.charge_id == column.id)
        in_pool = pool_charges.c.pool_uid == cap.key, pool_charges.c.at >= since
        yield pooled.where(*in_pool, ~among(column.gee_uid, cap.members))


def _dropped_sum(cap: Cap, since: datetime) -> Select[Any]:
    """A month can be longer than its charges are kept."""
    column = daily_totals.c
    total = select(func.sum(column.amount)).where(column.at >= since)
    if cap.key == FLEET_POOL:
        return total
    return total.where(among(column.gee_uid, cap.members) | column.groups.contains(f"{cap.key}="))


def lately_in(connection: Connection, geo: str) -> bool:
    """Whether any of the last calls was computed there."""
    latest = select(charges.c.geo).order_by(charges.c.id.desc()).limit(200).subquery()
    return connection.scalar(select(latest.c.geo).where(latest.c.geo == geo).limit(1)) is not None


def spent(connection: Connection, cap: Cap, since: datetime) -> int:
    """What counts against a cap, reservations included. `since` is when its day or month began."""
    sums = [*_sums(cap, since), *([_dropped_sum(cap, since)] if cap.monthly else [])]
    return sum(int(connection.scalar(one) or 0) for one in sums)


def in_flight(connection: Connection, cap: Cap, since: datetime) -> int:
    """The part of `spent` that living activations have reserved, and will soon settle."""
    living = select(activations.c.id).where(
        activations.c.status == "running", activations.c.lease_until > shared_time(connection)
    )
    reserved = charges.c.state == "reserved", charges.c.activation_id.in_(living)
    return sum(int(connection.scalar(one.where(*reserved)) or 0) for one in _sums(cap, since))


def of_activation(connection: Connection, activation_id: str) -> tuple[int, int]:
    """The number of model calls that it has attempted, and their cost."""
    query = select(func.count(), func.sum(charges.c.amount)).where(charges.c.activation_id == activation_id)
    calls, amount = connection.execute(query).one()
    return calls, int(amount or 0)


def reserve(connection: Connection, caps: Sequence[Cap], amount: int, at: datetime, **charge: Any) -> int:
    added = insert(charges).values(amount=amount, at=at, **charge).returning(charges.c.id)
    charge_id: int = connection.execute(added).scalar_one()
    # A group that has no pool today may be given one later in the month.
    pools = {*(cap.key for cap in caps if cap.scope == "pool"), *read_groups(charge.get("groups", ""))}
    if rows := [{"pool_uid": pool, "charge_id": charge_id, "at": at} for pool in pools]:
        connection.execute(insert(pool_charges), rows)
    return charge_id


def settle(connection: Connection, charge_id: int, amount: int, tokens: Tokens, geo: str = "") -> None:
    counts = {"input_tokens": tokens.input, "cached_tokens": tokens.cached, "output_tokens": tokens.output}
    connection.execute(
        update(charges)
        .where(charges.c.id == charge_id)
        .values(state="settled", amount=amount, geo=geo or None, **counts)
    )


def forfeit(connection: Connection, charge_id: int) -> None:
    connection.execute(update(charges).where(charges.c.id == charge_id).values(state="lost"))
