"""Each Gee's state, from the same decisions that the daemon acts on."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import Connection

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.operations.access import Scope, scope_of
from reconciler.operations.declaration import host_operation, operation
from reconciler.operations.home import Home
from reconciler.operations.needs import Need, gather, is_overtaken
from reconciler.operations.results import View
from reconciler.operations.sync.health import SyncStatus, sync_status
from reconciler.runtime.activation.disk import check_room
from reconciler.runtime.activation.readiness import check_model, unsound
from reconciler.runtime.clock import start_of_day
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.folder_moves import being_moved
from reconciler.runtime.host import Host
from reconciler.runtime.limits import own_cap
from reconciler.runtime.rollouts.assigning import as_running
from reconciler.runtime.scheduler.decisions import Move, Wait
from reconciler.runtime.scheduler.roster import Member
from reconciler.runtime.scheduler.situation import Situation
from reconciler.runtime.state import activations, changes, hosts, pauses, problems, totals
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.hosts import Presence
from reconciler.runtime.state.lapses import lapsed
from reconciler.runtime.state.spend import MICRO
from reconciler.runtime.state.totals import Window

_REFRESH_SECONDS = 1


@dataclass(frozen=True)
class Problem(View):
    """Something that keeps a Gee from its job."""

    message: str
    remedy: str
    seen_at: datetime


@dataclass(frozen=True)
class LastResult(View):
    status: str
    reason: str
    time: datetime


@dataclass(frozen=True)
class GeeStatus(View):
    name: str
    state: str
    reason: str
    next_run: datetime | None
    activation: str | None
    """The one that is running or waiting."""
    host: str | None
    last_result: LastResult | None
    spent_today_usd: float
    max_cost_usd_per_day: float
    problems: list[Problem]
    reserved_usd: float = 0
    """The most that its calls in flight could cost. It is not in `spent_today_usd`."""

    @property
    def why_held(self) -> str:
        return self.reason if self.state == "held" else ""


@dataclass(frozen=True)
class HostStatus(View):
    """A daemon, with the Gees that it is running."""

    name: str
    state: str
    pid: int
    version: str
    started_at: datetime
    running: list[str]


@dataclass(frozen=True)
class FleetStatus(View):
    revision: int
    now: datetime
    max_concurrent_activations: int
    gees: list[GeeStatus]
    """Those that were asked for. The rest is about the whole fleet."""
    states: dict[str, int]
    hosts: list[HostStatus]
    running_by_host: dict[str, int]
    """Activations, whether or not a daemon runs them."""
    sync: SyncStatus | None
    """None if the home follows no branch."""
    needs: list[Need] = field(default_factory=list)
    """What needs a person, with what has been acknowledged."""

    def json_form(self) -> list[GeeStatus]:
        return self.gees


@dataclass(frozen=True)
class Daemons(View):
    hosts: list[HostStatus]
    sync: SyncStatus | None


@operation("viewer")
def list_daemons(scope: Scope) -> Daemons:
    """The `hosts` and the `sync` of `gee daemon status`."""
    return Daemons(daemons(scope), sync_status(scope))


def daemons(scope: Scope) -> list[HostStatus]:
    host = scope.home.reader()
    with host.database.read() as connection:
        running = _running(connection, lapsed(connection, host.holder, host.clock.now()))
        seen = [activation for activation in running if scope.has_uid(activation.gee_uid)]
        return [_host_status(presence, seen) for presence in hosts.everyone(connection, host.holder)]


def check_database(home: Home) -> None:
    with home.reader().database.read() as connection:
        changes.latest(connection)


@host_operation
def watch_status(home: Home, actor: Actor, gee: str | None = None) -> Iterator[FleetStatus]:
    """Once a second, without end."""
    status = fleet_status(home, actor, gee)
    # By name from here on, so that watching outlives the removal of the Gee.
    wanted = None if gee is None else {listed.name for listed in status.gees}
    while True:
        yield status
        home.reader().clock.sleep(_REFRESH_SECONDS)
        status = _with_needs(scope_of(home, actor), wanted)


@operation("viewer")
def fleet_status(scope: Scope, gee: str | None = None) -> FleetStatus:
    """Each Gee's state and its reason, next run, last result and spend.

    An activation whose process has died is shown as ended, though only a writer closes it.
    """
    return _with_needs(scope, None if gee is None else {replica.name for replica in scope.gees_named(gee)})


def statuses(scope: Scope, names: Iterable[str]) -> list[GeeStatus]:
    """Of a few Gees, at a cost that does not grow with the fleet.

    Work that any one assignee may take shows as due for one of these, though another may get there first.
    """
    return _status(scope, [name for name in names if scope.has(name)]).gees


def needs_of(scope: Scope, gees: Sequence[GeeStatus]) -> list[Need]:
    """The part of the list that is about these Gees, with what has been acknowledged."""
    held = {gee.name: gee.why_held for gee in gees}
    return gather(replace(scope, names=frozenset(held)), held, only_gees=True)


def _with_needs(scope: Scope, wanted: set[str] | None) -> FleetStatus:
    if wanted is None:
        status = _status(scope, scope.names)
        found = gather(scope, {gee.name: gee.why_held for gee in status.gees})
    else:
        status = _status_of(scope, wanted)
        found = needs_of(scope, status.gees)
    return replace(status, needs=found)


def under_way(scope: Scope) -> dict[str, set[str]]:
    """The Gees that are running, waiting and paused. No Gee's files are looked at."""
    host = scope.home.reader()
    fleet, now = host.fleet(), host.clock.now()
    with host.database.read() as connection:
        ended = {activation.id for activation in lapsed(connection, host.holder, now)}
        uids = {"paused": pauses.Pauses(connection, fleet, now).paused_gees()}
        for state in activations.OPEN:
            going = activations.with_status(connection, state)
            uids[state] = {activation.gee_uid for activation in going if activation.id not in ended}
    return {state: set(filter(scope.has, fleet.gee_names(found))) for state, found in uids.items()}


