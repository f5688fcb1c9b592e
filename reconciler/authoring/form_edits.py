"""A form's values as an edit of the manifests that changes one Gee or Objective, and no other."""

from collections.abc import Mapping
from typing import Any

from reconciler.authoring.form_fields import (
    ASSIGNEES,
    HEARTBEATS,
    LABELS,
    LIMITS,
    REPOS,
    TEAMS,
    TEMPLATES,
    Values,
)
from reconciler.diagnostics import Conflict, GeeError
from reconciler.editing.draft import Draft
from reconciler.editing.gees import leave, own_key, set_own_limit
from reconciler.layout.forms import put
from reconciler.manifest.merge import is_set, without
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.provenance import Path, Provenance, SpecLocation
from reconciler.resolve.templates import Templates
from reconciler.resources.kinds import API_VERSION, Key
from reconciler.resources.specs import Selection

Settings = Mapping[Path, Any]
# These can be empty, which overrides a template.
_PROSE = ("role",), ("mission",), ("instructions",)


def as_settings(wanted: Values, present: Values) -> Settings:
    """A permission is written whole. So is the schedule, since either half replaces both of a template's."""
    values = {field.path: value for field, value in (present | wanted).items()}
    changed, settings = {field.path for field in wanted}, dict[Path, Any]()
    for field in wanted:
        if field.path in HEARTBEATS:
            settings |= {path: values[path] for path in HEARTBEATS}
        elif field.setting != field.path:
            mode, items = (values[*field.setting, part] for part in ("mode", "items"))
            settings[field.setting] = {"mode": mode or "all"}
            if mode in ("only", "exclude") or (items and (*field.setting, "items") in changed):
                settings[field.setting]["items"] = list(items or ())
        else:
            settings[field.path] = values[field.path]
    return settings


def as_document(key: Key, settings: Settings) -> dict[str, Any]:
    document: dict[str, Any] = {"apiVersion": API_VERSION, "kind": key.kind, "metadata": {"name": key.name}}
    document["spec"] = {}
    for path, value in settings.items():
        if value is not None:
            put(document["metadata" if path == LABELS else "spec"], path, value)
    return document


def create(draft: Draft, key: Key, settings: Settings) -> None:
    if key in draft.fleet.resources or (key.kind == "Gee" and key.name in draft.fleet.gees):
        raise Conflict(f"the name {key.name} is taken", "choose another")
    draft.create(as_document(key, settings), team=_owner(draft.fleet, settings))


def _owner(fleet: ResolvedFleet, settings: Settings) -> str | None:
    """Whose folder a new resource goes in: a Team that the Gee joins, or that owns every assignee."""
    names, templates = list(settings.get(TEAMS, ())), Templates(fleet.resources)
    for template in (Key("GeeTemplate", name) for name in settings.get(TEMPLATES, ())):
        if template in fleet.resources:
            names += [fleet.owner_of(template) or "", *templates.own_spec(template)[0].teams]
    teams = (Key("Team", name) for name in names)
    if owning := [key.name for key in teams if key in fleet.resources and fleet.spec(key).owns]:
        return owning[0]
    assignees = fleet.selected(Selection.model_construct(gees=tuple(settings.get(ASSIGNEES, ()))))
    owners = {fleet.gees[name].owned_by for name in assignees}
    return owners.pop() if len(owners) == 1 else None


def change_objective(draft: Draft, key: Key, settings: Settings) -> None:
    for path, value in settings.items():
        if path == ASSIGNEES and draft.fleet.spec(key).assign == "all":
            draft.set(key, path[:1], {"gees": value})
        else:
            _set_alone(draft, key, path, value)


def change_gee(draft: Draft, gee: EffectiveGee, settings: Settings) -> None:
    """No template is edited. `form_checks` finds what a template then still gives."""
    key, provenance = own_key(gee), Provenance(draft.fleet, gee)
    for path, value in settings.items():
        if path == TEAMS:
            _set_teams(draft, gee, value)
        elif path == REPOS:
            _set_repos(draft, provenance, value)
        elif path == LABELS:
            for label in sorted(gee.labels | value):
                if gee.labels.get(label) != value.get(label):
                    draft.set_label(key, label, value.get(label))
        elif path[-1] in LIMITS:
            set_own_limit(draft, gee, path[-1], value)
        elif path in _PROSE and value is None and _has_fallback(provenance, path):
            _set_alone(draft, key, path, "")
        else:
            _set_alone(draft, key, path, value)


def _has_fallback(provenance: Provenance, path: Path) -> bool:
    if path == ("mission",) and provenance.own_spec.autonomous.guiding_mission:
        return True
    return any(SpecLocation(layer, path).value(provenance.fleet) for layer in provenance.layers[1:])


def _set_alone(draft: Draft, key: Key, path: Path, value: Any) -> None:
    """Text goes in the file that the manifest includes, unless something else includes that too."""
    is_text = isinstance(value, str) and path in (*_PROSE, ("description",))
    draft.set(key, path, value, inline=is_text and _is_shared(draft, key, path, value))
    if value is None and is_set(draft.manifests().resources[key].resource.document(), ("spec", *path)):
        message = f"{'.'.join(path)} cannot be cleared, since both an overlay and its base set it"
        raise GeeError(message, "give it a value, or ask for the manifests to be edited in git")


def _is_shared(draft: Draft, key: Key, path: Path, text: str) -> bool:
    trial = draft.copy()
    trial.set(key, path, text)
    before, after = (
        {name: declared.resource for name, declared in (manifests.resources | manifests.tests).items()}
        for manifests in (draft.manifests(), trial.manifests())
    )
    if key not in after:  # The text is not valid, as `finish` will say.
        return True
    old, new = (without(resources.pop(key).document(), ("spec", *path)) for resources in (before, after))
    return old != new or before != after


def _set_teams(draft: Draft, gee: EffectiveGee, wanted: list[str]) -> None:
    for team in sorted({*wanted} - {*gee.teams}):
        draft.add_item(own_key(gee), TEAMS, team)
    for team in sorted({*gee.teams} - {*wanted}):
        leave(draft, gee, "teams", team, through_templates=False)


def _set_repos(draft: Draft, provenance: Provenance, wanted: list[str]) -> None:
    """A Gee's own list replaces its template's. A repo that stays keeps its ref, setup and image."""
    key, repos = provenance.key, {repo.url: repo for repo in provenance.own_spec.repos}
    if SpecLocation(key, REPOS).value(draft.fleet) is None:
        written = {url: repo.model_dump(exclude_none=True) for url, repo in repos.items()}
        draft.set(key, REPOS, [written[url] if len(written.get(url, ())) > 1 else url for url in wanted])
        return
    for url in sorted({*wanted} - repos.keys()):
        draft.add_item(key, REPOS, url)
    for url in sorted(repos.keys() - {*wanted}):
        draft.remove_item(key, REPOS, url)
