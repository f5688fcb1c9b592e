"""Pausing and resuming. It is runtime state, which no apply undoes."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, NotRequired, TypedDict

from sqlalchemy import Connection

from reconciler.diagnostics import GeeError, NotFound, suggest
from reconciler.home.applied import AppliedFleet
from reconciler.operations.access import Scope
from reconciler.operations.arguments import Since, check_unchanged, end_of
from reconciler.operations.declaration import operation
from reconciler.operations.results import View
from reconciler.resources.kinds import Key
from reconciler.runtime.clock import stamp
from reconciler.runtime.state import activations, events, pauses, schedule_state
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pauses import EVERYONE, Pause, Pauses
from reconciler.runtime.state.payloads import Paused, Unpaused

NOT_PAUSED = "none"
"""The `pause_stamp` of what has no pause."""


class PauseJson(TypedDict):
    name: str
    paused: bool
    until: NotRequired[str]


@dataclass(frozen=True)
class PauseChange(View):
    names: list[str]
    paused: bool
    """Whether they were to be paused, or resumed."""
    running: list[str]
    """Those of them that have a running activation, which goes on."""
    held: dict[str, datetime | None] = field(default_factory=dict)
    """Those of them that are now paused, by whichever pause, and until when."""
    had_pause: bool = True
    """False if the team or fleet that was resumed had no pause to end."""
    until: datetime | None = None
    """When the pause that was asked for ends."""

    def json_form(self) -> list[PauseJson]:
        entries = [PauseJson(name=name, paused=name in self.held) for name in self.names]
        for entry in entries:
            if until := self.held.get(entry["name"]):
                entry["until"] = stamp(until)
        return entries


class _Target(NamedTuple):
    gees: dict[str, str]
    """Their names, by uid."""
    group: str | None = None
    """The team's uid or EVERYONE, which then has the pause in their place."""
    suffix: str = ""
    """For the audit trail."""


@operation("operator")
def pause(
    scope: Scope,
    gee: str | None = None,
    *,
    everyone: bool = False,
    team: str | None = None,
    until: Since = None,
) -> PauseChange:
    """One Gee, a team or all, with the role over each of them. A group's pause covers later Gees too.

    It never shortens a pause that is already there.
    """
    target, host = _target(scope, gee, everyone, team), scope.home.writer()
    fleet, now = host.fleet(), host.clock.now()
    asked = Pause(True, scope.actor.name, now, end_of(until, now))
    with host.database.write() as connection:
        for uid in [target.group] if target.group else target.gees:
            pauses.put(connection, uid, asked)
        _record(connection, fleet, target, asked)
        return _change(connection, fleet, target, asked)


@operation("operator")
def resume(
    scope: Scope, gee: str | None = None, *, everyone: bool = False, team: str | None = None
) -> PauseChange:
    """For a team or all, it ends only that group's pause or, if there is none, its Gees' backoffs.

    For one Gee, it ends every pause and any backoff, and lets it go on with objectives that a limit stopped.
    """
    return resume_as_seen(scope, "", gee, everyone=everyone, team=team)


def resume_as_seen(
    scope: Scope, seen: str, gee: str | None = None, *, everyone: bool = False, team: str | None = None
) -> PauseChange:
    """`seen` is a page's `pause_stamp`, so a pause that was set since stays."""
    scope = scope.as_operator()
    target, host = _target(scope, gee, everyone, team), scope.home.writer()
    fleet, asked = host.fleet(), Pause(False, scope.actor.name, host.clock.now())
    with host.database.write() as connection:
        known = Pauses(connection, fleet, asked.at)
        key = Key("Gee", gee) if gee else Key("Team", team) if team else None
        what = f"the pause of {key.name}" if key else "the fleet's pause"
        check_unchanged(seen, _stamp(known, fleet, key), f"{what} has changed")
        had_pause = not target.group or known.holding(target.group) is not None
        if not target.group:
            for uid in target.gees:
                _check_may_free(scope, known, uid)
                pauses.put(connection, uid, asked)
                schedule_state.forgive(connection, uid)
        elif had_pause:
            pauses.put(connection, target.group, asked)
        else:
            schedule_state.end_backoffs(connection, target.gees.keys())
        _record(connection, fleet, target, asked)
        return _change(connection, fleet, target, asked, had_pause)


