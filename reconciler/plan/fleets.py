"""The plan between two versions of a fleet, with no home: what a review shows."""

from dataclasses import replace

from reconciler.diagnostics import GeeError
from reconciler.layout.units import spared_units, units_of
from reconciler.manifest.load import Manifests
from reconciler.plan.desired import desired_fleet
from reconciler.plan.model import Baseline, Plan
from reconciler.plan.planner import Consent, FindDeleted, make_plan
from reconciler.plan.records import Row, digest
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resources.kinds import Key


def plan_between(
    before: ResolvedFleet | None,
    after: ResolvedFleet,
    consent: Consent,
    find_deleted: FindDeleted = lambda names: {},
) -> Plan:
    """As if `before` had been applied, and `after` were then applied with --prune.

    Any Gees that `before` spares must be those that it has in common with `after`.
    """
    before = before or ResolvedFleet(Manifests({}))
    units = {unit.key: unit for unit in units_of(before)}
    spared = spared_units(before)
    rows = {key: Row(str(key), "", str(Key("Gee", name)), {}) for key, name in spared.items()}
    for key, unit in units.items():
        content = unit.serialized(before)
        manifest = unit.declared_by
        formerly = manifest and before.resources[manifest].resource.metadata.renamed_from
        rows[key] = Row(str(key), digest(content), str(manifest or ""), {}, formerly=formerly or "")
    baseline = Baseline(before, rows, units.__getitem__, spared.keys())
    plan = make_plan(baseline, after, None, consent, find_deleted=find_deleted)
    try:
        desired_fleet(Manifests(after.examined), before, prune=True)
    except GeeError as refusal:
        return replace(plan, blockers=(*refusal.diagnostics, *plan.blockers))
    return plan
