"""Which Tests a command means, and the fleet that they run in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from reconciler.diagnostics import Diagnostic, NotFound, suggest
from reconciler.manifest.load import Manifests
from reconciler.operations.review.branches import review
from reconciler.operations.testing.unreviewed import confine
from reconciler.plan.checking import read_fleet
from reconciler.plan.planner import Consent
from reconciler.resolve.fleet import ResolvedFleet, successor
from reconciler.resolve.policy import Policy, under_policy
from reconciler.resolve.tests import ResolvedTest
from reconciler.resolve.versions import version_of
from reconciler.resolve.view import FleetView
from reconciler.text import listing


@dataclass(frozen=True)
class TestSelection:
    fleet: ResolvedFleet
    tests: list[ResolvedTest]
    changed_gees: list[str]
    """Those of the chosen Gees whose version differs from the base or, without one, the applied version."""
    warnings: tuple[Diagnostic, ...] = ()
    rerun_gees: Sequence[str] = ()
    """Those whose recorded work is to be run again, by the names of their manifests."""
    refused_gees: Mapping[str, str] = field(default_factory=dict)
    refused_tests: Mapping[str, str] = field(default_factory=dict)
    """Why each of these cannot be run before its manifests are reviewed."""

    @property
    def untested(self) -> list[str]:
        """By the names of their manifests."""
        tested = {_declared_as(self.fleet, test.gee) for test in self.fleet.tests.values()}
        return sorted({_declared_as(self.fleet, name) for name in self.changed_gees} - tested)


def select_tests(
    names: Sequence[str],
    files: Sequence[str],
    overlays: Sequence[str],
    gee: str | None,
    base: str | None,
    policy: Policy,
    applied: FleetView | None = None,
    *,
    unreviewed: bool = False,
) -> TestSelection:
    """Raises if the names and the Gee match nothing. A base may then leave none.

    With `applied`, recorded work is chosen too, and there need be no Test.
    """
    if base is None:
        fleet, warnings = read_fleet(files, overlays, policy=policy)
        tests = _named(fleet, names, gee, may_be_none=bool(applied))
        changed = [name for name in _changed(applied, fleet) if _is_meant(fleet, name, gee)]
        if applied and not changed:
            whose = f"the version of {gee} is" if gee else "every Gee's version is"
            raise NotFound(f"{whose} the applied one", "--recorded tests a change that is not applied yet")
        return TestSelection(fleet, tests, changed, warnings, _manifests_of(fleet, changed))
    consent = Consent(mass_prune=True)
    found = review(files, overlays, base=base, head=None, strict=False, consent=consent, policy=policy)
    fleet = found.after
    changed = [change.gee for change in found.plan.versions if _is_meant(fleet, change.gee, gee)]
    tests = _named(fleet, names, gee, may_be_none=bool(applied))
    selection = replace(_since(found.before, fleet, tests, changed, applied), warnings=found.warnings)
    if names and not selection.tests:
        message = f"neither {listing(names)} nor the version of its Gee differs from {base}"
        raise NotFound(message, "leave out --base")
    if not unreviewed:
        return selection
    trusted = applied or found.before or ResolvedFleet(under_policy(Manifests({}), policy))
    return _confined(selection, trusted, found.before)


def select_unreviewed(
    proposed: ResolvedFleet, base: ResolvedFleet | None, applied: FleetView
) -> TestSelection:
    """For a pull request: what it changes, with recorded work."""
    tests, changed = list(proposed.tests.values()), _changed(base or applied, proposed)
    return _confined(_since(base, proposed, tests, changed, applied), applied, base)


def _since(
    base: ResolvedFleet | None,
    fleet: ResolvedFleet,
    tests: Sequence[ResolvedTest],
    changed: list[str],
    applied: FleetView | None,
) -> TestSelection:
    earlier, changed_manifests = base.tests if base else {}, _manifests_of(fleet, changed)
    chosen = [
        test
        for test in tests
        if _declared_as(fleet, test.gee) in changed_manifests
        or test.name not in earlier
        or test.spec != earlier[test.name].spec
    ]
    rerun = [name for name in _manifests_of(fleet, _changed(applied, fleet)) if name in changed_manifests]
    return TestSelection(fleet, chosen, changed, rerun_gees=rerun)


def _confined(selection: TestSelection, trusted: FleetView, base: ResolvedFleet | None) -> TestSelection:
    reviewed_refs = {test.spec.given.ref for test in base.tests.values()} if base else set()
    return replace(selection, **confine(selection.fleet, trusted, reviewed_refs)._asdict())


def _changed(before: FleetView | None, after: ResolvedFleet) -> list[str]:
    if before is None:
        return []
    pairs = ((old.name, successor(after, old)) for old in before.gees.values())
    return [new.name for old, new in pairs if new and version_of(before, old) != version_of(after, new.name)]


def _manifests_of(fleet: ResolvedFleet, names: Sequence[str]) -> list[str]:
    return sorted({_declared_as(fleet, name) for name in names})


def _declared_as(fleet: ResolvedFleet, name: str) -> str:
    return fleet.gees[name].declared_as if name in fleet.gees else name


def _is_meant(fleet: ResolvedFleet, name: str, gee: str | None) -> bool:
    """A Test of one replica stands for them all."""
    return gee is None or _declared_as(fleet, name) == _declared_as(fleet, gee)


def _named(
    fleet: ResolvedFleet, names: Sequence[str], gee: str | None, may_be_none: bool
) -> list[ResolvedTest]:
    if gee is not None and gee not in fleet.replicas:
        fleet.gee(gee)
    if may_be_none and not names:
        return [test for test in fleet.tests.values() if _is_meant(fleet, test.gee, gee)]
    if not fleet.tests:
        raise NotFound("these manifests have no Test", "add one, with `kind: Test`, or check -f")
    wanted = {name.removeprefix("Test/") for name in names}
    for name in sorted(wanted - fleet.tests.keys()):
        usual = f"for a Gee's Tests, write --gee {name}" if name in fleet.replicas else ""
        remedy = usual or suggest(name, fleet.tests, f"the Tests are {listing(fleet.tests)}")
        raise NotFound(f"unknown Test '{name}'", remedy)
    tests = [test for test in fleet.tests.values() if not wanted or test.name in wanted]
    if not (tests := [test for test in tests if _is_meant(fleet, test.gee, gee)]):
        raise NotFound(f"{gee} has no Test" + (f" named {listing(names)}" if names else ""), "check --gee")
    return tests
