"""The one way in for every event, and which of them a Gee takes next."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import get_args

from sqlalchemy import Connection

from reconciler.diagnostics import Unavailable
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resources.kinds import Key
from reconciler.resources.specs import Priority
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.features.triggers.children import ChildQueue, Held
from reconciler.runtime.features.triggers.event import Event, Quote
from reconciler.runtime.state import events, trigger_events
from reconciler.runtime.state import objectives as stored
from reconciler.runtime.state.activations import HOUR
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.objectives import Created, Progress
from reconciler.runtime.state.pauses import EVERYONE
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.state.trigger_events import PollMark, QueuedEvent
from reconciler.text import count

MOST_WAITING = 100
LARGEST_PAYLOAD = 1024 * 1024
SAME_BODY = timedelta(minutes=5)
MOST_FAILURES = 3
"""So many attempts at one event may fail before it is blocked."""
OUTDATED = "its event was cancelled"
"""Starts the reason of an activation that found its event outdated, and so had nothing to do."""
_UNWANTED = "its Trigger no longer listens for it"


class QueueFull(Unavailable):
    def __init__(self, trigger: str) -> None:
        super().__init__(
            f"{MOST_WAITING} events already wait for Trigger/{trigger}",
            "raise its max_per_hour, assign it more Gees, or cancel some with `gee objective update`",
        )


@dataclass(frozen=True)
class EventArrived(Payload):
    kind = "event"
    trigger: str
    event: str
    objective: str


@dataclass(frozen=True)
class EventPassedOver(Payload):
    kind = "passed_over"
    trigger: str
    reason: str


def source(fleet: AppliedFleet) -> Source:
    """For the audit trail. An event is no one Gee's until it is taken."""
    return Source(EVERYONE, EVERYONE, "", fleet.revision)


def uid_of(fleet: AppliedFleet, trigger: str) -> str:
    return fleet.stored.row(Key("Trigger", trigger)).uid


def is_lasting(key: str) -> bool:
    """Whether it names one event for good. A webhook's payload, sent again later, is a new event."""
    return not key.startswith("body:")


def add(
    connection: Connection, fleet: AppliedFleet, trigger: str, key: str, event: Event, now: datetime
) -> str:
    """Make an event's objective, and return its name. The caller has checked that its key is new."""
    trigger_uid = uid_of(fleet, trigger)
    if (waiting := len(trigger_events.waiting(connection, trigger_uid))) >= MOST_WAITING:
        raise QueueFull(trigger)
    # An event that is found again after a restore gets the same name, and so the same branch.
    uid = hashlib.sha256(f"{trigger_uid} {key}".encode(errors="replace")).hexdigest()[:16]
    if not is_lasting(key) or trigger_events.of_objective(connection, uid):
        uid = secrets.token_hex(8)
    name = "-".join(filter(None, (trigger[:40].rstrip("-"), str(event.number or ""), uid[:8])))
    spec = {"title": event.title, "claim": "one", "priority": fleet.stored.triggers[trigger].priority}
    nobody = {"all": False, "gees": [], "teams": [], "endeavors": []}
    assign = nobody | {"trigger": trigger_uid, "not": event.opened_by, "for": event.replied_to}
    stored.put_created(connection, Created(uid, name, spec, assign))
    # Events are taken in the order of this time, so those of one poll each get their own.
    stored.put_progress(connection, Progress(uid, updated_at=now + timedelta(microseconds=10 * waiting)))
    trigger_events.add(connection, QueuedEvent(uid, trigger_uid, key, now, event.model_dump(mode="json")))
    summary = f"Trigger/{trigger} has {event.title}, as the objective {name}"
    events.record(connection, source(fleet), now, EventArrived(trigger, event.kind, name), summary)
    return name


