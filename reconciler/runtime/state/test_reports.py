"""What `gee test` found: a report for each time that it was run, and the transcript of each run in it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import JSON, Column, Connection, Double, Table, Text, delete, insert, select, update

from reconciler.runtime.state.database import shared_time
from reconciler.runtime.state.schema import Moment, Prose, metadata

test_reports = Table(
    "test_reports",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Moment, nullable=False, index=True),
    Column("author", Prose, nullable=False),
    # While it lasts, the charges with this id that are only reserved will soon be settled.
    Column("lease_until", Double, nullable=False),
    Column("report", JSON(none_as_null=True)),
)

# A run's recording is among those of activations, under the run's id.
test_runs = Table(
    "test_runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("report_id", Text, nullable=False, index=True),
    Column("gee_uid", Text, nullable=False),
    Column("transcript", JSON, nullable=False),
)


class KeptReport(NamedTuple):
    id: str
    at: datetime
    author: str
    lease_until: float
    report: dict[str, Any] | None
    """None while it runs, and if it was cut short."""


class KeptRun(NamedTuple):
    id: str
    report_id: str
    gee_uid: str
    """Empty for a Gee that was not applied."""
    transcript: dict[str, Any]


def begin(connection: Connection, report_id: str, at: datetime, author: str, seconds: float) -> None:
    row = KeptReport(report_id, at, author, shared_time(connection) + seconds, None)
    connection.execute(insert(test_reports).values(row._asdict()))


def renew(connection: Connection, report_id: str, seconds: float) -> None:
    until = shared_time(connection) + seconds
    connection.execute(update(test_reports).filter_by(id=report_id).values(lease_until=until))


def finish(connection: Connection, report_id: str, report: dict[str, Any]) -> None:
    connection.execute(update(test_reports).filter_by(id=report_id).values(report=report))


def newest(connection: Connection, most: int) -> Sequence[KeptReport]:
    query = select(test_reports).order_by(test_reports.c.at.desc()).limit(most)
    return [KeptReport(*row) for row in connection.execute(query)]


def find(connection: Connection, report_id: str) -> KeptReport | None:
    row = connection.execute(select(test_reports).filter_by(id=report_id)).first()
    return KeptReport(*row) if row else None


def gees_of_runs(connection: Connection, report_id: str) -> dict[str, str]:
    """The uid of each run's Gee, by the run's id."""
    query = select(test_runs.c.id, test_runs.c.gee_uid).filter_by(report_id=report_id)
    return {row.id: row.gee_uid for row in connection.execute(query)}


def add_run(connection: Connection, run: KeptRun) -> None:
    connection.execute(insert(test_runs).values(run._asdict()))


def find_run(connection: Connection, run_id: str) -> KeptRun | None:
    row = connection.execute(select(test_runs).filter_by(id=run_id)).first()
    return KeptRun(*row) if row else None


def drop_old(connection: Connection, cutoff: datetime, most: int) -> int:
    """Each report goes with its runs."""
    ids = connection.scalars(select(test_reports.c.id).where(test_reports.c.at < cutoff).limit(most)).all()
    connection.execute(delete(test_runs).where(test_runs.c.report_id.in_(ids)))
    connection.execute(delete(test_reports).where(test_reports.c.id.in_(ids)))
    return len(ids)
