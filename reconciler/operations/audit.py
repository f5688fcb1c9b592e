"""Reading the audit trail."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict, cast

from reconciler.actor import Actor
from reconciler.operations.access import Scope, scope_of
from reconciler.operations.arguments import MAX_TAIL, Since, check_number, start_of
from reconciler.operations.declaration import host_operation, operation
from reconciler.operations.home import Home
from reconciler.operations.results import Json, View
from reconciler.runtime.state import events
from reconciler.runtime.state.events import TrailEvent

DEFAULT_TAIL = 1000
_PAGE = 500
POLL_SECONDS = 0.3


class LogEntryJson(TypedDict):
    """Each kind of entry adds fields of its own."""

    id: int
    time: datetime
    gee: str
    activation: str
    revision: int
    kind: str
    summary: str


@dataclass(frozen=True)
class LogEntry(View):
    id: int
    time: datetime
    gee: str
    activation: str
    revision: int
    kind: str
    summary: str
    detail: Json

    def json_form(self) -> LogEntryJson:
        return cast(LogEntryJson, self._only(*LogEntryJson.__annotations__) | self.detail)


@operation("viewer")
def logs(
    scope: Scope,
    gee: str | None = None,
    *,
    since: Since = None,
    tail: int | None = None,
    activation: str | None = None,
) -> list[LogEntry]:
    """The audit trail, oldest first."""
    pages = LogCursor(scope, gee, since=since, tail=tail, activation=activation).pages()
    return [entry for page in pages for entry in page]


@host_operation
def log_pages(
    home: Home,
    actor: Actor,
    gee: str | None = None,
    *,
    since: Since = None,
    tail: int | None = None,
    activation: str | None = None,
    follow: bool = False,
) -> Iterator[list[LogEntry]]:
    """What is recorded, a page at a time. With `follow`, then whatever each look adds, without end."""
    return LogCursor(scope_of(home, actor), gee, since=since, tail=tail, activation=activation).pages(follow)


class LogCursor:
    """A place in the trail. The actor's access is checked at each read, since a reader may stay for long."""

    def __init__(
        self,
        scope: Scope,
        gee: str | None = None,
        *,
        since: Since = None,
        tail: int | None = None,
        activation: str | None = None,
        after: int | None = None,
    ) -> None:
        """`after` is the id of the last entry that the reader has had."""
        if tail is not None:
            check_number("tail", tail, 1, MAX_TAIL)
        uids, host = recorded_uids(scope, gee), scope.home.reader()
        self._home, self._actor, self._activation = scope.home, scope.actor, activation
        self._named, self._start = uids if gee else None, start_of(since, host.clock.now())
        self._seen = after or 0
        if after is None and (most := tail or (None if self._start else DEFAULT_TAIL)):
            with host.database.read() as connection:
                self._seen = events.id_before_last(connection, most, uids, activation, self._start)

    def pages(self, follow: bool = False) -> Iterator[list[LogEntry]]:
        while True:
            yield (page := self.read())
            if len(page) < _PAGE:
                if not follow:
                    return
                self._home.reader().clock.sleep(POLL_SECONDS)

    def read(self) -> list[LogEntry]:
        scope = scope_of(self._home, self._actor)
        uids = scope.uids if self._named is None else set(filter(scope.has_uid, self._named))
        with self._home.reader().database.read() as connection:
            found = events.find(
                connection,
                gee_uids=uids,
                activation_id=self._activation,
                since=self._start,
                after=self._seen,
                first=_PAGE,
            )
        self._seen = found[-1].id if found else self._seen
        return list(map(log_entry, found))


def log_entry(event: TrailEvent) -> LogEntry:
    about = event.id, event.at, event.gee_name, event.activation_id, event.revision
    return LogEntry(*about, event.kind, event.summary, dict(event.detail))


def recorded_uids(scope: Scope, name: str | None) -> frozenset[str] | None:
    """The uid of an applied Gee, or of a removed one that left records. With no name, those of the scope."""
    if name is None:
        return scope.uids
    host = scope.home.reader()
    if scope.is_whole and name not in host.fleet().gees:
        with host.database.read() as connection:
            if uid := events.latest_uid(connection, name):
                return frozenset([uid])
    return frozenset([scope.gee(name).uid])
