"""Reading the audit trail."""

from collections.abc import Iterator
from functools import partial

from reconciler.actor import Actor
from reconciler.runtime.host import Host
from reconciler.runtime.state import events
from reconciler.runtime.state.events import Event
from reconciler.services.arguments import MAX_TAIL, Since, check_number, start_of
from reconciler.services.home import Home
from reconciler.services.views import LogEntry

DEFAULT_TAIL = 1000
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
    return next(follow_logs(home, actor, gee, since=since, tail=tail, activation=activation))


def follow_logs(
    home: Home,
    actor: Actor,
    gee: str | None = None,
    *,
    since: Since = None,
    tail: int | None = None,
    activation: str | None = None,
) -> Iterator[list[LogEntry]]:
    """What is recorded so far and then, without end, whatever each look adds."""
    if tail is not None:
        check_number("tail", tail, 1, MAX_TAIL)
    host = home.reader()
    start = start_of(since, host.clock.now())
    find = partial(events.find, gee_uid=recorded_uid(host, gee), activation_id=activation, since=start)
    seen, last = 0, tail or (None if start else DEFAULT_TAIL)
    while True:
        with home.reader().database.read() as connection:
            found = find(connection, after=seen, last=last)
        yield list(map(log_entry, found))
        seen, last = found[-1].id if found else seen, None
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
