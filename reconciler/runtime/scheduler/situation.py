"""The runtime state that decides what is due, read in a few queries however many Gees there are."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet
from reconciler.runtime.context.wake import QUEUED
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.features.triggers.queue import Queue
from reconciler.runtime.scheduler.decisions import Activate, Facts, Move, OpenObjective, Wait, next_move
from reconciler.runtime.scheduler.roster import Member
from reconciler.runtime.scheduler.turns import Turns
from reconciler.runtime.state import activations, pauses, pulls, requests, schedule_state, wakeups
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.approvals import resumable
from reconciler.runtime.state.objectives import sightings
from reconciler.runtime.state.schedule_state import ScheduleState

Obstacle = Callable[[Member], str]
_NEVER = datetime.min.replace(tzinfo=UTC)


class Situation:
    def __init__(
        self,
        connection: Connection,
        fleet: AppliedFleet,
        now: datetime,
        watching_since: datetime,
        only: Collection[str] | None = None,
        lapsed: Sequence[Activation] = (),
    ) -> None:
        """With `only`, some Gees' uids, it knows of those Gees alone.

        A reader passes the `lapsed` activations, to see things as they will be once those are closed.
        """
        self._fleet, self._now, self._watching_since = fleet, now, watching_since
        self._schedule_states = schedule_state.everyone(connection, only)
        self._requested = requests.runs(connection)
        self.open = {
            activation.gee_uid: activation
            for activation in activations.with_status(connection, *activations.OPEN, only=only)
        }
        self._decided = {activation.gee_uid for activation in resumable(connection, only)}
        self._pauses = pauses.Pauses(connection, fleet, now)
        self._woken = {(wakeup.gee_uid, wakeup.trigger) for wakeup in wakeups.pending(connection, only)}
        self._reviewed = pulls.waking(connection)
        self._starts = activations.starts_in_last_hour(connection, now, only)
        self._in_review = pulls.in_review(connection)
        self._pull_urls = pulls.urls_in_review(connection) if self._in_review else {}
        self._seen = sightings(
            connection,
            only,
            ignoring=[activation.id for activation in lapsed if activation.stopped_before_acting],
        )
        for ended in lapsed:
            self._as_if_closed(connection, ended)
        found = objectives.all_open(connection, fleet)
        self._ranks = {objective.uid: rank for rank, objective in enumerate(found)}
        self._declared = {objective.uid: objective for objective in found if not objective.created}
        self._created = [
            (objective, objective.created.assign)
            for objective in found
            if objective.created and not objective.trigger_uid
        ]
        self._events = Queue(connection, fleet, found, now)
        self._resting_events: dict[str | None, list[Objective]] = defaultdict(list)
        for objective in found:
            if objective.has_own_activation and objective.status != "open":
                self._resting_events[objective.progress.claimed_by].append(objective)

    def _as_if_closed(self, connection: Connection, ended: Activation) -> None:
        uid = ended.gee_uid
        self.open.pop(uid, None)
        self._schedule_states[uid] = self._schedule_states.get(uid, ScheduleState(uid)).after(ended)
        if ended.stopped_before_acting:
            self._woken |= {(uid, trigger) for trigger in wakeups.taken_by(connection, ended.id)}
        if ended.stopped_before_acting and pulls.was_handed_to(connection, ended.id):
            self._reviewed.add(uid)

    def schedule_state(self, member: Member) -> ScheduleState:
        uid = member.gee.uid
        return member.brought_up_to_date(self._schedule_states.get(uid) or ScheduleState(uid), self._now)

    def moves(
        self, members: Iterable[Member], obstacle: Obstacle, turns: Turns | None = None
    ) -> Iterator[tuple[Member, Move]]:
        """In turn: whoever started longest ago comes first, so none starves.

        A free objective wakes only the first who can take it. `obstacle` is asked only of those who are due.
        """
        reserved: set[str] = set()
        waiting = sorted(members, key=self._turn)
        for member in turns.order(waiting) if turns else waiting:
            assigned = self._assigned(member, reserved)
            mine = objectives.workable(assigned, member.gee.uid)
            event = self._events.next_for(member.gee)
            facts = self._facts(member, mine)._replace(
                event=event.name if isinstance(event, Objective) else event,
                dependents=[objective.name for objective in assigned if objective.waits_for],
            )
            move = next_move(member, facts, self._now)
            if not isinstance(move, Wait) and (reason := obstacle(member)):
                move = next_move(member, facts._replace(obstacle=reason), self._now)
            if isinstance(move, Activate) and isinstance(event, Objective) and move.trigger in QUEUED:
                self._events.reserve(event)
            elif isinstance(move, Activate):
                reserved.update(objective.uid for objective in mine if objective.is_free)
            yield member, move

    def _turn(self, member: Member) -> datetime:
        state = self._schedule_states.get(member.gee.uid)
        return (state and state.started_at) or _NEVER

    def _assigned(self, member: Member, reserved: set[str]) -> list[Objective]:
        found = [
            objective
            for objective, assign in self._created
            if objectives.reaches(assign, self._fleet, member.gee)
        ]
        if self._declared:
            uids = (objective.uid for objective in self._fleet.objectives_for(member.gee))
            found += [self._declared[uid] for uid in uids if uid in self._declared]
        return sorted(
            (objective for objective in found if objective.uid not in reserved),
            key=lambda objective: self._ranks[objective.uid],
        )

    def _facts(self, member: Member, mine: list[Objective]) -> Facts:
        uid = member.gee.uid
        return Facts(
            self.schedule_state(member),
            self._watching_since,
            activation=self.open.get(uid),
            decided=uid in self._decided,
            hold=self._pauses.of(uid),
            resumed_at=self._pauses.resumed_at(uid),
            has_message=(uid, wakeups.MESSAGE) in self._woken,
            has_grant=(uid, wakeups.GRANT) in self._woken,
            has_feedback=uid in self._reviewed,
            tasks=[self._task(uid, objective) for objective in mine] + self._at_rest(uid),
            starts=self._starts.get(uid, ()),
            requested_by=self._requested[uid].by if uid in self._requested else None,
        )

    def _at_rest(self, gee_uid: str) -> list[OpenObjective]:
        """Its events and children that wait for a person. `status` tells of them. They hold nothing up."""
        resting = self._resting_events.get(gee_uid, ())
        return [
            OpenObjective(
                objective.name,
                "blocked" if objective.status == "blocked" else "in review",
                self._pull_urls.get(objective.uid, ()),
            )
            for objective in resting
        ]

    def _task(self, gee_uid: str, objective: Objective) -> OpenObjective:
        pair = gee_uid, objective.uid
        if objective.status == "blocked":
            return OpenObjective(objective.name, "blocked")
        if pair in self._in_review:
            return OpenObjective(objective.name, "in review", self._pull_urls.get(objective.uid, ()))
        return OpenObjective(
            objective.name, "begun" if pair in self._seen and not objective.is_free else "new"
        )
