"""What adopting a Gee does to its authority: it is compared with what its files gave it before."""

from dataclasses import replace
from typing import Any

from reconciler.home.stored import StoredFleet
from reconciler.manifest.load import Manifests
from reconciler.operations.reconcile.unmanaged import as_manifests, unmanaged
from reconciler.plan.model import Plan
from reconciler.resolve.authority.compare import compare
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resources.files import flatten
from reconciler.resources.kinds import Key, Resource


def judge_adopted(plan: Plan, applied: StoredFleet, after: ResolvedFleet) -> Plan:
    """One whose files cannot be read stays `new`."""
    adopted = {c.key.name for c in plan.changes if c.action == "adopt" and c.key.kind == "Gee"}
    if not adopted:
        return plan
    found = unmanaged(applied, adopted)
    readable = {name for name in adopted if Key("Gee", name) in found.resources}
    for name in readable:
        key = Key("Gee", name)
        found.resources[key] = _as_far_as_declared(found.resources[key], after.gees[name])
    before = ResolvedFleet(Manifests({**applied.resources, **as_manifests(found).resources}))
    judged = compare(before, after, touched=readable)
    authority = replace(plan.authority.with_gees_from(judged, readable), spend_before=judged.spend_before)
    return replace(plan, authority=authority)


def _as_far_as_declared(found: Resource, declared: EffectiveGee) -> Resource:
    """Free-form keys and files that the manifest leaves alone do not change."""
    wanted = flatten(declared.files)
    files = {path: {"": blob} for path, blob in flatten(found.spec.files).items() if path in wanted}
    kept = {
        name: _shared(getattr(found.spec, name), getattr(declared, name)) for name in ("settings", "extra")
    }
    return found.model_copy(update={"spec": found.spec.model_copy(update=kept | {"files": files})})


def _shared(found: Any, declared: Any) -> Any:
    if not (isinstance(found, dict) and isinstance(declared, dict)):
        return found
    return {key: _shared(value, declared[key]) for key, value in found.items() if key in declared}