def _target(scope: Scope, gee: str | None, everyone: bool, team: str | None) -> _Target:
    """Leaving out the name never means every Gee."""
    if (gee is not None) + bool(everyone) + (team is not None) != 1:
        raise GeeError("name one Gee, or give --all or --team")
    fleet = scope.home.fleet()
    if gee is not None:
        return _Target({replica.uid: replica.name for replica in scope.gees_named(gee)})
    if team is None:
        scope.check_whole("pausing or resuming the fleet")
        return _Target({uid: name for name, uid in fleet.gee_uids.items()}, EVERYONE)
    key, viewer = Key("Team", team), scope.as_viewer()
    teams = [other.name for other in fleet.stored.shared if other.kind == "Team"]
    if team not in teams or not (viewer.is_whole or any(map(viewer.has, fleet.stored.members[key]))):
        remedy = suggest(team, teams, "`gee get teams` lists them")
        raise NotFound(
            f"unknown team '{team}'", remedy if viewer.is_whole else "it may be outside your access"
        )
    _check_team(scope, key)
    gees = {fleet.gee_uids[name]: name for name in fleet.stored.members[key]}
    return _Target(gees, fleet.stored.row(key).uid, f", with team {team}")


def is_group_paused(scope: Scope, team: Key | None = None) -> bool:
    """Whether the team, or else the fleet, has a pause of its own."""
    host = scope.home.reader()
    fleet = host.fleet()
    with host.database.read() as connection:
        known = Pauses(connection, fleet, host.clock.now())
    return known.holding(fleet.stored.row(team).uid if team else EVERYONE) is not None


def may_pause_team(scope: Scope, team: Key) -> bool:
    members = scope.home.fleet().stored.members[team]
    return scope.is_whole or (bool(members) and all(map(scope.has, members)))


def _check_team(scope: Scope, team: Key) -> None:
    if not may_pause_team(scope, team):
        raise scope.refusal(f"the pause of team {team.name} needs the role operator over each of its Gees")


def _check_may_free(scope: Scope, known: Pauses, gee_uid: str) -> None:
    """Only someone who could end a group's pause may take a Gee out of it."""
    for hold in known.holds_on(gee_uid):
        if hold.uid == EVERYONE:
            scope.check_whole("resuming a Gee while the whole fleet is paused")
        elif hold.group:
            _check_team(scope, scope.home.fleet().keys[hold.uid])


def _record(connection: Connection, fleet: AppliedFleet, target: _Target, asked: Pause) -> None:
    payload = Paused(asked.by) if asked.paused else Unpaused(asked.by)
    summary = f"{payload.kind}d by {asked.by}{target.suffix}"
    summary += f", until {stamp(asked.until)}" if asked.until else ""
    for uid, name in ({EVERYONE: EVERYONE} if target.group == EVERYONE else target.gees).items():
        events.record(connection, Source(uid, name, "", fleet.revision), asked.at, payload, summary)


def _change(
    connection: Connection, fleet: AppliedFleet, target: _Target, asked: Pause, had_pause: bool = True
) -> PauseChange:
    known, gees = Pauses(connection, fleet, asked.at), target.gees
    busy = {activation.gee_uid for activation in activations.with_status(connection, "running")}
    running = [name for uid, name in gees.items() if uid in busy]
    held = {name: hold.pause.until for uid, name in gees.items() if (hold := known.of(uid))}
    return PauseChange(list(gees.values()), asked.paused, running, held, had_pause, asked.until)


@dataclass(frozen=True)
class GroupPause(View):
    team: str | None
    """None for the whole fleet."""
    by: str
    since: datetime
    until: datetime | None


def group_pauses(scope: Scope) -> list[GroupPause]:
    """The fleet's, and those of the teams that have a Gee which they may see."""
    host = scope.home.reader()
    fleet, now = host.fleet(), host.clock.now()
    with host.database.read() as connection:
        holding = {uid: row for uid, row in pauses.everything(connection).items() if row.holds(now)}
    found = []
    for uid, row in sorted(holding.items()):
        key = fleet.keys.get(uid)
        if uid == EVERYONE or (key and key.kind == "Team" and any(map(scope.has_uid, fleet.members[key]))):
            found.append(GroupPause(key.name if key else None, row.by, row.at, row.until))
    return found


def pause_stamp(scope: Scope, key: Key | None) -> str:
    """It changes with any pause over this Gee, or with that of this team or else of the fleet."""
    host = scope.home.reader()
    fleet = host.fleet()
    with host.database.read() as connection:
        return _stamp(Pauses(connection, fleet, host.clock.now()), fleet, key)


def _stamp(known: Pauses, fleet: AppliedFleet, key: Key | None) -> str:
    uid = fleet.uids.get(key, "") if key else EVERYONE
    over = [hold.pause for hold in known.holds_on(uid)] if key and key.kind == "Gee" else [known.holding(uid)]
    return "-".join(str(row.serial) for row in over if row) or NOT_PAUSED
