"""Objectives made at the command line, and the progress of all objectives."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import JSON, Column, Connection, Select, Table, Text, bindparam, delete, insert, select

from reconciler.runtime.state import changes
from reconciler.runtime.state.schema import Moment, Prose, Serial, among, metadata
from reconciler.runtime.state.statements import run, run_among

CLOSED = ("done", "cancelled")
ONLY_A_STATUS = re.compile(r"status: \w+ -> \w+")
"""Fits a note that gives no reason."""

created_objectives = Table(
    "created_objectives",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("spec", JSON, nullable=False),
    # {"all": bool, "gees": [uids], "teams": [uids], "endeavors": [uids]}. Format 1 had groups' names.
    # An event's also has "trigger", a uid, and may have "not", the uid of a Gee that must not take it,
    # or "for", that of the Gee that it replies to.
    Column("assign", JSON, nullable=False),
)

objective_progress = Table(
    "objective_progress",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("status", Text, nullable=False),
    Column("claimed_by", Text),
    Column("updated_at", Moment),
)

objective_notes = Table(
    "objective_notes",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("uid", Text, nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("author", Prose, nullable=False),
    Column("text", Prose, nullable=False),
)

# The activation in which a Gee first had an objective. Until there is one, the objective wakes it.
objective_sightings = Table(
    "objective_sightings",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("uid", Text, primary_key=True, index=True),
    Column("activation_id", Text, nullable=False, index=True),
)

objective_rounds = Table(
    "objective_rounds",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("schedule", Text, nullable=False),
    Column("served", Moment, nullable=False),
)


class ScheduleRound(NamedTuple):
    """No slot of this schedule up to `served` is owed."""

    schedule: str
    served: datetime


@dataclass(frozen=True)
class Created:
    uid: str
    name: str
    spec: dict[str, Any]
    assign: dict[str, Any]


@dataclass(frozen=True)
class Progress:
    uid: str
    status: str = "open"
    claimed_by: str | None = None
    updated_at: datetime | None = None


@dataclass(frozen=True)
class ObjectiveNote:
    at: datetime
    author: str
    text: str


def created(connection: Connection, *, only_open: bool = False, uid: str | None = None) -> list[Created]:
    if uid:
        found = run(
            connection, lambda: select(created_objectives).filter_by(uid=bindparam("uid")), {"uid": uid}
        )
    else:
        found = run(connection, _open_created if only_open else lambda: select(created_objectives))
    return [Created(**row) for row in found.mappings()]


def _open_created() -> Select[Any]:
    status, same = objective_progress.c.status, objective_progress.c.uid == created_objectives.c.uid
    return (
        select(created_objectives)
        .outerjoin(objective_progress, same)
        .where(status.is_(None) | status.not_in(CLOSED))
    )


def closed_among(connection: Connection, uids: Iterable[str]) -> set[str]:
    return {uid for uid, row in progress(connection, uids).items() if row.status in CLOSED}


def put_created(connection: Connection, objective: Created) -> None:
    connection.execute(delete(created_objectives).where(created_objectives.c.uid == objective.uid))
    connection.execute(insert(created_objectives).values(vars(objective)))
    changes.note(connection)


def progress(connection: Connection, uids: Iterable[str]) -> dict[str, Progress]:
    if not (wanted := list(uids)):
        return {}
    found = run_among(
        connection, lambda among: select(objective_progress).where(among(objective_progress.c.uid)), wanted
    )
    return {row["uid"]: Progress(**row) for row in found.mappings()}


def put_progress(connection: Connection, latest: Progress) -> None:
    run(connection, lambda: delete(objective_progress).filter_by(uid=bindparam("old")), {"old": latest.uid})
    run(connection, lambda: insert(objective_progress), vars(latest))
    changes.note(connection)


def add_note(connection: Connection, uid: str, note: ObjectiveNote) -> None:
    connection.execute(insert(objective_notes).values(uid=uid, **vars(note)))


def notes(connection: Connection, uid: str, last: int | None = None) -> list[ObjectiveNote]:
    """Oldest first."""
    column = objective_notes.c
    query = select(column.at, column.author, column.text).where(column.uid == uid).order_by(column.id.desc())
    return [ObjectiveNote(*row) for row in connection.execute(query.limit(last))][::-1]


def notes_of_each(connection: Connection, uids: Collection[str]) -> dict[str, list[ObjectiveNote]]:
    """Oldest first."""
    column, found = objective_notes.c, dict[str, list[ObjectiveNote]]()
    query = select(column.uid, column.at, column.author, column.text).where(among(column.uid, uids))
    for uid, *note in connection.execute(query.order_by(column.id)):
        found.setdefault(uid, []).append(ObjectiveNote(*note))
    return found


def sightings(
    connection: Connection, only: Collection[str] | None = None, ignoring: Sequence[str] = ()
) -> set[tuple[str, str]]:
    """The uids of each Gee and objective, leaving out the activations in `ignoring`."""
    found = run_among(
        connection,
        lambda among: select(objective_sightings).where(among(objective_sightings.c.gee_uid)),
        only,
    )
    return {(row.gee_uid, row.uid) for row in found if row.activation_id not in ignoring}


def add_sightings(connection: Connection, gee_uid: str, uids: Iterable[str], activation_id: str) -> None:
    known = sightings(connection, [gee_uid])
    if new := [{"uid": uid} for uid in uids if (gee_uid, uid) not in known]:
        connection.execute(
            insert(objective_sightings).values(gee_uid=gee_uid, activation_id=activation_id), new
        )


def forget_sightings(connection: Connection, column: Literal["uid", "activation_id"], value: str) -> None:
    connection.execute(delete(objective_sightings).where(objective_sightings.c[column] == value))
    changes.note(connection)


def rounds(connection: Connection) -> dict[str, ScheduleRound]:
    return {uid: ScheduleRound(*rest) for uid, *rest in run(connection, lambda: select(objective_rounds))}


def put_round(connection: Connection, uid: str, latest: ScheduleRound | None) -> None:
    connection.execute(delete(objective_rounds).where(objective_rounds.c.uid == uid))
    if latest:
        connection.execute(insert(objective_rounds).values(uid=uid, **latest._asdict()))
