"""The children of an Objective with `for_each`, each of which is carried out as an event in its repository.

This has what differs from a Trigger's events: whose turn it is, and what an ending means.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resources.repos import repo_key
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.state import events, pulls, schedule_state, trigger_events
from reconciler.runtime.state import objectives as stored
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.payloads import Called, CallFinished
from reconciler.runtime.state.trigger_events import QueuedEvent
from reconciler.text import listing

ALREADY_PROPOSED = "its repository has a pull request for this already"
"""Starts the reason of an activation that therefore had nothing to do."""
PAUSE_FOR_EACH_FAILURE = timedelta(minutes=5)
TASK = (
    "Do your objective in this repository alone. The others get activations of their own. If it needs a "
    "change, open one pull request, since your checkout is removed afterwards. If it needs none, say so. "
    "If you cannot do it, mark the objective `blocked`, and say why."
)
_ALWAYS = datetime.min.replace(tzinfo=UTC)
_AFTER_PULL = {"merged": "done", "closed": "blocked"}


class Held(NamedTuple):
    """Work waits, but none of it may start for now."""

    reason: str
    until: datetime | None


class ChildQueue:
    """The children that no Gee has taken, for one look at the fleet. It writes nothing."""

    def __init__(
        self, connection: Connection, fleet: AppliedFleet, still_open: Iterable[Objective], now: datetime
    ) -> None:
        self._fleet, self._now = fleet, now
        self._families = {
            parent.uid: _Family(connection, parent)
            for parent in still_open
            if any(map(_needs_a_gee, parent.children))
        }

    def next_for(self, gee: AppliedGee) -> Objective | Held | None:
        held = None
        for family in self._families.values():
            own = [child for child in family.free if objectives.is_assigned(self._fleet, child, gee)]
            if not own:
                continue
            first = min(own, key=family.not_before)
            if len(family.busy) >= family.parent.spec.max_open_pull_requests:
                held = held or Held(family.why_full(), None)
            elif (until := family.not_before(first)) > self._now:
                held = Held(f"{first.name} failed, and is tried again", until)
            else:
                return first
        return held

    def reserve(self, child: Objective) -> None:
        family = self._families[child.parent_uid or ""]
        family.free.remove(child)
        family.busy.add(child.uid)


class _Family:
    def __init__(self, connection: Connection, parent: Objective) -> None:
        self.parent = parent
        self.free = list(filter(_needs_a_gee, parent.children))
        self._pulls = pulls.unfinished_under(connection, parent.uid)
        taken = (child for child in parent.children if child.status == "open" and not child.is_free)
        self.busy = {
            *(pull.objective_uid for pull in self._pulls),
            *(child.uid for child in taken),
            *trigger_events.under_way(connection, parent.uid),
        }
        """The children that have a pull request, or may be about to open one."""
        entries = trigger_events.of_trigger(connection, parent.uid)
        self._failures = {entry.objective_uid: entry.failures for entry in entries}

    def not_before(self, child: Objective) -> datetime:
        """One that has failed pauses, and comes after all that have not."""
        failures, failed_at = self._failures.get(child.uid), child.progress.updated_at
        return failed_at + PAUSE_FOR_EACH_FAILURE * failures if failures and failed_at else _ALWAYS

    def why_full(self) -> str:
        most, urls = self.parent.spec.max_open_pull_requests, [pull.url for pull in self._pulls if pull.url]
        remedy = f"; merge or close {listing(urls, 3)}" if urls else ""
        return (
            f"max_open_pull_requests of Objective/{self.parent.name} allows {most:,}, and more wait{remedy}"
        )


def _needs_a_gee(child: Objective) -> bool:
    return child.status == "open" and child.is_free and not child.waits_for


def event_for(repo: str) -> Event:
    return Event(kind="objective", repo=repo)


def enqueue(connection: Connection, child: Objective, now: datetime) -> None:
    """As it is taken. It keeps one entry for good, which counts its rounds and its failures."""
    event = event_for(child.repo).model_dump(mode="json")
    if trigger_events.of_objective(connection, child.uid):
        trigger_events.change(connection, child.uid, event=event)
    else:
        entry = QueuedEvent(child.uid, child.parent_uid or "", repo_key(child.repo), now, event)
        trigger_events.add(connection, entry)


def ran_out_of_money(connection: Connection, ended: Activation) -> bool:
    """At a daily or monthly cap, which says little against the child."""
    return ended.status == "stopped" and bool(schedule_state.get(connection, ended.gee_uid).cap_label)


def status_by_pull(connection: Connection, child_uid: str, ended: Activation) -> tuple[str, str] | None:
    """With why. A child that has pushed is not done again, however its activation ended."""
    if pulls.is_in_review(connection, child_uid):
        return "in_progress", "its pull request is in review"
    if ended.status != "done" and pulls.unfinished(connection, child_uid):
        return "in_progress", "its pull request is being opened"
    if ended.status == "done" and (refusal := _why_not_proposed(connection, ended)):
        return "blocked", f"its pull request was not opened: {refusal}"
    return None


def _why_not_proposed(connection: Connection, ended: Activation) -> str:
    """Empty unless its last call of OpenPullRequest was denied, or failed."""
    why = ""
    for entry in events.find(connection, activation_id=ended.id):
        if (call := entry.payload(Called)) and call.tool == "OpenPullRequest":
            why = call.reason
        elif (result := entry.payload(CallFinished)) and result.tool == "OpenPullRequest":
            why = result.output if result.is_error else ""
    return why


def after_failure(connection: Connection, entry: QueuedEvent, ended: Activation) -> None:
    """The child waits behind the others. If its checkout failed, the Gee need not back off from those."""
    progress = stored.progress(connection, [entry.objective_uid])[entry.objective_uid]
    if progress.status == "open":
        stored.put_progress(connection, replace(progress, claimed_by=None, updated_at=ended.ended_at))
    if entry.started_at is None:
        state = schedule_state.get(connection, ended.gee_uid)
        schedule_state.put(connection, [state._replace(failures=state.failures - 1)])


def catch_up(connection: Connection, fleet: AppliedFleet, now: datetime) -> None:
    """Move on each child whose pull request never opened, or ended while the child was out of the fleet."""
    waiting = [child for child in objectives.children(connection, fleet) if child.status == "in_progress"]
    busy: set[str | None] = set()
    for parent_uid in {child.parent_uid or "" for child in waiting}:
        busy.update(pull.objective_uid for pull in pulls.unfinished_under(connection, parent_uid))
        busy.update(trigger_events.under_way(connection, parent_uid))
    for child in waiting:
        own = [] if child.uid in busy else pulls.of_objective(connection, child.uid)
        # One that ended before the child last moved is of an earlier round.
        current = [pull for pull in own if (pull.ended_at or now) >= (child.progress.updated_at or now)]
        if current:
            status = _AFTER_PULL.get(current[-1].state, "open")
            objectives.set_status(connection, child, status, objectives.SCHEDULER, now)