def _status_of(scope: Scope, wanted: set[str]) -> FleetStatus:
    """Work for any one assignee is due for only the first in turn, so their rivals for it are judged too."""
    host, rivals = scope.home.reader(), set[str]()
    fleet = host.fleet()
    with host.database.read() as connection:
        free = {
            objective.uid: objective
            for objective in objectives.all_open(connection, fleet)
            if objective.is_free
        }
    latest = {name for name in wanted if name in fleet.gees}
    while latest:  # A rival's own rivals decide what it takes.
        shared = [
            uid
            for uid, objective in free.items()
            if any(objectives.is_assigned(fleet, objective, fleet.gees[name]) for name in latest)
        ]
        latest = {name for uid in shared for name in objectives.assignees(fleet, free.pop(uid))} - rivals
        rivals |= latest
    status = _status(scope, [name for name in wanted | rivals if scope.has(name)])
    gees = [listed for listed in status.gees if listed.name in wanted]
    return replace(status, gees=gees, states=Counter(listed.state for listed in gees))


def _status(scope: Scope, names: Collection[str] | None) -> FleetStatus:
    host = scope.home.reader()
    fleet, now = host.fleet(), host.clock.now()
    members = [
        Member(fleet, fleet.gees[name])
        for name in (fleet.gees if names is None else sorted(names))
        if name in fleet.gees
    ]
    only = None if names is None else [member.gee.uid for member in members]
    with host.database.read() as connection:
        present, ended = hosts.everyone(connection, host.holder), lapsed(connection, host.holder, now)
        running = _running(connection, ended)
        watching = [presence.watching_since for presence in present if presence.state == "running"]
        situation = Situation(connection, fleet, now, min(watching, default=now), only, ended)
        known = problems.by_gee(connection, only)
        spent = totals.amount_by_gee(
            connection, Window(start_of_day(now, fleet.settings.timezone), None, only)
        )
        reserved = totals.reserved_by_gee(connection, start_of_day(now, fleet.settings.timezone))
    moving, most = being_moved(host.home), fleet.settings.max_concurrent_activations

    def obstacle(member: Member) -> str:
        """What a daemon's host lacks is known only from the daemon: this shell may have other settings."""
        if member.gee.uid in moving:
            return "an apply is renaming or removing it"
        return _obstacle_anywhere(host, member) or (situation.schedule_state(member).held if watching else "")

    delay = "" if watching else "; no daemon is running"
    if len(running) >= most:
        delay = f"; max_concurrent_activations allows {most}"

    def status_of(member: Member, move: Move) -> GeeStatus:
        state, reason, next_run = _described(member, move, delay, now)
        activation, last = situation.open.get(member.gee.uid), situation.schedule_state(member)
        return GeeStatus(
            name=member.gee.name,
            state=state,
            reason=reason,
            next_run=next_run,
            activation=activation.id if activation else None,
            host=activation.host if activation and state == "running" else None,
            last_result=LastResult(last.status, last.reason, last.ended_at) if last.ended_at else None,
            spent_today_usd=max(spent[member.gee.uid] - reserved[member.gee.uid], 0) / MICRO,
            reserved_usd=reserved[member.gee.uid] / MICRO,
            max_cost_usd_per_day=own_cap(member.gee).usd,
            problems=[
                problem_view(problem)
                for problem in known.get(member.gee.uid, ())
                if not is_overtaken(problem, member, last, now)
            ],
        )

    gees = [status_of(*pair) for pair in _by_name(situation.moves(members, obstacle))]
    seen = [activation for activation in running if scope.has_uid(activation.gee_uid)]
    return FleetStatus(
        revision=fleet.revision,
        now=now,
        max_concurrent_activations=most,
        gees=gees,
        states=Counter(listed.state for listed in gees),
        hosts=[_host_status(presence, seen) for presence in present],
        running_by_host=Counter(activation.host for activation in seen),
        sync=sync_status(scope),
    )


def problem_view(problem: problems.Problem) -> Problem:
    return Problem(problem.message, problem.remedy, problem.seen_at)


def _running(connection: Connection, ended: Sequence[Activation]) -> list[Activation]:
    gone = {activation.id for activation in ended}
    return [
        activation
        for activation in activations.with_status(connection, "running")
        if activation.id not in gone
    ]


def _host_status(host: Presence, running: Sequence[Activation]) -> HostStatus:
    names = sorted(
        activation.gee_name
        for activation in running
        if (activation.host, activation.pid) == (host.name, host.pid)
    )
    return HostStatus(host.name, host.state, host.pid, host.version, host.started_at, names)


def _by_name(moves: Iterable[tuple[Member, Move]]) -> list[tuple[Member, Move]]:
    return sorted(moves, key=lambda pair: pair[0].gee.name)


def _described(member: Member, move: Move, delay: str, now: datetime) -> tuple[str, str, datetime | None]:
    if not isinstance(move, Wait):
        return "due", move.reason + delay, now
    if move.state not in ("running", "waiting", "paused", "held") and (tampering := unsound(member.gee)):
        return "held", tampering, None
    if move.state == "paused":  # Its reason says when the pause ends, which need not start a run.
        return move._replace(until=None)
    return move


def _obstacle_anywhere(host: Host, member: Member) -> str:
    if tampering := unsound(member.gee):
        return tampering
    try:
        check_model(*as_running(host, member.fleet, member.gee))
        check_room(host, member.gee)
    except GeeError as error:
        return error.message
    return ""