def add_webhook(
    connection: Connection,
    fleet: AppliedFleet,
    trigger: str,
    payload: str,
    key: str | None,
    sender: str,
    now: datetime,
) -> tuple[str | None, bool]:
    """Returns its objective's name, if that is still kept, and whether the event is new."""
    known_by = (
        f"{'key' if key else 'body'}:{hashlib.sha256((key or payload).encode(errors='replace')).hexdigest()}"
    )
    trigger_uid = uid_of(fleet, trigger)
    earlier = trigger_events.latest_with_key(connection, trigger_uid, known_by)
    if (
        trigger_events.seen(connection, trigger_uid, [known_by])
        if key
        else earlier and now - earlier.at < SAME_BODY
    ):
        objective = earlier and objectives.by_uid(connection, fleet, earlier.objective_uid)
        return (objective.name if objective else None), False
    event = Event(
        kind="webhook",
        by_stranger=fleet.stored.triggers[trigger].distrusts_payloads,
        strangers_text=False,
        quotes=[Quote(author=sender, fields={"payload": payload})],
    )
    name = add(connection, fleet, trigger, known_by, event, now)
    trigger_events.see(connection, trigger_uid, [known_by] if key else [], now)
    return name, True


def settle_trust(connection: Connection, fleet: AppliedFleet, entry: QueuedEvent) -> Event:
    """A webhook's event is a stranger's if its Trigger said so when it came, or says so when it is taken."""
    event = Event.model_validate(entry.event)
    if not event.repo and fleet.stored.triggers[fleet.trigger_names[entry.trigger_uid]].distrusts_payloads:
        event = event.model_copy(update={"by_stranger": True})
        trigger_events.change(connection, entry.objective_uid, event=event.model_dump(mode="json"))
    return event


def pass_over(
    connection: Connection,
    fleet: AppliedFleet,
    trigger: str,
    key: str,
    title: str,
    reason: str,
    now: datetime,
) -> None:
    """Log why an event starts nothing, once however often it is looked at."""
    trigger_uid, logged = uid_of(fleet, trigger), [f"{key} passed over"]
    if not trigger_events.seen(connection, trigger_uid, logged):
        trigger_events.see(connection, trigger_uid, logged, now)
        summary = f"Trigger/{trigger} passed over {title}: {reason}"
        events.record(connection, source(fleet), now, EventPassedOver(trigger, reason), summary)


def cancel(connection: Connection, fleet: AppliedFleet, objective_uid: str, why: str, now: datetime) -> None:
    if objective := objectives.by_uid(connection, fleet, objective_uid):
        objectives.add_note(connection, objective, why, objectives.SCHEDULER, now)
        objectives.set_status(connection, objective, "cancelled", objectives.SCHEDULER, now)


def supersede(connection: Connection, fleet: AppliedFleet, entry: QueuedEvent, now: datetime) -> None:
    cancel(connection, fleet, entry.objective_uid, "it has newer commits", now)
    trigger_events.forget(connection, entry)  # A force push may bring that head back.


def cancel_unwanted(connection: Connection, fleet: AppliedFleet, now: datetime) -> None:
    """Events that their Trigger, as it is now, would not take in."""
    for one in objectives.all_open(connection, fleet):
        if not one.trigger_uid or one.status == "in_progress":
            continue
        name, entry = (
            fleet.trigger_names.get(one.trigger_uid),
            trigger_events.of_objective(connection, one.uid),
        )
        if name is None:
            cancel(connection, fleet, one.uid, "its Trigger was removed", now)
        elif entry and not Event.model_validate(entry.event).is_wanted_by(fleet.stored.triggers[name]):
            cancel(connection, fleet, one.uid, _UNWANTED, now)


def follow_repo(
    connection: Connection,
    fleet: AppliedFleet,
    mark: PollMark,
    former_urls: Collection[str],
    name: str,
    now: datetime,
) -> None:
    """Give events their repository's new URL and `name`, and bring back those cancelled for the old one."""
    trigger = fleet.stored.triggers[fleet.trigger_names[mark.trigger_uid]]
    urls = {*former_urls, mark.repo}  # The URL may have changed, and changed back, between two polls.
    for entry in trigger_events.of_trigger(connection, mark.trigger_uid):
        event = Event.model_validate(entry.event)
        if event.repo not in urls or not event.kind.startswith(mark.kind):
            continue
        moved = {"repo": mark.repo, "name": name, "first_url": event.first_url or event.repo}
        event = event.model_copy(update=moved)
        trigger_events.change(connection, entry.objective_uid, event=event.model_dump(mode="json"))
        if event.is_wanted_by(trigger):
            _undo_cancelling(connection, fleet, entry.objective_uid, mark.since, now)


