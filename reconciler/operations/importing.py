"""A home as manifests: what was applied as it was declared, and the rest as its files say."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from reconciler.diagnostics import Diagnostic, GeeError, Problems
from reconciler.home.stored import StoredFleet
from reconciler.home.survey import Survey, survey
from reconciler.layout import paths
from reconciler.manifest.load import Declared, Manifests
from reconciler.manifest.nodes import StoredPlaces
from reconciler.manifest.tidy import ManifestFiles, tidy_files, write_new_files
from reconciler.operations.planning import applied_fleet
from reconciler.resolve.references import references
from reconciler.resources.kinds import API_VERSION, Key, Resource, from_document

_GROUPS = ("Team", "Endeavor")


@dataclass(frozen=True)
class Imported:
    resources: dict[Key, Resource]
    found: Survey
    files: ManifestFiles

    def diagnostics(self) -> Iterator[Diagnostic]:
        for key, notes in self.found.notes.items():
            yield from (Diagnostic(f"{key}: {note}", severity="warning") for note in notes)
        for key, why in self.found.skipped.items():
            remedy = f"put {paths.root_of(*key)} right and import again; until then gee leaves it alone"
            yield Diagnostic(f"{key} was not imported: {why}", remedy, severity="warning")


def import_home(home: Path, target: Path, *, strict: bool = False) -> Imported:
    if not home.is_dir():
        raise GeeError(f"there is no home at {home}", "check --home and $GEE_HOME")
    if target.exists() and not (target.is_dir() and all(p.name.startswith(".") for p in target.iterdir())):
        raise GeeError(f"{target} is not an empty folder", "name a new one; an import overwrites nothing")
    applied = applied_fleet(home)
    if applied.snapshot.store.unfinished:
        raise GeeError("an apply is unfinished, so the home's files belong to no revision", "run `gee apply`")
    found = unmanaged(applied)
    resources = {key: applied.resources[key].resource for key in applied.resources} | found.all_resources
    imported = Imported(resources, found, tidy_files(resources.values()))
    if not resources or (strict and found.skipped):
        causes = [problem._replace(severity="error") for problem in imported.diagnostics()]
        raise Problems(
            causes or [Diagnostic(f"{home} holds nothing to import", "check --home and $GEE_HOME")]
        )
    write_new_files(target, imported.files)
    return imported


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
