"""Reading the audit trail."""

from collections.abc import Iterator

from reconciler.actor import Actor
from reconciler.runtime.host import Host
from reconciler.runtime.state import events
from reconciler.runtime.state.events import Event
from reconciler.services.arguments import MAX_TAIL, Since, check_number, start_of
from reconciler.services.home import Home
from reconciler.services.views import LogEntry

DEFAULT_TAIL = 1000
_PAGE = 500
_POLL_SECONDS = 0.3


def logs(
    home: Home,
    actor: Actor,
    gee: str | None = None,
    *,
    since: Since = None,
    tail: int | None = None,
    activation: str | None = None,
) -> list[LogEntry]:
    """Oldest first."""
    pages = log_pages(home, actor, gee, since=since, tail=tail, activation=activation)
    return [entry for page in pages for entry in page]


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
    if tail is not None:
        check_number("tail", tail, 1, MAX_TAIL)
    host = home.reader()
    start, uid, seen = start_of(since, host.clock.now()), recorded_uid(host, gee), 0
    if most := tail or (None if start else DEFAULT_TAIL):
        with host.database.read() as connection:
            seen = events.id_before_last(connection, most, uid, activation, start)
    while True:
        with home.reader().database.read() as connection:
            found = events.find(
                connection, gee_uid=uid, activation_id=activation, since=start, after=seen, first=_PAGE
            )
        yield list(map(log_entry, found))
        seen = found[-1].id if found else seen
        if len(found) < _PAGE:
            if not follow:
                return
            host.clock.sleep(_POLL_SECONDS)


def log_entry(event: Event) -> LogEntry:
    about = event.id, event.at, event.gee_name, event.activation_id, event.revision
    return LogEntry(*about, event.kind, event.summary, dict(event.detail))


def recorded_uid(host: Host, name: str | None) -> str | None:
    """An applied Gee's uid, else that of a removed Gee that left records under this name."""
    if name is None:
        return None
    fleet = host.fleet()
    if name not in fleet.gees:
        with host.database.read() as connection:
            if uid := events.latest_uid(connection, name):
                return uid
    return fleet.gee(name).uid
