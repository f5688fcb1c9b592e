"""Activations, and the lease that lets only one process act for each."""

import os
import secrets
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import psutil
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    Index,
    Integer,
    Select,
    Table,
    Text,
    UniqueConstraint,
    bindparam,
    delete,
    false,
    insert,
    select,
    update,
)

from reconciler.runtime.state import changes
from reconciler.runtime.state.database import shared_time
from reconciler.runtime.state.events import Source, events
from reconciler.runtime.state.schema import Moment, Prose, among, metadata
from reconciler.runtime.state.statements import Among, run, run_among
from reconciler.settings import HostSettings

Status = Literal["running", "waiting", "done", "stopped", "failed", "cancelled", "interrupted"]
WorkOutcome = Status | Literal["delivering"]
"""`delivering` is `done`, with a result that no channel may have taken yet."""
OPEN: tuple[Status, ...] = ("running", "waiting")
HOUR = timedelta(hours=1)
_MANY_GEES = 300
_UNDELIVERED = "its process ended while delivering the result, which `gee logs -o json` has"

activations = Table(
    "activations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("gee_uid", Text, nullable=False),
    Column("gee_name", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("trigger", Text, nullable=False),
    Column("slot", Text),
    Column("status", Text, nullable=False),
    Column("reason", Prose, nullable=False, default=""),
    Column("result", Prose, nullable=False, default=""),
    Column("started_at", Moment, nullable=False, index=True),
    Column("ended_at", Moment),
    Column("actions", Integer, nullable=False, default=0),
    Column("seconds", Double, nullable=False, default=0),
    Column("cancelled_by", Prose),
    Column("blanket_approver", Prose),
    Column("host", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("token", Text, nullable=False),
    Column("lease_until", Double, nullable=False),
    Column("outcome", Text),
    Column("denied", Integer, nullable=False, server_default="0"),
    Column("exposed", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("gee_uid", "slot"),
    Index("activations_by_gee", "gee_uid", "started_at"),
    Index("activations_by_status", "status", "started_at"),
)

suspended = Table(
    "suspended_activations",
    metadata,
    Column("activation_id", Text, primary_key=True),
    Column("state", JSON, nullable=False),
)


@dataclass(frozen=True)
class Activation:
    id: str
    gee_uid: str
    gee_name: str
    revision: int
    trigger: str
    slot: str | None
    status: Status
    reason: str
    result: str
    started_at: datetime
    ended_at: datetime | None
    actions: int
    seconds: float
    cancelled_by: str | None
    blanket_approver: str | None
    host: str
    pid: int
    token: str
    lease_until: float
    outcome: WorkOutcome | None = None
    """How its work ended. It is still `running` while it delivers the result and reflects."""
    denied: int = 0
    """How many calls and hosts its guardrails refused."""
    exposed: bool = False
    """Whether a stranger could steer it. If so, no other prompt may quote what it said or did."""

    def cut_short(self, reason: str, now: datetime) -> "Activation":
        """As it ends if its process goes now. Work that is over keeps its outcome, and is not done again."""
        if self.outcome == "delivering":
            return replace(self, status="done", reason=_UNDELIVERED, ended_at=now)
        if self.outcome:
            return replace(self, status=self.outcome, ended_at=now)
        return replace(self, status="interrupted", reason=reason, ended_at=now)

    @property
    def source(self) -> Source:
        return Source(self.gee_uid, self.gee_name, self.id, self.revision)

    @property
    def stopped_before_acting(self) -> bool:
        """Whether it ended before it could deal with what woke it."""
        return self.status in ("failed", "interrupted") or (self.status == "stopped" and not self.actions)


class Holder(NamedTuple):
    """A host that takes leases, and how long it may stay silent before it counts as dead."""

    name: str
    lease_seconds: float = HostSettings.lease_seconds.default

    def knows_dead(self, host: str, pid: int) -> bool:
        """Only of a process on its own host."""
        try:
            return host == self.name and psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.Error as error:
            return isinstance(error, psutil.NoSuchProcess)


class Lease(NamedTuple):
    activation_id: str
    token: str


class Fenced(Exception):
    """The activation was taken from this process, which must not act for it again."""


def _where(
    connection: Connection, *conditions: ColumnElement[bool], most: int | None = None
) -> list[Activation]:
    query = select(activations).where(*conditions).order_by(activations.c.started_at.desc()).limit(most)
    return [Activation(**row) for row in connection.execute(query).mappings()]


def get(connection: Connection, activation_id: str) -> Activation:
    activation = find(connection, activation_id)
    assert activation
    return activation


def find(connection: Connection, activation_id: str) -> Activation | None:
    row = (
        run_among(
            connection, lambda among: select(activations).where(among(activations.c.id)), [activation_id]
        )
        .mappings()
        .first()
    )
    return Activation(**row) if row else None


def recent(connection: Connection, gee_uid: str, most: int = 10) -> list[Activation]:
    """Newest first."""
    return _where(connection, activations.c.gee_uid == gee_uid, most=most)


def recent_unexposed(connection: Connection, gee_uid: str, most: int) -> list[Activation]:
    """Those that a prompt may tell of, newest first."""
    return _where(connection, activations.c.gee_uid == gee_uid, ~activations.c.exposed, most=most)


class Search(NamedTuple):
    gee_uids: Collection[str] | None = None
    since: datetime | None = None
    statuses: Collection[str] | None = None
    denied: bool = False

    def conditions(self) -> list[ColumnElement[bool]]:
        column = activations.c
        started = [column.started_at >= self.since] if self.since else []
        # For many Gees it is quicker to go by time. An expression keeps the database from their index.
        gee = column.gee_uid + "" if len(self.gee_uids or ()) > _MANY_GEES else column.gee_uid
        refused = [column.denied > 0] if self.denied else []
        return [among(gee, self.gee_uids), among(column.status, self.statuses), *started, *refused]


def search(connection: Connection, wanted: Search, most: int | None, skip: int = 0) -> list[Activation]:
    """Newest first. One whose trail has been dropped is left out, though its row may be kept."""
    column = activations.c
    on_record = select(events.c.id).where(events.c.activation_id == column.id).exists()
    query = select(activations).where(*wanted.conditions(), column.status.in_(OPEN) | on_record)
    query = query.order_by(column.started_at.desc()).limit(most).offset(skip)
    return [Activation(**row) for row in connection.execute(query).mappings()]


def tally(
    connection: Connection, since: datetime, gee_uids: Collection[str] | None
) -> tuple[Counter[str], int]:
    """How many there are of each status, and their denials."""
    column = activations.c
    query = select(column.gee_uid, column.status, column.denied).where(column.started_at >= since)
    # Thousands of uids take longer to send to the database than to test here.
    rows = [row for row in connection.execute(query).all() if gee_uids is None or row[0] in gee_uids]
    return Counter(row[1] for row in rows), sum(row[2] for row in rows)


def count_denial(connection: Connection, activation_id: str) -> None:
    connection.execute(
        update(activations).filter_by(id=activation_id).values(denied=activations.c.denied + 1)
    )


def with_status(
    connection: Connection, *statuses: Status, only: Collection[str] | None = None
) -> list[Activation]:
    def query(among: Among) -> Select[Any]:
        column = activations.c
        # An expression keeps the database from reading each Gee's whole history through its index.
        wanted = column.status.in_(bindparam("statuses")), among(column.gee_uid + "")
        return select(activations).where(*wanted).order_by(column.started_at.desc())

    return [Activation(**row) for row in run_among(connection, query, only, statuses=statuses).mappings()]


def open_for(connection: Connection, gee_uid: str) -> Activation | None:
    return next(iter(with_status(connection, *OPEN, only=[gee_uid])), None)


def under_way_at(connection: Connection, gee_name: str, moment: datetime) -> Activation | None:
    column = activations.c
    not_over = column.status.in_(OPEN) | (column.ended_at >= moment)
    query = select(column.id).where(column.gee_name == gee_name, column.started_at <= moment, not_over)
    found = connection.scalar(query.order_by(column.started_at.desc()).limit(1))
    return get(connection, found) if found else None


def slot_taken(connection: Connection, gee_uid: str, slot: str) -> bool:
    return bool(_where(connection, activations.c.gee_uid == gee_uid, activations.c.slot == slot))


def starts_in_last_hour(
    connection: Connection, now: datetime, only: Collection[str] | None = None
) -> dict[str, list[datetime]]:
    """By Gee, oldest first."""

    def query(among: Among) -> Select[Any]:
        column = activations.c
        recent = column.started_at > bindparam("since"), among(column.gee_uid)
        return select(column.gee_uid, column.started_at).where(*recent).order_by(column.started_at)

    starts: dict[str, list[datetime]] = {}
    for uid, at in run_among(connection, query, only, since=now - HOUR):
        starts.setdefault(uid, []).append(at)
    return starts


def change(connection: Connection, activation_id: str, **values: object) -> None:
    run_among(
        connection,
        lambda among: update(activations).where(among(activations.c.id)),
        [activation_id],
        **values,
    )
    if "status" in values:
        changes.note(connection)


def _held_by(connection: Connection, holder: Holder) -> dict[str, Any]:
    return {
        "status": "running",
        "host": holder.name,
        "pid": os.getpid(),
        "token": secrets.token_hex(8),
        "lease_until": shared_time(connection) + holder.lease_seconds,
    }


def begin(
    connection: Connection,
    holder: Holder,
    *,
    gee_uid: str,
    gee_name: str,
    revision: int,
    trigger: str,
    slot: str | None,
    now: datetime,
) -> Lease | None:
    """Start an activation; None if the Gee has an open one, or has already had this slot."""
    if open_for(connection, gee_uid) or (slot is not None and slot_taken(connection, gee_uid, slot)):
        return None
    held = _held_by(connection, holder)
    lease = Lease(secrets.token_hex(6), held["token"])
    row = {"gee_uid": gee_uid, "gee_name": gee_name, "revision": revision, "trigger": trigger, "slot": slot}
    run(
        connection, lambda: insert(activations), {"id": lease.activation_id, "started_at": now, **row, **held}
    )
    changes.note(connection)
    return lease


def check(connection: Connection, lease: Lease) -> Activation:
    """The fence. Call it in the transaction that records an act, before the act."""
    activation = find(connection, lease.activation_id)
    if activation is None:
        raise Fenced("the state was restored from a backup")
    if activation.status != "running" or activation.token != lease.token:
        raise Fenced(activation.reason or "another process has taken over the activation")
    return activation


def renew(connection: Connection, lease: Lease, holder: Holder) -> None:
    check(connection, lease)
    change(connection, lease.activation_id, lease_until=shared_time(connection) + holder.lease_seconds)


def keep_outcome(
    connection: Connection, lease: Lease, outcome: WorkOutcome, reason: str, result: str
) -> None:
    check(connection, lease)
    change(connection, lease.activation_id, outcome=outcome, reason=reason, result=result)


def suspend(connection: Connection, lease: Lease, reason: str, state: dict[str, Any]) -> None:
    check(connection, lease)
    change(connection, lease.activation_id, status="waiting", reason=reason)
    connection.execute(insert(suspended).values(activation_id=lease.activation_id, state=state))


def resume(connection: Connection, holder: Holder, activation_id: str) -> tuple[Lease, dict[str, Any]] | None:
    """Take a waiting activation and what it saved; None if another process was first.

    The saved state is handed out once, so a call that dies half done is never replayed.
    """
    if get(connection, activation_id).status != "waiting":
        return None
    saved = suspended.c.activation_id == activation_id
    state = connection.execute(select(suspended.c.state).where(saved)).scalar_one()
    connection.execute(delete(suspended).where(saved))
    held = _held_by(connection, holder)
    change(connection, activation_id, reason="", **held)
    return Lease(activation_id, held["token"]), state


def end(connection: Connection, activation_id: str, status: Status, reason: str, now: datetime) -> None:
    change(connection, activation_id, status=status, reason=reason, ended_at=now)
    run_among(
        connection, lambda among: delete(suspended).where(among(suspended.c.activation_id)), [activation_id]
    )


def abandoned(connection: Connection, holder: Holder) -> list[Activation]:
    """Running activations whose lease has run out, or whose process on this host is gone."""
    now = shared_time(connection)
    return [
        activation
        for activation in with_status(connection, "running")
        if activation.lease_until < now or holder.knows_dead(activation.host, activation.pid)
    ]
