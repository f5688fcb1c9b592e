"""Each Gee's state, from the same decisions that the daemon acts on."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from reconciler.diagnostics import GeeError
from reconciler.runtime.activation.lifecycle import sweep
from reconciler.runtime.activation.readiness import check_runnable, unsound
from reconciler.runtime.clock import start_of_day
from reconciler.runtime.folder_moves import being_moved
from reconciler.runtime.host import Host
from reconciler.runtime.scheduler.decisions import Move, Wait
from reconciler.runtime.scheduler.roster import Member, Roster
from reconciler.runtime.scheduler.situation import Situation
from reconciler.runtime.state import activations, hosts, spend
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.hosts import Presence
from reconciler.runtime.state.schedule_state import ScheduleState
from reconciler.runtime.state.spend import MICRO


@dataclass(frozen=True)
class GeeStatus:
    name: str
    state: str
    reason: str
    next_run: datetime | None
    activation: Activation | None
    """The one that is running or waiting."""
    last: ScheduleState
    spent_today_usd: float
    max_cost_usd_per_day: float


@dataclass(frozen=True)
class FleetStatus:
    revision: int
    now: datetime
    max_concurrent_activations: int
    hosts: list[Presence]
    running: list[Activation]
    gees: list[GeeStatus]


def daemons(host: Host) -> tuple[list[Presence], list[Activation]]:
    """The daemons, and what is running anywhere."""
    sweep(host)
    with host.database.read() as connection:
        return hosts.everyone(connection, host.holder), activations.with_status(connection, "running")


def fleet_status(host: Host, roster: Roster) -> FleetStatus:
    fleet, now = roster.fleet, host.clock.now()
    present, running = daemons(host)
    watching = [one.watching_since for one in present if one.state == "running"]
    spent = Counter[str]()
    with host.database.read() as connection:
        situation = Situation(connection, fleet, now, min(watching, default=now))
        for total in spend.totals(connection, start_of_day(now, fleet.settings.timezone)):
            spent[total.gee_uid] += total.amount
    moving, most = being_moved(host.home), fleet.settings.max_concurrent_activations

    def obstacle(member: Member) -> str:
        """What a daemon's host lacks is known only from the daemon: this shell may have other settings."""
        if member.gee.uid in moving:
            return "an apply is renaming or removing it"
        return _obstacle_anywhere(member) or (situation.schedule_state(member).held if watching else "")

    delay = "" if watching else "; no daemon is running"
    if len(running) >= most:
        delay = f"; max_concurrent_activations allows {most}"
    gees = [
        GeeStatus(
            member.gee.name,
            *_described(member, move, delay, now),
            situation.open.get(member.gee.uid),
            situation.schedule_state(member),
            spent[member.gee.uid] / MICRO,
            member.daily_caps()[0].usd,
        )
        for member, move in _by_name(situation.moves(roster.members.values(), obstacle))
    ]
    return FleetStatus(fleet.revision, now, most, present, running, gees)


def _by_name(moves: Iterable[tuple[Member, Move]]) -> list[tuple[Member, Move]]:
    return sorted(moves, key=lambda pair: pair[0].gee.name)


def _described(member: Member, move: Move, delay: str, now: datetime) -> tuple[str, str, datetime | None]:
    if not isinstance(move, Wait):
        return "due", move.reason + delay, now
    if move.state not in ("running", "waiting", "paused", "held") and (tampering := unsound(member.gee)):
        return "held", tampering, None
    return move


def _obstacle_anywhere(member: Member) -> str:
    if tampering := unsound(member.gee):
        return tampering
    try:
        check_runnable(member.fleet, member.gee)
    except GeeError as error:
        return error.message
    return ""
