"""Pausing and resuming. It is runtime state, which no apply undoes."""

from collections.abc import Iterable

from reconciler.home.applied import AppliedGee
from reconciler.runtime.host import Host, operator
from reconciler.runtime.state import events, pauses, schedule_state
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pauses import EVERYONE, Pause
from reconciler.runtime.state.payloads import Paused, Unpaused


def set_paused(host: Host, gees: Iterable[AppliedGee] | None, *, paused: bool) -> None:
    """None means all of them, and those that are applied later. Resuming also ends a backoff."""
    pause, revision = Pause(paused, operator(), host.clock.now()), host.fleet().revision
    payload = Paused(pause.by) if paused else Unpaused(pause.by)
    with host.database.write() as connection:
        for uid, name in [(EVERYONE, EVERYONE)] if gees is None else [(gee.uid, gee.name) for gee in gees]:
            pauses.put(connection, uid, pause)
            if not paused:
                schedule_state.forgive(connection, None if uid == EVERYONE else uid)
            source = Source(uid, name, "", revision)
            events.record(connection, source, pause.at, payload, f"{payload.kind}d by {pause.by}")
