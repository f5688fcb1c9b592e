"""The events that Triggers have taken in, and how far each repository has been read."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Integer,
    Select,
    Table,
    Text,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from reconciler.home.children import SEPARATOR
from reconciler.runtime.state.activations import OPEN, activations
from reconciler.runtime.state.objectives import CLOSED, objective_progress
from reconciler.runtime.state.schema import Moment, Serial, metadata
from reconciler.runtime.state.statements import run

_ANY_ITEM = "*"
_CLOCKS_DIFFER = timedelta(minutes=15)

# Each event that was looked at, whether or not it became work. It is what keeps one from counting twice.
seen_events = Table(
    "seen_events",
    metadata,
    Column("trigger_uid", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("at", Moment, nullable=False),
)

inbox = Table(
    "inbox",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("objective_uid", Text, nullable=False, unique=True),
    Column("trigger_uid", Text, nullable=False, index=True),
    Column("key", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("event", JSON, nullable=False),
    Column("started_at", Moment, index=True),
    Column("activation_id", Text, index=True),
    Column("failures", Integer, nullable=False),
    Column("interruptions", Integer, nullable=False),
    Column("rounds", Integer, nullable=False),
)

poll_marks = Table(
    "poll_marks",
    metadata,
    Column("trigger_uid", Text, primary_key=True),
    Column("repo", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("since", Moment, nullable=False),
    Column("read_to", Moment, nullable=False),
    Column("first_url", Text, nullable=False, server_default=""),
)

# A label has no text to carry our marker.
own_labels = Table(
    "own_labels",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("item", Text, nullable=False, index=True),
    Column("label", Text, nullable=False),
    Column("at", Moment, nullable=False),
)


@dataclass(frozen=True)
class QueuedEvent:
    objective_uid: str
    trigger_uid: str
    """For a child of an Objective, the parent's uid."""
    key: str
    at: datetime
    event: dict[str, Any]
    started_at: datetime | None = None
    """When it was first taken, in this round. That is what `max_per_hour` counts."""
    activation_id: str | None = None
    failures: int = 0
    interruptions: int = 0
    rounds: int = 0
    """How often it has been seen through. A person can reopen its objective."""
    id: int = 0


class PollMark(NamedTuple):
    trigger_uid: str
    repo: str
    kind: str
    revision: int
    """Up to this one, the Trigger is known to have listened without a gap."""
    since: datetime
    """When it began to."""
    read_to: datetime
    first_url: str = ""
    """The repository's URL when the Trigger first watched it, if that is another than `repo`."""

    @property
    def key_url(self) -> str:
        """What the keys of its events are made from, so that a rename makes none of them new."""
        return self.first_url or self.repo


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[QueuedEvent]:
    return [
        QueuedEvent(**row)
        for row in connection.execute(select(inbox).where(*conditions).order_by(inbox.c.id)).mappings()
    ]


def of_activation(connection: Connection, activation_id: str) -> QueuedEvent | None:
    found = run(
        connection,
        lambda: select(inbox).filter_by(activation_id=bindparam("id")).order_by(inbox.c.id),
        {"id": activation_id},
    )
    return next((QueuedEvent(**row) for row in found.mappings().all()), None)


def of_objective(connection: Connection, objective_uid: str) -> QueuedEvent | None:
    found = run(
        connection,
        lambda: select(inbox).filter_by(objective_uid=bindparam("uid")).order_by(inbox.c.id),
        {"uid": objective_uid},
    )
    return next((QueuedEvent(**row) for row in found.mappings().all()), None)


def of_trigger(connection: Connection, trigger_uid: str) -> list[QueuedEvent]:
    return _where(connection, inbox.c.trigger_uid == trigger_uid)


def latest_with_key(connection: Connection, trigger_uid: str, key: str) -> QueuedEvent | None:
    return next(reversed(_where(connection, inbox.c.trigger_uid == trigger_uid, inbox.c.key == key)), None)