def _undo_cancelling(
    connection: Connection, fleet: AppliedFleet, uid: str, since: datetime, now: datetime
) -> None:
    """Only what `cancel_unwanted` did, and not before `since`: that repository had really been removed."""
    objective = objectives.by_uid(connection, fleet, uid)
    if not objective or objective.status != "cancelled":
        return
    notes = [note for note in stored.notes(connection, uid) if note.text.startswith(("status: ", _UNWANTED))]
    if len(notes) < 2:
        return
    reason, change = notes[-2:]
    if (reason.author, reason.text) == (objectives.SCHEDULER, _UNWANTED) and reason.at >= since:
        status = "blocked" if change.text.startswith("status: blocked") else "open"
        objectives.add_note(connection, objective, "its repository has a new name", objectives.SCHEDULER, now)
        objectives.set_status(connection, objective, status, objectives.SCHEDULER, now)


class Queue:
    """The events and children that need a Gee, for one look at the fleet. It writes nothing."""

    def __init__(
        self, connection: Connection, fleet: AppliedFleet, still_open: Sequence[Objective], now: datetime
    ) -> None:
        self._fleet = fleet
        self._taken: dict[str, Objective] = {}
        self._free: dict[str, list[Objective]] = defaultdict(list)
        needing = [
            one
            for one in still_open
            if one.status == "open" and (one.trigger_uid in fleet.trigger_names or one.parent_uid)
        ]
        for one in sorted(needing, key=_turn):
            if holder := one.progress.claimed_by:
                self._taken.setdefault(holder, one)
            elif one.trigger_uid:
                self._free[fleet.trigger_names[one.trigger_uid]].append(one)
        starts = trigger_events.starts_since(connection, now - HOUR) if self._free else {}
        self._starts = {name: starts.get(uid_of(fleet, name), []) for name in self._free}
        self._now, self._children = now, ChildQueue(connection, fleet, still_open, now)

    def next_for(self, gee: AppliedGee) -> Objective | Held | None:
        """One that it has begun comes first, and children last, since someone waits for each event."""
        if (begun := self._taken.get(gee.uid)) and self._reaches(begun, gee):
            return begun
        found, held = [], None
        for name in gee.spec.triggers.keys() & self._free.keys():
            first = next((one for one in self._free[name] if self._reaches(one, gee)), None)
            most, starts = gee.spec.triggers[name].max_per_hour, self._starts[name]
            if first and len(starts) < most:
                found.append(first)
            elif first:
                reason = f"max_per_hour of Trigger/{name} allows {count(most, 'event')}, and more wait"
                held = Held(reason, starts[-most] + HOUR if most else None)
        if found:
            return min(found, key=_turn)
        child = self._children.next_for(gee)
        return child if isinstance(child, Objective) else held or child

    def reserve(self, objective: Objective) -> None:
        """So that it wakes only one Gee."""
        if objective.is_free and objective.parent_uid:
            self._children.reserve(objective)
        elif objective.is_free:
            name = self._fleet.trigger_names[objective.trigger_uid or ""]
            self._free[name].remove(objective)
            self._starts[name].append(self._now)

    def _reaches(self, objective: Objective, gee: AppliedGee) -> bool:
        return objectives.is_assigned(self._fleet, objective, gee)


def _turn(objective: Objective) -> tuple[int, float]:
    since = objective.progress.updated_at
    return -get_args(Priority).index(objective.spec.priority), since.timestamp() if since else 0


def next_event(
    connection: Connection, fleet: AppliedFleet, gee: AppliedGee, now: datetime
) -> Objective | Held | None:
    if not (gee.spec.triggers or fleet.children):
        return None
    return Queue(connection, fleet, objectives.all_open(connection, fleet), now).next_for(gee)
