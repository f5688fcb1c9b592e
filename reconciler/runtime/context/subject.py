"""The Gee that some work is done for."""

from dataclasses import dataclass

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.limits import Limits, limits_of
from reconciler.runtime.state.events import Source
from reconciler.runtime.stops import Cancelled


@dataclass
class Subject:
    host: Host
    fleet: AppliedFleet
    gee: AppliedGee
    activation_id: str

    @property
    def source(self) -> Source:
        return Source(self.gee.uid, self.gee.name, self.activation_id, self.fleet.revision)

    @property
    def limits(self) -> Limits:
        return limits_of(self.gee.spec)

    def refresh(self) -> None:
        """Take up a revision that was applied meanwhile, so that a tightened guardrail binds at once."""
        fleet = self.host.fleet()
        if fleet.revision != self.fleet.revision:
            gee = find_by_uid(fleet, self.gee.uid, self.gee.name)
            if gee is None:
                raise Cancelled(f"revision {fleet.revision} removed the Gee")
            self.fleet, self.gee = fleet, gee