def _with_progress(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return inbox.c.objective_uid.in_(select(objective_progress.c.uid).where(*conditions))


def waiting(connection: Connection, trigger_uid: str) -> list[QueuedEvent]:
    """Those that no Gee has taken, oldest first."""
    progress = objective_progress.c
    free = _with_progress(progress.status == "open", progress.claimed_by.is_(None))
    return _where(connection, inbox.c.trigger_uid == trigger_uid, free)


def blocked(connection: Connection, trigger_uid: str) -> list[QueuedEvent]:
    is_blocked = _with_progress(objective_progress.c.status == "blocked")
    return _where(connection, inbox.c.trigger_uid == trigger_uid, is_blocked)


def under_way(connection: Connection, trigger_uid: str) -> set[str]:
    """The uids of the objectives whose activation is running or waiting."""
    going = inbox.c.activation_id.in_(select(activations.c.id).where(activations.c.status.in_(OPEN)))
    return set(
        connection.scalars(select(inbox.c.objective_uid).where(inbox.c.trigger_uid == trigger_uid, going))
    )


def closed_before(connection: Connection, cutoff: datetime, most: int) -> list[str]:
    """No child is among them: without its progress, it would be open again."""
    closed = _with_progress(objective_progress.c.status.in_(CLOSED), objective_progress.c.updated_at < cutoff)
    query = select(inbox.c.objective_uid).where(closed, ~inbox.c.objective_uid.contains(SEPARATOR))
    return list(connection.scalars(query.limit(most)))


def add(connection: Connection, entry: QueuedEvent) -> None:
    connection.execute(
        insert(inbox).values({name: value for name, value in vars(entry).items() if name != "id"})
    )


def change(connection: Connection, objective_uid: str, **values: object) -> None:
    connection.execute(update(inbox).where(inbox.c.objective_uid == objective_uid).values(**values))


def starts_since(connection: Connection, moment: datetime) -> dict[str, list[datetime]]:
    """By Trigger, oldest first."""
    found: dict[str, list[datetime]] = {}
    starts = run(
        connection,
        lambda: (
            select(inbox.c.trigger_uid, inbox.c.started_at)
            .where(inbox.c.started_at > bindparam("moment"))
            .order_by(inbox.c.started_at)
        ),
        {"moment": moment},
    )
    for uid, at in starts:
        found.setdefault(uid, []).append(at)
    return found


def seen(connection: Connection, trigger_uid: str, keys: Collection[str]) -> set[str]:
    wanted, found = list(keys), set[str]()
    for start in range(0, len(wanted), 5000):
        values = {"uid": trigger_uid, "keys": wanted[start : start + 5000]}
        found.update(run(connection, _seen_among, values).scalars())
    return found


def _seen_among() -> Select[Any]:
    column = seen_events.c
    return select(column.key).where(column.trigger_uid == bindparam("uid"), column.key.in_(bindparam("keys")))


def see(connection: Connection, trigger_uid: str, keys: Iterable[str], now: datetime) -> None:
    wanted = set(keys)
    if new := [{"key": key} for key in wanted - seen(connection, trigger_uid, wanted)]:
        connection.execute(insert(seen_events).values(trigger_uid=trigger_uid, at=now), new)


def forget(connection: Connection, entry: QueuedEvent) -> None:
    """So that it counts as new if it is found again."""
    column = seen_events.c
    connection.execute(
        delete(seen_events).where(column.trigger_uid == entry.trigger_uid, column.key == entry.key)
    )


def forget_all(connection: Connection, trigger_uid: str, key_prefix: str) -> None:
    column = seen_events.c
    starts = column.key.startswith(key_prefix, autoescape=True)
    connection.execute(delete(seen_events).where(column.trigger_uid == trigger_uid, starts))


def marks(connection: Connection) -> dict[tuple[str, str, str], PollMark]:
    return {(row[0], row[1], row[2]): PollMark(*row) for row in connection.execute(select(poll_marks))}


def put_mark(connection: Connection, mark: PollMark) -> None:
    column = poll_marks.c
    same = column.trigger_uid == mark.trigger_uid, column.repo == mark.repo, column.kind == mark.kind
    connection.execute(delete(poll_marks).where(*same))
    connection.execute(insert(poll_marks).values(mark._asdict()))


def note_labels(connection: Connection, item: str, labels: Iterable[str], now: datetime) -> None:
    connection.execute(
        insert(own_labels).values(item=item, at=now), [{"label": label.lower()} for label in labels]
    )


def note_lost_labels(connection: Connection, labels: Collection[str], now: datetime) -> None:
    """Records have been lost, so until now a Gee may have added any of these to any item."""
    if labels:
        note_labels(connection, _ANY_ITEM, labels, now)


def labelled_by_us(connection: Connection, item: str, label: str, at: datetime) -> bool:
    column = own_labels.c
    noted = (column.item == item) & column.at.between(at - _CLOCKS_DIFFER, at + _CLOCKS_DIFFER)
    lost = (column.item == _ANY_ITEM) & (column.at >= at)
    query = select(func.count()).select_from(own_labels).where(column.label == label.lower(), noted | lost)
    return bool(connection.scalar(query))
