"""Which Tests a command means, and the fleet that they run in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

from reconciler.diagnostics import Diagnostic, NotFound, suggest
from reconciler.manifest.load import Manifests
from reconciler.operations.review.branches import review
from reconciler.operations.testing.unreviewed import CALL_FIELDS, confine
from reconciler.plan.checking import read_fleet
from reconciler.plan.planner import Consent
from reconciler.resolve.effective import EffectiveGee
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
    """Those of the chosen Gees that are new or differ in version since the base or, without one, the home."""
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
    unpromoted: Collection[str] = (),
) -> TestSelection:
    """Raises if the names and the Gee match nothing. A base may then leave none.

    With `applied`, recorded work is chosen too, and there need be no Test. Its `unpromoted` Gees count
    as changed, since their applied version is a canary or is undone.
    """
    if base is None:
        fleet, warnings = read_fleet(files, overlays, policy=policy)
        tests = _named(fleet, names, gee, may_be_none=bool(applied))
        changed = [name for name in _changed(applied, fleet, unpromoted) if _is_meant(fleet, name, gee)]
        if applied and not changed:
            whose = f"the version of {gee} is" if gee else "every Gee's version is"
            raise NotFound(f"{whose} the applied one", "--recorded tests a change that is not applied yet")
        return TestSelection(fleet, tests, changed, warnings, _manifests_of(fleet, changed))
    consent = Consent(mass_prune=True)
    found = review(files, overlays, base=base, head=None, strict=False, consent=consent, policy=policy)
    fleet = found.after
    changed = [*(change.gee for change in found.plan.versions), *_added(found.before, fleet)]
    changed = [name for name in changed if _is_meant(fleet, name, gee)]
    tests = _named(fleet, names, gee, may_be_none=bool(applied))
    selection = _since(found.before, fleet, tests, changed, _changed(applied, fleet, unpromoted))
    selection = replace(selection, warnings=found.warnings)
    if names and not selection.tests:
        message = f"neither {listing(names)} nor the version of its Gee differs from {base}"
        raise NotFound(message, "leave out --base")
    if gee and not (selection.tests or changed):
        raise NotFound(
            f"neither the version of {gee} nor a Test of it differs from {base}", "leave out --base"
        )
    if not unreviewed:
        return selection
    trusted = applied or found.before or ResolvedFleet(under_policy(Manifests({}), policy))
    return _confined(selection, trusted, found.before)


def select_unreviewed(
    proposed: ResolvedFleet, base: ResolvedFleet | None, applied: FleetView
) -> TestSelection:
    """For a pull request: what it changes, with recorded work."""
    tests = list(proposed.tests.values())
    changed = [*_changed(base or applied, proposed), *_added(base or applied, proposed)]
    return _confined(_since(base, proposed, tests, changed, _changed(applied, proposed)), applied, base)


def _since(
    base: ResolvedFleet | None,
    fleet: ResolvedFleet,
    tests: Sequence[ResolvedTest],
    changed: list[str],
    changed_in_home: Sequence[str],
) -> TestSelection:
    earlier, changed_manifests = base.tests if base else {}, _manifests_of(fleet, changed)
    affected = {*changed_manifests, *_manifests_of(fleet, _with_other_calls(base, fleet))}
    chosen = [
        test
        for test in tests
        if _declared_as(fleet, test.gee) in affected
        or test.name not in earlier
        or test.spec != earlier[test.name].spec
    ]
    rerun = [name for name in _manifests_of(fleet, changed_in_home) if name in changed_manifests]
    return TestSelection(fleet, chosen, changed, rerun_gees=rerun)


def _confined(selection: TestSelection, trusted: FleetView, base: ResolvedFleet | None) -> TestSelection:
    reviewed_refs = {test.spec.given.ref for test in base.tests.values()} if base else set()
    return replace(selection, **confine(selection.fleet, trusted, reviewed_refs)._asdict())


def _changed(before: FleetView | None, after: ResolvedFleet, unpromoted: Collection[str] = ()) -> list[str]:
    if before is None:
        return []
    return [
        new.name
        for old, new in _pairs(before, after)
        if old.name in unpromoted or version_of(before, old.name) != version_of(after, new.name)
    ]


def _added(before: FleetView | None, after: ResolvedFleet) -> list[str]:
    kept = {new.declared_as for _, new in _pairs(before, after)}
    return [name for name, gee in after.gees.items() if gee.declared_as not in kept]


def _with_other_calls(before: FleetView | None, after: ResolvedFleet) -> list[str]:
    """To lose a tool or a label makes no version, and can still fail a Test."""
    calls = attrgetter(*CALL_FIELDS)
    return [new.name for old, new in _pairs(before, after) if calls(old) != calls(new)]


def _pairs(before: FleetView | None, after: ResolvedFleet) -> list[tuple[EffectiveGee, EffectiveGee]]:
    gees = before.gees.values() if before else ()
    return [(old, new) for old in gees if (new := successor(after, old))]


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
