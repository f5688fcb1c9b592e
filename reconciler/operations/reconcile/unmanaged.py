"""What a home holds that was never applied, read as resources, and what adopting it does to authority."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from reconciler.home.stored import StoredFleet
from reconciler.home.survey import Survey, survey
from reconciler.layout import paths
from reconciler.manifest.load import Declared, Manifests
from reconciler.manifest.nodes import StoredPlaces
from reconciler.plan.model import Plan
from reconciler.resolve.authority.compare import compare
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.references import references
from reconciler.resources.files import flatten
from reconciler.resources.kinds import API_VERSION, Key, Resource, from_document

_GROUPS = ("Team", "Endeavor")


def unmanaged(applied: StoredFleet, only_gees: Collection[str] | None = None) -> Survey:
    """What was never applied, made to hold together as part of a fleet."""
    found = survey(applied.home, applied.rows, only_gees)
    _keep_memberships(found, applied)
    _skip_members_of_unreadable_groups(found)
    for key in list(found.resources):
        _mend_references(key, found, applied)
    _drop_inherited_endeavors(found)
    _keep_one_of_each(found, applied)
    return found


def as_manifests(found: Survey) -> Manifests:
    def places(key: Key) -> StoredPlaces:
        return StoredPlaces({paths.root_of(*key) or "": {"/metadata/name": 1}})

    return Manifests({key: Declared(resource, places(key)) for key, resource in found.all_resources.items()})


def _keep_memberships(found: Survey, applied: StoredFleet) -> None:
    """An adopted group's manifest lacks the members that were not adopted with it. They still belong."""
    for group, row in applied.rows.items():
        for member in filter(found.resources.__contains__, map(Key.parse, row.outsiders)):
            if member.kind == "Gee":
                field = "teams" if group.kind == "Team" else "endeavors"
                found.resources[member] = _naming(found.resources[member], field, group.name)
            else:
                declared = applied.units[group].resource or _empty(group)
                found.amended[group] = _naming(found.amended.get(group, declared), "teams", member.name)
                found.notes[member].append(f"it belongs to {group}, whose manifest now lists it: use both")


def _naming(resource: Resource, field: str, name: str) -> Resource:
    document = resource.document()
    spec = document.get("spec", {}) | {field: [*getattr(resource.spec, field), name]}
    return from_document(document | {"spec": spec})


def _empty(key: Key) -> Resource:
    return from_document({"apiVersion": API_VERSION, "kind": key.kind, "metadata": {"name": key.name}})


def _skip_members_of_unreadable_groups(found: Survey) -> None:
    """Without the group they would be free of its guardrails."""
    any_lost = any(key.kind in _GROUPS for key in found.skipped)
    for key, gee in list(found.resources.items()):
        if key.kind != "Gee" or not any_lost:
            continue
        named = [target for target, _ in references(gee) if target.kind in _GROUPS]
        listing_it = [team for team, resource in found.resources.items() if _is_in_team(gee, resource)]
        lost = [group for group in named if group in found.skipped]
        lost += [
            group
            for group, members in found.members_of_skipped.items()
            if {key, *named, *listing_it}.intersection(members)
        ]
        if lost:
            found.skipped[key] = f"it belongs to {lost[0]}, which could not be read"
            del found.resources[key], found.notes[key]


def _is_in_team(gee: Resource, team: Resource) -> bool:
    if (gee.kind, team.kind) != ("Gee", "Team"):
        return False
    return team.metadata.name in gee.spec.teams or gee.metadata.name in team.spec.gees


def _mend_references(key: Key, found: Survey, applied: StoredFleet) -> None:
    document = found.resources[key].document()
    for target, path in references(found.resources[key]):
        if (
            target in found.resources
            or target in applied.resources
            or (target.kind == "Gee" and target in applied.rows)
        ):
            continue
        if key.kind == "Gee":
            found.resources[target] = _empty(target)
            found.notes[target] = [
                f"{key} names it, and the home has no files for it, so it is declared empty"
            ]
            continue
        names = document
        for step in path[:-1]:
            names = names[str(step)]
        names.remove(target.name)  # type: ignore[attr-defined]
        state = "was not imported" if target in found.skipped else "is not in the home"
        found.notes[key].append(f"it lists {target}, which {state}, so its manifest does not")
    found.resources[key] = from_document(document)


def _drop_inherited_endeavors(found: Survey) -> None:
    """mode.json lists an endeavor that a Gee has through a team, and the Gee should leave both together."""
    for key, gee in list(found.resources.items()):
        if key.kind == "Gee" and gee.spec.endeavors:
            direct = [name for name in gee.spec.endeavors if not _through_a_team(gee, name, found)]
            spec = gee.document()["spec"] | {"endeavors": direct or None}
            found.resources[key] = from_document(gee.document() | {"spec": spec})


def _through_a_team(gee: Resource, endeavor: str, found: Survey) -> bool:
    declared = found.resources.get(Key("Endeavor", endeavor))
    teams = (found.resources.get(Key("Team", name)) for name in (declared.spec.teams if declared else ()))
    return any(team and _is_in_team(gee, team) for team in teams)


def _keep_one_of_each(found: Survey, applied: StoredFleet) -> None:
    holders: dict[tuple[str, object], str] = {}
    specs = [(name, applied.gees[name]) for name in applied.gees if found.resources]
    for name, spec in (*specs, *((k.name, r.spec) for k, r in found.resources.items() if k.kind == "Gee")):
        for field in ("is_prime", "gee_id"):
            value = getattr(spec, field)
            if value and (first := holders.setdefault((field, value), name)) != name:
                key = Key("Gee", name)
                document = found.resources[key].document()
                del document["spec"][field]
                found.resources[key] = from_document(document)
                found.notes[key].append(f"{field} is left out, since Gee/{first} has the same")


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
