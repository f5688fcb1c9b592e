"""Pausing and resuming. It is runtime state, which no apply undoes."""

from reconciler.actor import Actor
from reconciler.operations.access import scope_of
from reconciler.operations.arguments import check_one_or_all
from reconciler.operations.home import Home
from reconciler.operations.views import PauseChange
from reconciler.runtime.state import activations, events, pauses, schedule_state
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pauses import EVERYONE, Pause
from reconciler.runtime.state.payloads import Paused, Unpaused


def pause(home: Home, actor: Actor, gee: str | None = None, *, everyone: bool = False) -> PauseChange:
    """`everyone` covers the Gees that are applied later too."""
    return _set_paused(home, actor, gee, everyone, paused=True)


def resume(home: Home, actor: Actor, gee: str | None = None, *, everyone: bool = False) -> PauseChange:
    """It also ends a backoff, and lets a Gee that stopped at a limit go on with its objectives."""
    return _set_paused(home, actor, gee, everyone, paused=False)


def _set_paused(home: Home, actor: Actor, gee: str | None, everyone: bool, *, paused: bool) -> PauseChange:
    scope = scope_of(home, actor, "operator")
    check_one_or_all(gee, everyone)
    if everyone:
        scope.check_whole("pausing or resuming the fleet")
    host = home.writer()
    fleet, pause = host.fleet(), Pause(paused, actor.name, host.clock.now())
    chosen = {EVERYONE: EVERYONE} if gee is None else {one.uid: one.name for one in scope.gees_named(gee)}
    payload = Paused(pause.by) if paused else Unpaused(pause.by)
    with host.database.write() as connection:
        if not paused and pauses.is_paused(pauses.everything(connection), EVERYONE):
            scope.check_whole("resuming a Gee while the whole fleet is paused")
        for uid, name in chosen.items():
            pauses.put(connection, uid, pause)
            if not paused:
                schedule_state.forgive(connection, None if uid == EVERYONE else uid)
            source = Source(uid, name, "", fleet.revision)
            events.record(connection, source, pause.at, payload, f"{payload.kind}d by {pause.by}")
        running = {one.gee_name for one in activations.with_status(connection, "running")}
    names = list(fleet.gees if gee is None else chosen.values())
    return PauseChange(names, paused, [name for name in names if name in running])
