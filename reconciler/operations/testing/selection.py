"""Which Tests a command means, and the fleet that they run in."""

from collections.abc import Sequence
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic, NotFound, suggest
from reconciler.operations.review.branches import review
from reconciler.plan.checking import read_fleet
from reconciler.plan.planner import Consent
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.policy import Policy
from reconciler.resolve.tests import ResolvedTest
from reconciler.text import listing


class TestSelection(NamedTuple):
    fleet: ResolvedFleet
    tests: list[ResolvedTest]
    changed_gees: list[str]
    """With a base: those of the chosen Gees whose version differs from it."""
    warnings: tuple[Diagnostic, ...]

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
) -> TestSelection:
    """Raises if the names and the Gee match nothing. A base may then leave none."""
    if base is None:
        fleet, warnings = read_fleet(files, overlays, policy=policy)
        return TestSelection(fleet, _named(fleet, names, gee), [], warnings)
    consent = Consent(mass_prune=True)
    found = review(files, overlays, base=base, head=None, strict=False, consent=consent, policy=policy)
    fleet, earlier = found.after, found.before.tests if found.before else {}
    changed = [change.gee for change in found.plan.versions if _is_meant(fleet, change.gee, gee)]
    changed_manifests = {_declared_as(fleet, name) for name in changed}
    tests = [
        test
        for test in _named(fleet, names, gee)
        if _declared_as(fleet, test.gee) in changed_manifests
        or test.name not in earlier
        or test.spec != earlier[test.name].spec
    ]
    if names and not tests:
        message = f"neither {listing(names)} nor the version of its Gee differs from {base}"
        raise NotFound(message, "leave out --base")
    return TestSelection(fleet, tests, changed, found.warnings)


def _declared_as(fleet: ResolvedFleet, name: str) -> str:
    return fleet.gees[name].declared_as if name in fleet.gees else name


def _is_meant(fleet: ResolvedFleet, name: str, gee: str | None) -> bool:
    """A Test of one replica stands for them all."""
    return gee is None or _declared_as(fleet, name) == _declared_as(fleet, gee)


def _named(fleet: ResolvedFleet, names: Sequence[str], gee: str | None) -> list[ResolvedTest]:
    if gee is not None and gee not in fleet.replicas:
        fleet.gee(gee)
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
