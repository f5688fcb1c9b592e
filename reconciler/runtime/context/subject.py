"""The Gee that some work is done for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.behaviour import Behaviour
from reconciler.resolve.authority.withholding import Exposure
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.windows import in_zone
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
    apart: str = ""
    """Names its checkouts and HOME, if they are not the Gee's usual ones."""
    exposed: bool = False
    """Whether a stranger caused the work, or wrote the text or code that it is about."""
    exposure: Exposure | None = None
    origin: str = ""
    """If it is exposed: the repository or Trigger that the event came from, whose kept memories it sees."""
    _narrowings: tuple[Callable[[EffectiveGee], EffectiveGee], ...] = ()
    _behaviour: Behaviour | None = None
    is_promoted: bool = True
    """False if its version gets only a share of the Gee's work, or is only finishing some."""

    def take_behaviour(self, behaviour: Behaviour | None, *, is_promoted: bool) -> None:
        """Run one version, under later revisions too. Call it before any narrowing."""
        self._behaviour, self.is_promoted = behaviour, is_promoted
        self.fleet, self.gee = self._as_its_version(self.fleet, self.gee)

    def _as_its_version(self, fleet: AppliedFleet, gee: AppliedGee) -> tuple[AppliedFleet, AppliedGee]:
        """A version that needs what the revision denies gives way to the applied one."""
        if self._behaviour and not self._behaviour.denial(fleet.settings, gee.spec):
            return self._behaviour.laid_over(fleet, gee)
        return fleet, gee

    def narrow(self, narrowed: Callable[[EffectiveGee], EffectiveGee]) -> None:
        """Hold the Gee to less than its manifest gives it, under later revisions too."""
        self._narrowings = (*self._narrowings, narrowed)
        self.gee = replace(self.gee, spec=narrowed(self.gee.spec))

    @property
    def declared(self) -> EffectiveGee:
        """As applied, before any narrowing. Only for what the host does on the Gee's behalf."""
        return self.fleet.gee(self.gee.name).spec

    @property
    def source(self) -> Source:
        return Source(self.gee.uid, self.gee.name, self.activation_id, self.fleet.revision)

    @property
    def limits(self) -> Limits:
        return limits_of(self.gee.spec)

    def local_time(self) -> datetime:
        """Now, in the Fleet's zone, which call rules go by."""
        return in_zone(self.host.clock.now(), self.fleet.settings.timezone)

    def refresh(self) -> None:
        """Take up a revision that was applied meanwhile, so that a tightened guardrail binds at once."""
        fleet = self.host.fleet()
        if fleet.revision != self.fleet.revision:
            gee = find_by_uid(fleet, self.gee.uid, self.gee.name)
            if gee is None:
                raise Cancelled(f"revision {fleet.revision} removed the Gee")
            fleet, gee = self._as_its_version(fleet, gee)
            for narrowed in self._narrowings:
                gee = replace(gee, spec=narrowed(gee.spec))
            self.fleet, self.gee = fleet, gee
