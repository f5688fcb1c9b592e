"""The Gee that some work is done for."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resolve.authority.withholding import Exposure
from reconciler.resolve.effective import EffectiveGee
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

    def refresh(self) -> None:
        """Take up a revision that was applied meanwhile, so that a tightened guardrail binds at once."""
        fleet = self.host.fleet()
        if fleet.revision != self.fleet.revision:
            gee = find_by_uid(fleet, self.gee.uid, self.gee.name)
            if gee is None:
                raise Cancelled(f"revision {fleet.revision} removed the Gee")
            for narrowed in self._narrowings:
                gee = replace(gee, spec=narrowed(gee.spec))
            self.fleet, self.gee = fleet, gee
