"""Bringing runtime state in line with a new revision, and with the objectives' schedules."""

from datetime import datetime
from functools import cache

from sqlalchemy import Connection

from reconciler.cron import latest_slot, next_slot
from reconciler.home.applied import AppliedFleet
from reconciler.runtime.activation.lifecycle import close
from reconciler.runtime.features.authority.feature import wake_the_granted
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.features.triggers import queue
from reconciler.runtime.scheduler.roster import Roster, in_force_since
from reconciler.runtime.state import activations, events, pauses, pulls, requests, schedule_state
from reconciler.runtime.state import objectives as stored
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.lapses import orphaned
from reconciler.runtime.state.objectives import ScheduleRound
from reconciler.runtime.state.payloads import RequestWithdrawn
from reconciler.runtime.state.schedule_state import ScheduleState


def take_up(connection: Connection, roster: Roster, now: datetime) -> None:
    """Once for each revision."""
    known = schedule_state.everyone(connection, roster.changed)
    latest = (
        roster.members[uid].brought_up_to_date(known.get(uid) or ScheduleState(uid), now)
        for uid in roster.changed
    )
    schedule_state.put(connection, [state for state in latest if state != known.get(state.gee_uid)])
    for orphan in orphaned(connection, roster.fleet, now):
        close(connection, orphan, orphan.status, orphan.reason, now)
    for removed in requests.runs(connection).keys() - roster.members.keys():
        requests.take_run(connection, removed)
    objectives.pin_groups(connection, roster.fleet)
    queue.cancel_unwanted(connection, roster.fleet, now)
    wake_the_granted(connection, roster.fleet, now)
    still_open = {objective.uid for objective in objectives.all_open(connection, roster.fleet)}
    for uid in {uid for _, uid in stored.sightings(connection)} - still_open:
        stored.forget_sightings(connection, "uid", uid)


def expire_run_requests(connection: Connection, roster: Roster, now: datetime) -> None:
    """Whoever asked no longer expects it, and may have lost their role."""
    for uid, asked in requests.runs(connection).items():
        if now - asked.at > requests.RUN_LIFETIME and uid in roster.members:
            requests.take_run(connection, uid)
            source = Source(uid, roster.members[uid].gee.name, "", roster.fleet.revision)
            summary = f"the run that {asked.by} asked for did not start within a day"
            events.record(connection, source, now, RequestWithdrawn(objectives.SCHEDULER), summary)


def release_claims(connection: Connection, roster: Roster, now: datetime) -> None:
    """Of Gees that are gone or no longer assigned, unless their work is still running or under review.

    An event or a child does not wait for a paused Gee either.
    """
    known_pauses = pauses.Pauses(connection, roster.fleet, now)
    busy = {activation.gee_uid for activation in activations.with_status(connection, *activations.OPEN)}
    for objective in objectives.all_open(connection, roster.fleet):
        holder = objective.progress.claimed_by
        if not holder or holder in busy:
            continue
        if not _is_assigned(roster, objective, holder):
            why = "its Gee no longer has it"
        elif objective.has_own_activation and objective.status == "open" and known_pauses.of(holder):
            why = "its Gee is paused"
        else:
            continue
        if not pulls.unfinished(connection, objective.uid):
            objectives.release(connection, objective)
            objectives.add_note(connection, objective, f"released: {why}", objectives.SCHEDULER, now)


def _is_assigned(roster: Roster, objective: Objective, gee_uid: str) -> bool:
    member = roster.members.get(gee_uid)
    return bool(member and objectives.is_assigned(roster.fleet, objective, member.gee))


def reopen_scheduled(connection: Connection, fleet: AppliedFleet, now: datetime) -> datetime | None:
    """However many slots have passed, an objective reopens once. Returns the next slot of any."""
    zone, rounds, coming = fleet.settings.timezone, stored.rounds(connection), []
    slot_after = cache(next_slot)  # An Objective's children all ask the same.
    for objective in objectives.scheduled(connection, fleet):
        cron = objective.spec.schedule
        assert cron
        known = rounds.pop(objective.uid, None)
        schedule = _schedule_of(objective, fleet)
        served = known.served if known and known.schedule == schedule else in_force_since(fleet, now)
        if slot_after(cron, zone, served) <= now:
            served = latest_slot(cron, zone, now)
            _reopen(connection, objective, now)
        if ScheduleRound(schedule, served) != known:
            stored.put_round(connection, objective.uid, ScheduleRound(schedule, served))
        coming.append(slot_after(cron, zone, served))
    for unscheduled in rounds:
        stored.put_round(connection, unscheduled, None)
    return min(coming, default=None)


def skip_scheduled(connection: Connection, fleet: AppliedFleet, now: datetime) -> None:
    """So that no slot up to now reopens an objective."""
    for objective in objectives.scheduled(connection, fleet):
        stored.put_round(connection, objective.uid, ScheduleRound(_schedule_of(objective, fleet), now))


def _schedule_of(objective: Objective, fleet: AppliedFleet) -> str:
    return f"{objective.spec.schedule} {fleet.settings.timezone}"


def _reopen(connection: Connection, objective: Objective, now: datetime) -> None:
    """One that is still being worked on keeps its claim, and only wakes its Gees again."""
    if objective.status in ("open", "in_progress"):
        stored.forget_sightings(connection, "uid", objective.uid)
    else:
        objectives.set_status(connection, objective, "open", objectives.SCHEDULER, now)
