"""Pausing and resuming. It is runtime state, which no apply undoes."""

from dataclasses import dataclass
from typing import TypedDict

from reconciler.operations.access import Scope
from reconciler.operations.arguments import check_one_or_all
from reconciler.operations.declaration import operation
from reconciler.operations.results import View
from reconciler.runtime.state import activations, events, pauses, schedule_state
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pauses import EVERYONE, Pause
from reconciler.runtime.state.payloads import Paused, Unpaused


class PauseJson(TypedDict):
    name: str
    paused: bool


@dataclass(frozen=True)
class PauseChange(View):
    names: list[str]
    paused: bool
    running: list[str]
    """Those of them that have a running activation, which goes on."""

    def json_form(self) -> list[PauseJson]:
        return [PauseJson(name=name, paused=self.paused) for name in self.names]


@operation("operator")
def pause(scope: Scope, gee: str | None = None, *, everyone: bool = False) -> PauseChange:
    """One Gee, or all of them. That needs the role over every Gee, and covers those applied later too."""
    return _set_paused(scope, gee, everyone, paused=True)


@operation("operator")
def resume(scope: Scope, gee: str | None = None, *, everyone: bool = False) -> PauseChange:
    """It also ends a backoff, and lets a Gee that stopped at a limit go on with its objectives."""
    return _set_paused(scope, gee, everyone, paused=False)


def _set_paused(scope: Scope, gee: str | None, everyone: bool, *, paused: bool) -> PauseChange:
    check_one_or_all(gee, everyone)
    if everyone:
        scope.check_whole("pausing or resuming the fleet")
    host = scope.home.writer()
    fleet, pause = host.fleet(), Pause(paused, scope.actor.name, host.clock.now())
    chosen = (
        {EVERYONE: EVERYONE}
        if gee is None
        else {replica.uid: replica.name for replica in scope.gees_named(gee)}
    )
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
        running = {activation.gee_name for activation in activations.with_status(connection, "running")}
    names = list(fleet.gees if gee is None else chosen.values())
    return PauseChange(names, paused, [name for name in names if name in running])
