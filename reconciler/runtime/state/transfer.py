"""Copying the whole state from one database to another, of either kind. It knows tables by the metadata."""

from collections import Counter
from datetime import datetime, timedelta

from sqlalchemy import Connection, Table, delete, func, insert, select

from reconciler.runtime.state import changes
from reconciler.runtime.state.database import record_tables
from reconciler.runtime.state.spend import charges, daily_totals, pool_charges

_BATCH = 1000
_HALF_DAY = timedelta(hours=12)


def copy_records(source: Connection, target: Connection) -> int:
    """Replace what the target holds. Both must be in the current format. Returns the number of rows."""
    tables, rows = record_tables(), 0
    for table in reversed(tables):
        target.execute(delete(table))
    for table in tables:
        for batch in source.execute(select(table).execution_options(yield_per=_BATCH)).partitions():
            target.execute(insert(table), [row._asdict() for row in batch])
            rows += len(batch)
        _skip_used_ids(target, table)
    changes.note(target)
    return rows


def copy_later_spend(source: Connection, target: Connection, since: datetime) -> None:
    """Money that was spent after a backup was taken stays spent, and must count against the caps."""
    since = min([since, *_copy_daily_totals(source, target)[-1:]])
    # Not by id: ids start again when the database is lost.
    marks = charges.c.activation_id, charges.c.at, charges.c.purpose
    known = Counter(map(tuple, target.execute(select(*marks).where(charges.c.at >= since))))
    for row in source.execute(select(charges).where(charges.c.at >= since).order_by(charges.c.id)).all():
        if known[mark := (row.activation_id, row.at, row.purpose)]:
            known[mark] -= 1
            continue
        values = {name: value for name, value in row._asdict().items() if name != "id"}
        new_id = target.scalar(insert(charges).values(values).returning(charges.c.id))
        for pooled in source.execute(select(pool_charges).where(pool_charges.c.charge_id == row.id)).all():
            target.execute(insert(pool_charges).values(pooled._asdict() | {"charge_id": new_id}))


def _copy_daily_totals(source: Connection, target: Connection) -> list[datetime]:
    """They take the place of the target's charges on their days. Returns the start of each such day."""
    noons = source.scalars(select(daily_totals.c.at).distinct().order_by(daily_totals.c.at)).all()
    for noon in noons:
        for table in (pool_charges, charges, daily_totals):
            target.execute(delete(table).where(table.c.at >= noon - _HALF_DAY, table.c.at < noon + _HALF_DAY))
    for batch in source.execute(select(daily_totals).execution_options(yield_per=_BATCH)).partitions():
        target.execute(insert(daily_totals), [row._asdict() for row in batch])
    return [noon - _HALF_DAY for noon in noons]


def _skip_used_ids(connection: Connection, table: Table) -> None:
    """Postgres counts ids apart from the rows, and does not notice those that were given to it."""
    column = table.autoincrement_column
    if column is None or connection.dialect.name == "sqlite":
        return
    sequence = connection.scalar(select(func.pg_get_serial_sequence(table.name, column.name)))
    if sequence and (highest := connection.scalar(select(func.max(column)))):
        connection.execute(select(func.setval(sequence, func.greatest(highest, func.nextval(sequence)))))
