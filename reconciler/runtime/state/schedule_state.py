"""What the scheduler remembers of each Gee. It outlives the Gee's activations, which are dropped in time."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Integer,
    Table,
    Text,
    delete,
    insert,
    select,
    update,
)

from reconciler.runtime.state import changes
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.objectives import objective_sightings
from reconciler.runtime.state.schema import Moment, Prose, metadata
from reconciler.runtime.state.spend import Cap
from reconciler.runtime.state.statements import run, run_among

table = Table(
    "standings",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("content", Text, nullable=False),
    Column("heartbeat", Text, nullable=False),
    Column("served", Moment),
    Column("started_at", Moment),
    Column("ended_at", Moment),
    Column("status", Text, nullable=False),
    Column("reason", Prose, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("held", Prose, nullable=False),
    Column("cap_label", Text),
    Column("cap_micros", BigInteger),
)


class ScheduleState(NamedTuple):
    gee_uid: str
    content: str = ""
    """The digest of the Gee as the scheduler last saw it."""
    heartbeat: str = ""
    """The schedule that `served` belongs to."""
    served: datetime | None = None
    """No slot up to this time is owed."""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    status: str = ""
    reason: str = ""
    failures: int = 0
    """Activations in a row that had no chance to do their work."""
    held: str = ""
    """Why it could not start, once people have been told."""
    cap_label: str | None = None
    """The daily or monthly cap at which the last activation stopped, if it did."""
    cap_micros: int | None = None
    """What that cap was then."""

    def after(self, ended: Activation, cap: Cap | None = None) -> "ScheduleState":
        """Once this activation has ended. `cap` is the one that stopped it."""
        spent = cap if cap and cap.scope != "activation" else None
        return self._replace(
            ended_at=ended.ended_at,
            status=ended.status,
            reason=ended.reason,
            failures=self.failures + 1 if ended.stopped_before_acting else 0,
            cap_label=spent.name if spent else None,
            cap_micros=spent.micros if spent else None,
        )


def get(connection: Connection, gee_uid: str) -> ScheduleState:
    return everyone(connection, [gee_uid]).get(gee_uid) or ScheduleState(gee_uid)


def everyone(connection: Connection, only: Collection[str] | None = None) -> dict[str, ScheduleState]:
    found = run_among(connection, lambda among: select(table).where(among(table.c.gee_uid)), only)
    return {row[0]: ScheduleState(*row) for row in found}


def troubled(connection: Connection) -> dict[str, ScheduleState]:
    """Of the Gees that a daemon could not start, or whose last activation did not finish."""
    wanted = (table.c.held != "") | table.c.status.not_in(["", "done"])
    return {row[0]: ScheduleState(*row) for row in connection.execute(select(table).where(wanted))}


def put(connection: Connection, latest: Collection[ScheduleState]) -> None:
    if latest:
        run_among(
            connection,
            lambda among: delete(table).where(among(table.c.gee_uid)),
            [state.gee_uid for state in latest],
        )
        run(connection, lambda: insert(table), [state._asdict() for state in latest])


def forgive(connection: Connection, gee_uid: str) -> None:
    """End its backoff. If it stopped at a limit, it is woken by its objectives again."""
    stopped = select(table.c.gee_uid).where(table.c.status == "stopped", table.c.gee_uid == gee_uid)
    connection.execute(delete(objective_sightings).where(objective_sightings.c.gee_uid.in_(stopped)))
    connection.execute(update(table).where(table.c.gee_uid == gee_uid).values(failures=0))
    changes.note(connection)


def end_backoffs(connection: Connection, gee_uids: Collection[str]) -> None:
    """But not of those that stopped at a limit, which would only spend as much again."""
    failing = connection.execute(select(table).where(table.c.failures > 0, table.c.status != "stopped"))
    states = [ScheduleState(*row) for row in failing]
    put(connection, [state._replace(failures=0) for state in states if state.gee_uid in gee_uids])
    changes.note(connection)
