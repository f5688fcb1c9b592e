"""The ledger of model calls. Amounts are whole millionths of a dollar, so sums are exact."""

from collections.abc import Sequence
from dataclasses import dataclass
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
    bindparam,
    case,
    func,
    insert,
    select,
    update,
)

from reconciler.runtime.state.activations import activations
from reconciler.runtime.state.database import shared_time
from reconciler.runtime.state.schema import Moment, Serial, metadata
from reconciler.text import dollars

MICRO = 1_000_000

charges = Table(
    "charges",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("at", Moment, nullable=False, index=True),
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
    Index("charges_by_gee", "gee_uid", "at"),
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


class Cap(NamedTuple):
    scope: Literal["activation", "gee", "pool"]
    key: str
    label: str
    usd: float
    members: frozenset[str] = frozenset()
    """Of a team's or an endeavor's pool: what these Gees spent today counts, even before they were in it."""

    @property
    def micros(self) -> int:
        return int(Decimal(str(self.usd)) * MICRO)

    @property
    def statement(self) -> str:
        """The cap in words."""
        name = f"the daily pool of {self.label}" if self.scope == "pool" else self.label
        return f"{name} is {dollars(self.usd)},"


class Tokens(NamedTuple):
    """`input` is all of the input, of which `cached` was read from the cache and `written` was put in it."""

    input: int = 0
    output: int = 0
    cached: int = 0
    written: int = 0


@dataclass(frozen=True)
class Total:
    gee_uid: str
    gee_name: str
    model: str
    calls: int
    amount: int
    unsettled: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int


def _sum(cap: Cap, day: datetime) -> Select[Any]:
    total = select(func.coalesce(func.sum(charges.c.amount), 0))
    if cap.scope == "activation":
        return total.where(charges.c.activation_id == cap.key)
    if cap.scope == "gee":
        return total.where(charges.c.gee_uid == cap.key, charges.c.at >= day)
    pooled = select(pool_charges.c.charge_id).where(
        pool_charges.c.pool_uid == cap.key, pool_charges.c.at >= day
    )
    # Written into the statement, since a pool can have more Gees than a statement can have parameters.
    members = bindparam("members", sorted(cap.members), literal_execute=True, type_=Text)
    return total.where(charges.c.at >= day, charges.c.id.in_(pooled) | charges.c.gee_uid.in_(members))


def lately_in(connection: Connection, geo: str) -> bool:
    """Whether any of the last calls was computed there."""
    latest = select(charges.c.geo).order_by(charges.c.id.desc()).limit(200).subquery()
    return connection.scalar(select(latest.c.geo).where(latest.c.geo == geo).limit(1)) is not None


def spent(connection: Connection, cap: Cap, day: datetime) -> int:
    """What counts against a cap, reservations included. `day` is when the budget day began."""
    return int(connection.execute(_sum(cap, day)).scalar_one())


def in_flight(connection: Connection, cap: Cap, day: datetime) -> int:
    """The part of `spent` that living activations have reserved, and will soon settle."""
    living = select(activations.c.id).where(
        activations.c.status == "running", activations.c.lease_until > shared_time(connection)
    )
    query = _sum(cap, day).where(charges.c.state == "reserved", charges.c.activation_id.in_(living))
    return int(connection.execute(query).scalar_one())


def of_activation(connection: Connection, activation_id: str) -> tuple[int, int]:
    """The number of model calls that it has attempted, and their cost."""
    query = select(func.count(), func.sum(charges.c.amount)).where(charges.c.activation_id == activation_id)
    calls, amount = connection.execute(query).one()
    return calls, int(amount or 0)


def reserve(connection: Connection, caps: Sequence[Cap], amount: int, at: datetime, **charge: str) -> int:
    added = insert(charges).values(amount=amount, at=at, **charge).returning(charges.c.id)
    charge_id: int = connection.execute(added).scalar_one()
    for pool in {cap.key for cap in caps if cap.scope == "pool"}:
        connection.execute(insert(pool_charges).values(pool_uid=pool, charge_id=charge_id, at=at))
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


def totals(connection: Connection, since: datetime) -> list[Total]:
    """By Gee and model."""
    column = charges.c
    unsettled = case((column.state == "settled", 0), else_=column.amount)
    summed = (column.amount, unsettled, column.input_tokens, column.cached_tokens, column.output_tokens)
    query = (
        select(column.gee_uid, func.max(column.gee_name), column.model, func.count(), *map(func.sum, summed))
        .where(column.at >= since)
        .group_by(column.gee_uid, column.model)
    )
    return [Total(uid, name, model, *map(int, sums)) for uid, name, model, *sums in connection.execute(query)]
