"""The Gees whose version a plan changes."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from reconciler.plan.model import Change, VersionChange
from reconciler.resolve.authority.fields import versioned_fields
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.versions import version_of
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


def version_changes(
    before: FleetView,
    after: ResolvedFleet,
    applied_as: Mapping[Key, Key],
    changes: Sequence[Change],
    touched: Collection[str],
) -> Iterator[VersionChange]:
    """A new Gee has no version to differ from. One that is not `touched` may, by a Trigger or the Fleet."""
    changed = {change.key for change in changes}
    shared = ("models", *versioned_fields("Fleet"))
    fleet_changed = any(getattr(before.settings, name) != getattr(after.settings, name) for name in shared)
    tested = (after.outlines.get(test.gee) for test in after.tests.values())
    tests = Counter(gee.declared_as for gee in tested if gee)
    for name, gee in after.examined_gees.items():
        reached = fleet_changed or name in touched or any(Key("Trigger", t) in changed for t in gee.triggers)
        previous = applied_as.get(Key("Gee", name)) if reached else None
        if previous and (fields := version_of(before, previous.name).differences(version_of(after, name))):
            yield VersionChange(
                name, fields, tests[gee.declared_as], gee.rollout.share if gee.rollout else None
            )
