"""The Gees of one revision, with what every look at the schedule asks of each."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.limits import budget_caps, limits_of
from reconciler.runtime.scheduler.heartbeats import Cron, Heartbeat, heartbeat_of
from reconciler.runtime.state.schedule_state import ScheduleState
from reconciler.runtime.state.spend import Cap


@dataclass(frozen=True)
class Member:
    fleet: AppliedFleet
    gee: AppliedGee

    @property
    def spec(self) -> EffectiveGee:
        return self.gee.spec

    @property
    def budget_zone(self) -> str:
        return self.fleet.settings.timezone

    @cached_property
    def heartbeat(self) -> Heartbeat | None:
        return heartbeat_of(self.spec, self.fleet.settings.timezone)

    @cached_property
    def most_an_hour(self) -> int:
        return limits_of(self.spec).max_activations_per_hour

    @cached_property
    def schedule(self) -> str:
        return " ".join(map(str, self.heartbeat or ()))

    def budget_caps(self) -> tuple[Cap, ...]:
        return budget_caps(self.fleet, self.gee)

    def brought_up_to_date(self, state: ScheduleState, now: datetime) -> ScheduleState:
        """A changed Gee gets another chance, and a new cron line owes nothing from before it was applied."""
        if state.content != self.gee.row.content:
            failures = 0 if state.content else state.failures
            state = state._replace(content=self.gee.row.content, failures=failures)
        if state.heartbeat != self.schedule:
            served = state.served if state.heartbeat and state.started_at else None
            if isinstance(self.heartbeat, Cron):
                since = in_force_since(self.fleet, now)
                served = max(served or since, since)
            state = state._replace(heartbeat=self.schedule, served=served)
        return state


def in_force_since(fleet: AppliedFleet, now: datetime) -> datetime:
    revision = fleet.stored.snapshot.revision
    assert revision
    return min(datetime.fromisoformat(revision.time), now)


class Roster:
    def __init__(self, fleet: AppliedFleet, before: "Roster | None" = None) -> None:
        self.fleet = fleet
        self.members = {gee.uid: Member(fleet, gee) for gee in fleet.gees.values()}
        known = before.members if before and before.fleet.settings == fleet.settings else {}
        self.changed = {
            uid
            for uid, member in self.members.items()
            if uid not in known or known[uid].gee.row.content != member.gee.row.content
        }
        """The uids of those that may be scheduled otherwise than in the roster before."""
