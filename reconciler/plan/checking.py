"""From what a command was given to a fleet that has passed every check."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError, raise_errors
from reconciler.layout.conflicts import conflicts
from reconciler.manifest.load import Manifests, load
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.lint import Linter
from reconciler.resolve.outline import Spared
from reconciler.resolve.ownership import ownership_faults
from reconciler.resolve.policy import Policy, breaches, under_policy
from reconciler.resolve.reach import spared_by


class Checked(NamedTuple):
    fleet: ResolvedFleet
    warnings: tuple[Diagnostic, ...]


def checked_fleet(
    manifests: Manifests, strict: bool = False, warn_in: set[str] | None = None, spared: Spared | None = None
) -> Checked:
    """Raises every error at once. With `strict`, warnings are errors. `warn_in` limits them to some files."""
    fleet = ResolvedFleet(manifests, spared)
    found = [*fleet.problems, *conflicts(fleet), *breaches(fleet), *ownership_faults(fleet)]
    # A broken resource is left out of the fleet, which would set off warnings about the rest.
    if all(problem.severity == "warning" for problem in found):
        linter = Linter(fleet)
        for key in fleet.examined:
            fleet.findings[key] += (warnings := list(linter.warnings(key, fleet.gees_of(key))))
            found += warnings
        found += [
            finding
            for summary in fleet.spared.values()
            for finding in summary.findings
            if finding.severity != "note"
        ]
    if warn_in is not None:
        found = [p for p in found if p.severity == "error" or not p.location or p.location.file in warn_in]
    return Checked(fleet, raise_errors(p._replace(severity="error") if strict else p for p in found))


def checked_beside(manifests: Manifests, known: ResolvedFleet) -> ResolvedFleet:
    """Another version of a checked, whole fleet. Only Gees that the difference reaches are resolved again.

    It raises what `checked_fleet` would, but its warnings and notes are not complete.
    """
    if spared := spared_by(manifests.resources, known):
        resources = {
            key: declared
            for key, declared in manifests.resources.items()
            if key.kind != "Gee" or key.name not in spared.summaries
        }
        with suppress(GeeError):  # The whole check says what is wrong.
            return checked_fleet(replace(manifests, resources=resources), spared=spared).fleet
    return checked_fleet(manifests).fleet


def read_fleet(
    paths: Sequence[str] | None,
    overlays: Sequence[str] | None,
    strict: bool = False,
    policy: Policy | None = None,
) -> Checked:
    return checked_fleet(under_policy(load(paths or (), overlays or ()), policy or {}), strict)
