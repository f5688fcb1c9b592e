"""Copying records from one database to another, of either kind. Both must be in the current format."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import JSON, ColumnElement, Connection, Table, delete, func, insert, select, true

from reconciler.runtime.state import activations, approvals, changes
from reconciler.runtime.state.acts import acts, of_activation, update_activation
from reconciler.runtime.state.database import record_tables
from reconciler.runtime.state.events import events
from reconciler.runtime.state.memories import last_memory_id, memories
from reconciler.runtime.state.objectives import created_objectives, objective_notes, objective_progress
from reconciler.runtime.state.outcomes import OutcomeRow, change, outcomes, with_ids
from reconciler.runtime.state.pauses import pauses
from reconciler.runtime.state.pulls import pull_feedback, pulls
from reconciler.runtime.state.recordings import recordings
from reconciler.runtime.state.spend import charges, daily_totals, pool_charges
from reconciler.runtime.state.test_reports import test_reports, test_runs
from reconciler.runtime.state.trigger_events import inbox

_BATCH = 1000
_HALF_DAY = timedelta(hours=12)
_MEMORIES = (memories, last_memory_id)
_MERGED_APART = (*_MEMORIES, pauses, charges, pool_charges, daily_totals)
# Two databases can give one id to different rows, so these say which rows are the same.
_SAME_ROW = {inbox: ("objective_uid",), pulls: ("repo", "branch"), pull_feedback: ("pull_id", "key")}
# By table: the column that is greater in the later version of a row.
_LATER = {
    "activation_tallies": "activations",
    "activations": "ended_at",
    "acts": "checked_at",
    "approvals": "decided_at",
    "inbox": "rounds",
    "objective_progress": "updated_at",
    "objective_rounds": "served",
    "outcomes": "changed_at",
    "pull_feedback": "activation_id",
    "pulls": "ended_at",
    "standings": "started_at",
}


def copy_records(source: Connection, target: Connection, tables: Sequence[Table] = ()) -> int:
    """Replace what the target holds, by default in every table. Returns the number of rows."""
    tables, rows = tables or record_tables(), 0
    for table in reversed(tables):
        target.execute(delete(table))
    for table in tables:
        for batch in _batches(source, table):
            target.execute(insert(table), batch)
            rows += len(batch)
        _skip_used_ids(target, table)
    changes.note(target)
    return rows


def _batches(
    source: Connection, table: Table, *wanted: ColumnElement[bool]
) -> Iterator[list[dict[str, Any]]]:
    query = select(table).where(*wanted).order_by(*table.primary_key).execution_options(yield_per=_BATCH)
    for batch in source.execute(query).partitions():
        yield [row._asdict() for row in batch]


def continues(current: Connection, backup: Connection) -> bool:
    """Whether `current` has been through all that the backup has.

    Then its trail holds the backup's last entry, and no objective has moved later in the backup.
    """
    moved = select(objective_progress.c.uid, objective_progress.c.updated_at)
    ours = {uid: at for uid, at in current.execute(moved) if at}
    if any(at and at > ours.get(uid, at) for uid, at in backup.execute(moved)):
        return False
    marks = events.c.at, events.c.activation_id, events.c.kind, events.c.summary
    last = backup.execute(select(*marks).order_by(events.c.id.desc()).limit(1)).first()
    return last is None or bool(current.scalar(select(events.c.id).filter_by(**last._asdict()).limit(1)))


def put_back(backup: Connection, current: Connection) -> None:
    """Into a state that `continues` the backup: its memories, and the history that has been deleted."""
    copy_records(backup, current, _MEMORIES)
    oldest = current.scalar(select(func.min(events.c.at)))
    history = {
        events: events.c.at < oldest if oldest else true(),
        activations.activations: activations.activations.c.status.not_in(activations.OPEN),
        approvals.approvals: approvals.approvals.c.status.not_in(approvals.OPEN),
        recordings: true(),
        # One that the backup was still following has been settled since, and would be judged afresh.
        acts: acts.c.due_at.is_(None),
        test_reports: true(),
        test_runs: true(),
        **dict.fromkeys((created_objectives, objective_progress, objective_notes, inbox, outcomes), true()),
    }
    dialect = import_module(f"sqlalchemy.dialects.{current.dialect.name}")
    for table, wanted in history.items():
        for batch in _batches(backup, table, wanted):
            current.execute(dialect.insert(table).on_conflict_do_nothing(), batch)
        _skip_used_ids(current, table)


def add_records(source: Connection, target: Connection) -> None:
    """Join two states of one fleet, in SQLite. Of a row that both have, the later version stays."""
    tables = [table for table in record_tables() if table not in (*_MERGED_APART, pull_feedback)]
    known_of_outcomes = _known_of_outcomes(source, target)
    for table in tables:
        _add_rows(target, table, _batches(source, table))
    for activation_id, (moment, values, is_final) in known_of_outcomes.items():
        if is_final:
            target.execute(delete(acts).filter_by(activation_id=activation_id))
        change(target, activation_id, moment, **values)
        update_activation(target, activation_id, moment)
    branches = select(pulls.c.repo, pulls.c.branch, pulls.c.id)
    ids = {(repo, branch): number for repo, branch, number in target.execute(branches)}
    new_ids = {number: ids[repo, branch] for repo, branch, number in source.execute(branches)}
    for batch in _batches(source, pull_feedback, pull_feedback.c.pull_id.in_(select(pulls.c.id))):
        renumbered = [row | {"pull_id": new_ids[row["pull_id"]]} for row in batch]
        _add_rows(target, pull_feedback, [renumbered])


class _Known(NamedTuple):
    changed_at: datetime
    values: dict[str, Any]
    is_final: bool
    """Whether retention has dropped its acts from the later state. The other's are then out of date."""


def _known_of_outcomes(source: Connection, target: Connection) -> dict[str, _Known]:
    """Where two states differ on an activation, the later row may still lack a rating or some of the cost."""
    known = {}
    for batch in _batches(source, outcomes):
        others = with_ids(target, [row["activation_id"] for row in batch])
        for row in (OutcomeRow(**row) for row in batch):
            if (other := others.get(row.activation_id, row)) == row:
                continue
            rated = max(row, other, key=lambda version: (bool(version.rating), version.changed_at))
            values = {name: getattr(rated, name) for name in ("rating", "rated_by", "note")}
            values["own_amount"] = max(row.own_amount, other.own_amount)
            later, state = (row, source) if row.changed_at >= other.changed_at else (other, target)
            is_final = bool(later.of_acts) and not of_activation(state, row.activation_id)
            known[row.activation_id] = _Known(later.changed_at, values, is_final)
    return known


def _add_rows(target: Connection, table: Table, batches: Iterable[list[dict[str, Any]]]) -> None:
    serial, later = table.autoincrement_column, _LATER.get(table.name)
    plain = [column for column in table.columns if column is not serial and not isinstance(column.type, JSON)]
    keys = _SAME_ROW.get(table) or [
        column.name for column in (table.primary_key if serial is None else plain)
    ]
    known = {}
    for row in chain.from_iterable(_batches(target, table)):
        known[tuple(row[key] for key in keys)] = row.get("id"), later and row[later]
    for batch in batches:
        rows = []
        for row in batch:
            number, version = known.get(tuple(row[key] for key in keys), (None, None))
            if later and version and (not row[later] or row[later] < version):
                continue
            rows.append(row if serial is None else row | {serial.name: number})
        if rows:
            target.execute(insert(table).prefix_with("OR REPLACE"), rows)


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
