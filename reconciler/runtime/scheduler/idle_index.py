"""The Gees that a look at the schedule can pass over, so that its cost follows the work, not the fleet."""

import heapq
from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection

from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.scheduler.decisions import Move, Wait
from reconciler.runtime.scheduler.roster import Roster
from reconciler.runtime.state import activations, pulls, requests, wakeups


class IdleIndex:
    """A Gee that was found idle sleeps until its next heartbeat, or until the state names it.

    So each cause for which `next_move` can start an idle Gee must be in `_called_for`. One that is missed
    there only makes the Gee late, since the dispatcher wakes everyone once a minute.
    """

    def __init__(self) -> None:
        self._awake: set[str] = set()
        self._alarms: list[tuple[datetime, str]] = []
        self._until: dict[str, datetime] = {}

    def wake(self, uids: Iterable[str]) -> None:
        self._awake.update(uids)

    def awake(self, connection: Connection, roster: Roster, now: datetime) -> set[str]:
        """The uids of the Gees that may have something to do."""
        while self._alarms and self._alarms[0][0] <= now:
            until, uid = heapq.heappop(self._alarms)
            if self._until.get(uid) == until:
                del self._until[uid]
                self._awake.add(uid)
        self._awake = {
            uid for uid in (*self._awake, *_called_for(connection, roster)) if uid in roster.members
        }
        return set(self._awake)

    def judged(self, uid: str, move: Move) -> None:
        if isinstance(move, Wait) and move.state in ("idle", "manual"):
            self._awake.discard(uid)
            if move.until and move.until != self._until.get(uid):
                self._until[uid] = move.until
                heapq.heappush(self._alarms, (move.until, uid))

    @property
    def next_alarm(self) -> datetime | None:
        return self._alarms[0][0] if self._alarms else None


def _called_for(connection: Connection, roster: Roster) -> set[str]:
    uids = {*requests.runs(connection), *pulls.waking(connection)}
    uids.update(wakeup.gee_uid for wakeup in wakeups.pending(connection))
    uids.update(activation.gee_uid for activation in activations.with_status(connection, *activations.OPEN))
    fleet = roster.fleet
    # The events of one Trigger all have the same assignees, and a child's are among its parent's.
    still_open = objectives.all_open(connection, fleet)
    distinct = {
        objective.trigger_uid or objective.uid: objective
        for objective in still_open
        if not objective.parent_uid
    }
    for objective in distinct.values():
        uids.update(fleet.gee_uids[name] for name in objectives.assignees(fleet, objective))
    return uids
