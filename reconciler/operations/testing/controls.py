"""What recorded work is compared with while a Gee's applied version is a canary, or is undone."""

from typing import NamedTuple

from reconciler.home.behaviour import Behaviour
from reconciler.home.rollouts import VersionId
from reconciler.runtime.host import Host
from reconciler.runtime.rollouts.tracking import Tracker, is_tracked


class Promoted(NamedTuple):
    """The version that gets most of a Gee's work, or all of it, in place of the applied one."""

    version: VersionId
    behaviour: Behaviour
    applied_version: int


def promoted_in_place(host: Host, gee_name: str) -> Promoted | None:
    """None if the applied version gets all the work."""
    fleet = host.fleet()
    gee = fleet.gee(gee_name)
    if not is_tracked(fleet, gee):
        return None
    with host.database.read() as connection:
        tracker = Tracker(connection, fleet, gee)
        rollout = tracker.rollout
        if rollout.state == "stable" or tracker.obstacle():
            return None
        behaviour = tracker.behaviour(rollout.promoted[-1].number)
    return Promoted(rollout.promoted[-1], behaviour, rollout.declared.number) if behaviour else None


def unpromoted_gees(host: Host) -> set[str]:
    """Those whose applied version is still to be proved, so that it is itself a change to test."""
    return {name for name in host.fleet().gees if promoted_in_place(host, name)}
