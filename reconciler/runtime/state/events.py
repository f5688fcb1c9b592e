"""The audit trail."""

from collections.abc import Collection, Iterator
from dataclasses import MISSING, dataclass, fields
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Integer,
    Table,
    Text,
    insert,
    select,
)

from reconciler.masking import Masker, masked
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.state.schema import Moment, Prose, Serial, among, metadata
from reconciler.runtime.state.statements import run

Shape = TypeVar("Shape", bound=Payload)

events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("at", Moment, nullable=False, index=True),
    Column("gee_uid", Text, nullable=False, index=True),
    Column("gee_name", Prose, nullable=False),
    Column("activation_id", Prose, nullable=False, index=True),
    Column("revision", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("summary", Prose, nullable=False),
    Column("detail", JSON, nullable=False),
    sqlite_autoincrement=True,
)


class Source(NamedTuple):
    """Whom an event is about. Outside an activation, its id is empty."""

    gee_uid: str
    gee_name: str
    activation_id: str
    revision: int


@dataclass(frozen=True)
class TrailEvent:
    id: int
    at: datetime
    gee_uid: str
    gee_name: str
    activation_id: str
    revision: int
    kind: str
    summary: str
    detail: dict[str, Any]
    """The payload as it is stored."""

    def payload(self, shape: type[Shape]) -> Shape | None:
        """None unless the event has a payload of this type."""
        if self.kind != shape.kind:
            return None
        wanted = fields(shape)
        if any(field.default is MISSING and field.name not in self.detail for field in wanted):
            return None
        return shape(**{field.name: self.detail[field.name] for field in wanted if field.name in self.detail})


def record(
    connection: Connection,
    source: Source,
    at: datetime,
    payload: Payload,
    summary: str,
    mask: Masker | None = None,
) -> TrailEvent:
    detail = vars(payload)
    if mask:
        summary, detail = mask(summary), masked(detail, mask)
    row = {"at": at, "kind": payload.kind, "summary": summary, "detail": detail, **source._asdict()}
    return TrailEvent(
        id=run(connection, lambda: insert(events).returning(events.c.id), row).scalar_one(), **row
    )


def find(
    connection: Connection,
    *,
    gee_uids: Collection[str] | None = None,
    activation_id: str | None = None,
    since: datetime | None = None,
    after: int = 0,
    first: int | None = None,
    last: int | None = None,
) -> list[TrailEvent]:
    """Oldest first. Writers take turns, so an id above `after` is never committed out of order."""
    query = select(events).where(events.c.id > after, *_matching(gee_uids, activation_id, since))
    query = query.order_by(events.c.id.desc() if last else events.c.id).limit(last or first)
    found = [TrailEvent(**row) for row in connection.execute(query).mappings()]
    return found[::-1] if last else found


def of_kind(connection: Connection, kind: str, activation_ids: Collection[str]) -> list[TrailEvent]:
    query = select(events).where(among(events.c.activation_id, activation_ids), events.c.kind == kind)
    return [TrailEvent(**row) for row in connection.execute(query.order_by(events.c.id)).mappings()]


def id_before_last(
    connection: Connection,
    most: int,
    gee_uids: Collection[str] | None,
    activation_id: str | None,
    since: datetime | None,
) -> int:
    """The `after` that leaves only the last `most` of these events."""
    query = select(events.c.id).where(*_matching(gee_uids, activation_id, since))
    return connection.scalar(query.order_by(events.c.id.desc()).offset(most).limit(1)) or 0


def _matching(
    gee_uids: Collection[str] | None, activation_id: str | None, since: datetime | None
) -> Iterator[ColumnElement[bool]]:
    yield among(events.c.gee_uid, gee_uids)
    if activation_id:
        yield events.c.activation_id == activation_id
    if since:
        yield events.c.at >= since


def latest_uid(connection: Connection, gee_name: str) -> str | None:
    """The last Gee that went by this name, so the trail of a removed Gee can still be read."""
    query = select(events.c.gee_uid).where(events.c.gee_name == gee_name).order_by(events.c.id.desc())
    uid: str | None = connection.scalar(query.limit(1))
    return uid
