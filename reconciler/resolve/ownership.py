"""The rule for owned folders: no edit in one changes a Gee outside it, or takes a Gee beyond its Team.

The loader marks each resource with its folder's Team, and selectors then reach only that Team's Gees. This
checks the rest. `plan/takeovers.py` has what can be seen only by comparing two versions.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from reconciler.diagnostics import Diagnostic
from reconciler.resolve.authority.fields import SPECS
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.provenance import Path, SpecLocation, value_at
from reconciler.resolve.references import references
from reconciler.resolve.selectors import selects
from reconciler.resolve.team_bounds import Breach, Check, TeamBounds, never
from reconciler.resolve.templates import Templates
from reconciler.resources.kinds import Key
from reconciler.resources.specs import Selection

PLATFORM_KINDS = ("Fleet", "Team", "Endeavor")
"""No owned folder may declare these."""
# What names one of these comes to depend on it.
_SERVE_ONLY_THEIR_FOLDER = {"GeeTemplate": "extends", "Objective": "depends on"}


def ownership_faults(fleet: ResolvedFleet) -> Iterator[Diagnostic]:
    for key in fleet.shared:
        if key.kind == "Team":
            yield from _team_faults(fleet, key)
    yield from _test_faults(fleet)
    counts = Counter(gee.owned_by for gee in fleet.outlines.values() if gee.owned_by)
    if not (counts or any(map(fleet.owner_of, fleet.examined))):
        return
    templates = Templates(fleet.resources)
    for key in fleet.examined:
        yield from _uses_of_other_folders(fleet, key)
        if bounds := TeamBounds.of(fleet, owner := fleet.owner_of(key)):
            yield from _faults(bounds, key, templates)
            for gee in fleet.gees_of(key):
                yield from _work_taken_by_label(bounds, gee)
        elif owner:
            message = f"{key} is from the folder of Team/{owner}, which would be gone"
            yield Diagnostic(message, "remove it too, or keep the Team", fleet.resources[key].at())
    for team, count in counts.items():
        if (bounds := TeamBounds.of(fleet, team)) and count > fleet.spec(bounds.team).max_gees:
            yield _too_many(fleet, bounds, count)


def _team_faults(fleet: ResolvedFleet, key: Key) -> Iterator[Diagnostic]:
    spec = fleet.spec(key)
    if spec.owns and spec.shared_max_cost_usd_per_day is None:
        message = f"{key} owns a folder, so it needs shared_max_cost_usd_per_day"
        remedy = "add it: nothing else bounds what the folder's Gees spend together"
        yield Diagnostic(message, remedy, SpecLocation(key, ("owns",)).location(fleet))
    if not spec.owns and "max_gees" in spec.model_fields_set:
        message = f"max_gees bounds an owned folder, and {key} has none"
        yield Diagnostic(
            message, "add `owns`, or remove it", SpecLocation(key, ("max_gees",)).location(fleet)
        )


def _too_many(fleet: ResolvedFleet, bounds: TeamBounds, count: int) -> Diagnostic:
    """It is said of the manifest that makes the most of them."""
    made = Counter(gee.declared_as for gee in fleet.outlines.values() if gee.owned_by == bounds.team.name)
    key = Key("Gee", max(made, key=lambda name: (made[name], name)))
    what = f"brings its folder to {count:,} Gees, and max_gees allows {fleet.spec(bounds.team).max_gees:,}"
    breach = Breach(what, "remove Gees or replicas, or raise max_gees in the Team", bound="max_gees")
    path = ("spec", "replicas") if fleet.spec(key).replicas else ("metadata", "name")
    return bounds.error(key, breach, fleet.resources[key].at(path))


@cache
def _checks(kind: str) -> list[tuple[Path, Check]]:
    """A field that the table does not classify for owned folders is refused there."""
    found = []
    for path, how in SPECS[kind].items():
        check = how.owned or never(f"sets {path}", "remove it")
        if callable(check):
            found.append((tuple(path.partition(".*")[0].split(".")), check))
    return found


def _breaches(bounds: TeamBounds, kind: str, spec: object) -> Iterator[tuple[Path, Breach]]:
    for path, check in _checks(kind):
        if value := value_at(spec, path, only_declared=True):
            yield from (((*path, *breach.inner), breach) for breach in check(bounds, value))


def _faults(bounds: TeamBounds, key: Key, templates: Templates) -> Iterator[Diagnostic]:
    fleet = bounds.fleet
    if key.kind in PLATFORM_KINDS:
        breach = Breach("cannot be declared in an owned folder", "declare it outside the folder")
        yield bounds.error(key, breach, fleet.resources[key].at(("kind",)))
        return
    # A template from outside gives nothing that the folder could not write itself.
    spec, lineage = templates.own_spec(key) if key.kind in ("Gee", "GeeTemplate") else (fleet.spec(key), ())
    layers = [key, *(Key("GeeTemplate", name) for name in reversed(lineage))]
    for path, breach in _breaches(bounds, key.kind, spec):
        sources = [SpecLocation(layer, path) for layer in layers]
        source = next((source for source in sources if source.value(fleet) is not None), sources[0])
        if bounds.is_outside(source.resource):
            remedy = f"it has that from {source.resource}, at {source.location(fleet)}; do not extend that"
            place = SpecLocation(key, ("extends",)).location(fleet)
            yield bounds.error(key, breach._replace(remedy=remedy), place)
        else:
            yield bounds.error(source.resource, breach, source.location(fleet))


def _test_faults(fleet: ResolvedFleet) -> Iterator[Diagnostic]:
    for key, declared in fleet.declared_tests.items():
        if bounds := TeamBounds.of(fleet, declared.resource.metadata.owned_by):
            named = Key("Gee", declared.resource.spec.gee)
            spec = declared.resource.spec.model_copy(update={"gee": fleet.renames.get(named, named).name})
            for path, breach in _breaches(bounds, key.kind, spec):
                yield bounds.error(key, breach, declared.at(("spec", *path)))


def _uses_of_other_folders(fleet: ResolvedFleet, key: Key) -> Iterator[Diagnostic]:
    declared = fleet.resources[key]
    for target, path in references(declared.resource):
        if target.kind in _SERVE_ONLY_THEIR_FOLDER and target in fleet.resources:
            owner = fleet.owner_of(target)
            if owner != fleet.owner_of(key) and (bounds := TeamBounds.of(fleet, owner)):
                what = f"{_SERVE_ONLY_THEIR_FOLDER[target.kind]} {target}, which serves only its own folder"
                breach = Breach(what, f"declare {target} outside that folder, or remove it here")
                yield bounds.error(key, breach, declared.at(path))


def _work_taken_by_label(bounds: TeamBounds, gee: EffectiveGee) -> Iterator[Diagnostic]:
    """A folder chooses its own labels, and with one it would take events and claims from outside Gees."""
    if not gee.labels:
        return
    fleet, own = bounds.fleet, Key("Gee", gee.declared_as)
    work = [Key("Trigger", name) for name in gee.triggers]
    work += [Key("Objective", name) for name in fleet.open_objectives(gee)]
    for key in filter(bounds.is_outside, work):
        selector = fleet.spec(key).assign
        if isinstance(selector, Selection) and not selects(selector.model_copy(update={"labels": {}}), gee):
            where = SpecLocation(key, ("assign",)).location(fleet)
            remedy = f"change the label, or name the Gee or its Team in the `assign` at {where}"
            breach = Breach(f"would take on {key}, from outside its folder, by a label that it sets", remedy)
            yield bounds.error(own, breach, fleet.resources[own].at(("metadata", "labels")))
