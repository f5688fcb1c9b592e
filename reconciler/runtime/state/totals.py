"""Spend added up for reports: from the charges, and from the daily totals of those that were dropped."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Table,
    case,
    delete,
    func,
    insert,
    literal,
    literal_column,
    select,
    type_coerce,
    update,
)

from reconciler.runtime.clock import start_of_day
from reconciler.runtime.state.activations import activations
from reconciler.runtime.state.database import shared_time
from reconciler.runtime.state.schema import among
from reconciler.runtime.state.spend import (
    COUNTS,
    SIDE_PURPOSES,
    UNKNOWN_GROUPS,
    charges,
    daily_totals,
    pool_charges,
)


class Window(NamedTuple):
    since: datetime
    until: datetime | None = None
    gee_uids: Collection[str] | None = None
    """None for every Gee."""

    def of(self, table: Table) -> Iterator[ColumnElement[bool]]:
        yield table.c.at >= self.since
        if self.until:
            yield table.c.at < self.until
        yield among(table.c.gee_uid, self.gee_uids)


class Total(NamedTuple):
    gee_uid: str
    model: str
    groups: str
    gee_name: str
    calls: int
    amount: int
    unsettled: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    side: int


_GROUPS = func.coalesce(charges.c.groups, literal(UNKNOWN_GROUPS, literal_execute=True))
_UNSETTLED = case((charges.c.state == "settled", 0), else_=charges.c.amount)
_TOKENS = [charges.c.input_tokens, charges.c.cached_tokens, charges.c.output_tokens]
_SIDE = case((charges.c.purpose.in_(SIDE_PURPOSES), charges.c.amount), else_=0)
_CHARGE_COUNTS: list[ColumnElement[Any]] = [literal(1), charges.c.amount, _UNSETTLED, *_TOKENS, _SIDE]


def totals(connection: Connection, window: Window) -> Iterator[Total]:
    """By Gee, model and groups. One of these can come twice."""
    for table, counts in (
        (charges, _CHARGE_COUNTS),
        (daily_totals, [daily_totals.c[name] for name in COUNTS]),
    ):
        keys = table.c.gee_uid, table.c.model, table.c.groups
        query = select(*keys, func.max(table.c.gee_name), *map(func.sum, counts))
        for uid, model, groups, name, *sums in connection.execute(
            query.where(*window.of(table)).group_by(*keys)
        ):
            yield Total(uid, model, UNKNOWN_GROUPS if groups is None else groups, name, *map(int, sums))


def _has_any(connection: Connection, table: Table, window: Window) -> bool:
    """Far quicker than asking about thousands of Gees."""
    return bool(connection.scalar(select(select(table.c.at).where(table.c.at >= window.since).exists())))


def amount(connection: Connection, window: Window) -> int:
    tables = (table for table in (charges, daily_totals) if _has_any(connection, table, window))
    sums = (select(func.sum(table.c.amount)).where(*window.of(table)) for table in tables)
    return sum(int(connection.scalar(query) or 0) for query in sums)


def amount_by_gee(connection: Connection, window: Window) -> Counter[str]:
    found = Counter[str]()
    for table in (charges, daily_totals):
        # Grouped by the bare column, SQLite would read every charge in order to save a sort.
        gee = table.c.gee_uid.concat(literal_column("''"))
        query = select(gee, func.sum(table.c.amount)).where(*window.of(table))
        for uid, total in connection.execute(query.group_by(gee)):
            found[uid] += int(total)
    return found


def by_activation(connection: Connection, activation_ids: Collection[str]) -> dict[str, tuple[int, int]]:
    """The number of each one's model calls, and their cost."""
    column = charges.c
    query = select(column.activation_id, func.count(), func.sum(column.amount)).group_by(column.activation_id)
    found = connection.execute(query.where(among(column.activation_id, activation_ids)))
    return {activation: (calls, int(total)) for activation, calls, total in found}


def _reserved(connection: Connection, key: ColumnElement[str], *more: ColumnElement[bool]) -> Counter[str]:
    """For the calls that living activations have in flight. Those of a dead one count as spent."""
    column = activations.c
    living = select(column.id).where(column.status == "running", column.lease_until > shared_time(connection))
    query = select(key, charges.c.amount).where(charges.c.activation_id.in_(living), *more)
    found = Counter[str]()
    for name, held in connection.execute(query.where(charges.c.state == "reserved")):
        found[name] += held
    return found


def reserved_by_gee(connection: Connection, since: datetime) -> Counter[str]:
    # An expression keeps the database from reading the whole period through its index.
    return _reserved(
        connection, charges.c.gee_uid, type_coerce(charges.c.at, Double) + 0.0 >= since.timestamp()
    )


def reserved_by_activation(connection: Connection) -> Counter[str]:
    return _reserved(connection, charges.c.activation_id)


def oldest(connection: Connection) -> datetime | None:
    times = (connection.scalar(select(func.min(table.c.at))) for table in (charges, daily_totals))
    return min(filter(None, times), default=None)


def fold(connection: Connection, charge_ids: Sequence[int], timezone: str) -> None:
    """Replace these charges with their share of the daily totals."""
    column, chosen = charges.c, charges.c.id.in_(charge_ids)
    query = select(column.at, column.gee_uid, column.model, _GROUPS, column.gee_name, *_CHARGE_COUNTS)
    added: dict[tuple[Any, ...], Counter[str]] = {}
    for at, uid, model, groups, gee_name, *values in connection.execute(query.where(chosen)):
        noon = start_of_day(at, timezone) + timedelta(hours=12)
        counts = dict(zip(COUNTS, values, strict=True))
        added.setdefault((noon, uid, model, groups, gee_name), Counter()).update(counts)
    for (*key, gee_name), sums in added.items():
        row = dict(zip(("at", "gee_uid", "model", "groups"), key, strict=True))
        more = {name: daily_totals.c[name] + sums[name] for name in COUNTS}
        if not connection.execute(update(daily_totals).filter_by(**row).values(more)).rowcount:
            connection.execute(insert(daily_totals).values(gee_name=gee_name, **row, **sums))
    connection.execute(delete(pool_charges).where(pool_charges.c.charge_id.in_(charge_ids)))
    connection.execute(delete(charges).where(chosen))
