"""The console's forms: what each shows, and the pull request that its answers become."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from reconciler.actor import Actor
from reconciler.authoring.proposals import Proposed
from reconciler.diagnostics import Conflict, Diagnostic, GeeError, NotFound
from reconciler.editing.draft import Draft
from reconciler.editing.edit import Edit
from reconciler.editing.gees import LIMIT_PATHS, leave, own_key, set_own_limit
from reconciler.layout.forms import ABSENT, put
from reconciler.manifest.merge import is_set
from reconciler.markdown import code_span
from reconciler.operations import directory
from reconciler.operations.access import Scope, scope_of
from reconciler.operations.home import Home
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.guardrails import own_guardrails
from reconciler.resolve.notes import idle_heartbeat
from reconciler.resolve.provenance import Path, Provenance, value_at
from reconciler.resources.base import Plain, valid_name
from reconciler.resources.gee import GeeSpec
from reconciler.resources.guardrails import LADDERS
from reconciler.resources.kinds import API_VERSION, Key
from reconciler.resources.specs import ObjectiveSpec, Priority, Selection
from reconciler.runtime.fleet_repository import fleet_repository, followed
from reconciler.text import listing

Answers = Mapping[str, str]
Kind = Literal["Gee", "Objective"]


class Field(NamedTuple):
    path: Path
    label: str
    form: Literal["line", "text", "number", "names", "choice"] = "line"
    choices: tuple[str, ...] = ()
    hint: str = ""
    """An example, shown while it is empty."""
    help: str = ""

    @property
    def name(self) -> str:
        return ".".join(self.path)

    def shown(self, value: Any) -> str:
        if isinstance(value, float):
            return f"{value:f}".rstrip("0").removesuffix(".")
        text = ", ".join(value) if isinstance(value, tuple) else "" if value is None else str(value)
        return text if self.form == "text" else " ".join(text.split())

    def value(self, typed: str) -> Any:
        if self.form == "names":
            return typed.replace(",", " ").split()
        if self.form == "number" and re.fullmatch(r"\$?\d{1,12}(\.\d{1,6})?", typed.strip(), re.ASCII):
            return Plain(typed.strip().removeprefix("$")).typed()
        return (typed if self.form == "text" else typed.strip()) if typed.strip() else None


def _permission(group: str, label: str, example: str) -> Iterator[Field]:
    path = ("guardrails", "permissions", group)
    yield Field((*path, "mode"), label, "choice", ("all", "only", "exclude", "none"))
    yield Field((*path, "items"), f"{label} to allow or exclude", "names", hint=example)


_LIMITS = {
    "max_cost_usd_per_activation": "Dollars in an activation",
    "max_cost_usd_per_day": "Dollars in a day",
    "max_actions_per_activation": "Tool calls in an activation",
    "max_seconds_per_activation": "Seconds in an activation",
    "max_activations_per_hour": "Activations in an hour",
}
_GROUPS = {
    "tools": ("Tools", "Read, Grep, Write"),
    "hosts": ("Hosts", "api.example.com"),
    "skills": ("Skills", ""),
    "agents": ("Agents", ""),
    "mcp_servers": ("MCP servers", ""),
}
_LEVELS = (
    "none runs only when a person starts it. supervised asks before every call, semi-autonomous "
    "before each change, and autonomous never."
)
_CRON = "In cron's form: minute, hour, day, month and weekday, in the Fleet's time zone."
_TEAMS, _ASSIGNEES, _LEVEL = ("teams",), ("assign", "gees"), ("autonomous", "level")
_HEARTBEATS = ("autonomous", "heartbeat_cron"), ("autonomous", "heartbeat_interval_seconds")
SECTIONS: dict[Kind, dict[str, list[Field]]] = {
    "Gee": {
        "Job": [
            Field(("role",), "Role", hint="Release manager"),
            Field(("model",), "Model", hint="sonnet, opus, haiku, or an id"),
            Field(_TEAMS, "Teams", "names", help="Names, with commas between them."),
            Field(("mission",), "Mission", "text", help="What it is for. It cannot change this itself."),
            Field(("instructions",), "Instructions", "text", help="How it should go about its work."),
        ],
        "Autonomy": [
            Field(_HEARTBEATS[0], "Schedule", hint="0 8 * * mon", help=_CRON),
            Field(_HEARTBEATS[1], "Or seconds between wakes", "number", hint="3600"),
            Field(_LEVEL, "Level", "choice", LADDERS["level"], help=_LEVELS),
        ],
        "Limits": [Field(LIMIT_PATHS[name], label, "number") for name, label in _LIMITS.items()],
        "Permissions": [field for group, words in _GROUPS.items() for field in _permission(group, *words)],
    },
    "Objective": {
        "Work": [
            Field(("title",), "Title"),
            Field(("priority",), "Priority", "choice", get_args(Priority)),
            Field(_ASSIGNEES, "Gees", "names"),
            Field(("schedule",), "Reopen at", hint="0 8 * * mon", help=_CRON),
            Field(("closed",), "Closed", "choice", ("", "done", "cancelled")),
            Field(("description",), "Description", "text"),
        ]
    },
}


@dataclass
class Form:
    """For a resource that is applied or, with no `name`, a new one."""

    scope: Scope
    kind: Kind
    name: str | None

    @classmethod
    def open(cls, home: Home, actor: Actor, kind: Kind, name: str | None) -> "Form":
        form = cls(scope_of(home, actor, "operator"), kind, name)
        if name is not None and kind == "Gee":
            form.scope.gee(name)
        elif name is not None:
            assignees = home.fleet().stored.assignees.get(name)
            if assignees is None or not (
                form.scope.is_whole or any(map(scope_of(home, actor).has, assignees))
            ):
                raise NotFound(f"no manifest declares an objective '{name}'")
            form._check_covered(assignees)
        return form

    def check_can_propose(self) -> None:
        followed(self.scope.home.path)

    @property
    def _fields(self) -> list[Field]:
        return [field for fields in SECTIONS[self.kind].values() for field in fields]

    def present(self) -> dict[str, str]:
        """What its manifest and templates say, before any other scope."""
        fleet = self.scope.home.fleet().stored
        spec: ObjectiveSpec | GeeSpec
        if self.kind == "Objective":
            spec = fleet.objectives[self.name] if self.name else ObjectiveSpec.model_construct(title="")
        else:
            spec = Provenance(fleet, fleet.gees[self.name]).own_spec if self.name else GeeSpec()
            limits = {"resource_limits": own_guardrails(spec).resource_limits}
            effective = (
                {"teams": fleet.gees[self.name].teams, "mission": fleet.gees[self.name].mission}
                if self.name
                else {}
            )
            spec = spec.model_copy(
                update={"guardrails": spec.guardrails.model_copy(update=limits), **effective}
            )
        return {field.name: field.shown(value_at(spec, field.path)) for field in self._fields}

    def held_back(self) -> dict[str, str]:
        """By field, what is in force where a team, a Guardrail or a policy allows less than it says."""
        if self.kind != "Gee" or not self.name:
            return {}
        fleet = self.scope.home.fleet().stored
        found = _held_back(Provenance(fleet, fleet.gees[self.name]), self._fields)
        return {field.name: f"In force: {value}, set by {scopes}." for field, value, scopes in found}

    def submit(self, answers: Answers, confirmed: str = "") -> Proposed:
        """It opens the pull request only if `confirmed` is the digest of the very edit that it makes."""
        home, present = self.scope.home, self.present()
        changed = [
            one
            for one in self._fields
            if one.value(answers.get(one.name, present[one.name])) != one.value(present[one.name])
        ]
        values = {one.path: one.value(answers.get(one.name, present[one.name])) for one in self._fields}
        name = self.name or _new_name(answers.get("name", ""))
        self._check_names(values, present)
        with fleet_repository(home.path, home.environ) as repository:
            draft = self._guarded(repository.draft)
            if self.name:
                self._change(draft, name, [one.path for one in changed], values)
            else:
                _create(draft, Key(self.kind, name), _grouped([one.path for one in changed], values))
            edit = draft.finish([name] * (self.kind == "Gee"))
            if not edit.files:
                raise GeeError("this changes nothing on the fleet's branch")
            self._check_reach(edit, name)
            title = f"{'Change' if self.name else 'Add'} {self.kind}/{name}"
            proposed = Proposed(
                edit, title, f"{code_span(self.scope.actor.name)} proposed this in the console."
            )
            if self.kind == "Gee":
                proposed.findings = list(_advice(edit, name, changed))
            if confirmed == edit.digest:
                proposed.pull_request = repository.propose(edit, title, proposed.introduction).url
        return proposed

    def _guarded(self, make: Callable[[], Draft]) -> Draft:
        """What is wrong with the branch may name any Gee."""
        try:
            return make()
        except GeeError:
            if self.scope.is_whole:
                raise
            raise Conflict(
                "the fleet's branch cannot be read now", "someone with access to every Gee can see why"
            ) from None

    def _check_names(self, values: Mapping[Path, Any], present: Answers) -> None:
        """Before validation, which would suggest names that they may not see."""
        home, actor = self.scope.home, self.scope.actor
        known = {*directory.group_names(scope_of(home, actor), "Team"), *present.get("teams", "").split(", ")}
        if not self.scope.is_whole and (
            unknown := [team for team in values.get(_TEAMS, ()) if team not in known]
        ):
            raise NotFound(f"unknown Team '{unknown[0]}'", "it may be outside your access")
        for name in values.get(_ASSIGNEES, ()) if not self.scope.is_whole else ():
            self.scope.gees_named(name)

    def _change(self, draft: Draft, name: str, changed: list[Path], values: Mapping[Path, Any]) -> None:
        gee = draft.fleet.gees.get(name) if self.kind == "Gee" else None
        key = own_key(gee) if gee else Key(self.kind, name)
        if key not in draft.fleet.resources:
            raise Conflict(f"the fleet's branch no longer has {key}")
        if any(path in _HEARTBEATS for path in changed):  # Setting either replaces both of a template's.
            changed = [*changed, *_HEARTBEATS]
        for path, value in _grouped(changed, values).items():
            if gee and path == _TEAMS:
                _set_teams(draft, gee, value, self.scope.home.fleet().gees[name].spec.teams)
            elif gee and path[-1] in _LIMITS:
                set_own_limit(draft, gee, path[-1], value)
            elif path == _ASSIGNEES and draft.fleet.spec(key).assign == "all":
                draft.set(key, path[:1], {"gees": value})
            else:
                draft.set(key, path, value)
            if value is None and is_set(
                draft.manifests().resources[key].resource.document(), ("spec", *path)
            ):
                message = f"{'.'.join(path)} cannot be cleared, since both an overlay and its base set it"
                raise GeeError(message, "give it a value, or edit the manifests by hand")

    def _check_reach(self, edit: Edit, name: str) -> None:
        scope = self.scope
        keys = [change.key for change in edit.plan.changes]
        gees = {key.name for key in keys if key.kind == "Gee"}
        for fleet in (edit.before, edit.after):
            gees.update(
                gee for key in keys if key.kind == "Objective" for gee in fleet.assignees.get(key.name, ())
            )
        if self.kind == "Gee" and not self.name:
            gees.remove(name)
            if not scope.would_have(edit.after.gees[name]):
                raise scope.refusal("the new Gee would be outside their access; put it in one of their teams")
        if not scope.is_whole and any(key.kind in ("Fleet", "Trigger") for key in keys):
            raise scope.refusal("it changes a file that the whole fleet uses")
        self._check_covered(sorted(gees))

    def _check_covered(self, gees: list[str]) -> None:
        if not all(map(self.scope.has, gees)):
            raise self.scope.refusal("it reaches Gees over which they lack the role operator")


def _held_back(provenance: Provenance, fields: list[Field]) -> Iterator[tuple[Field, str, str]]:
    """Each limit or level that another scope decides, with its value and those scopes."""
    for field in fields:
        if field.path == _LEVEL or field.path[-1] in _LIMITS:
            scopes = {one.resource for one in provenance.of(field.path)}
            if scopes and scopes.isdisjoint(provenance.layers):
                value = field.shown(value_at(provenance.gee, field.path))
                yield field, value, listing(sorted(map(str, scopes)))


def _advice(edit: Edit, name: str, changed: list[Field]) -> Iterator[Diagnostic]:
    """Where the edit does less than the person may think."""
    provenance = Provenance(edit.after, edit.after.gees[name])
    for field, value, scopes in _held_back(provenance, changed):
        message = f"{field.label} will be {value}, since {scopes} allows no more"
        yield Diagnostic(message, "to raise it, edit that manifest too", severity="note")
    yield from idle_heartbeat(provenance)


def _new_name(typed: str) -> str:
    try:
        return valid_name(typed.strip())
    except ValueError as error:
        message, _, remedy = str(error).rpartition("\n")
        raise GeeError(message, remedy) from None


def _grouped(changed: list[Path], values: Mapping[Path, Any]) -> dict[Path, Any]:
    """A permission's mode and items are one value."""
    found = {}
    for path in changed:
        if path[1:2] == ("permissions",):
            mode, items = (values[*path[:-1], part] for part in ("mode", "items"))
            found[path[:-1]] = {"mode": mode} | (
                {"items": items} if items or mode in ("only", "exclude") else {}
            )
        else:
            found[path] = values[path]
    return found


def _create(draft: Draft, key: Key, values: Mapping[Path, Any]) -> None:
    if key in draft.fleet.resources or (key.kind == "Gee" and key.name in draft.fleet.gees):
        raise Conflict(f"the name {key.name} is taken", "choose another")
    spec: dict[str, Any] = {}
    for path, value in values.items():
        put(spec, path, ABSENT if value is None else value)
    document = {"apiVersion": API_VERSION, "kind": key.kind, "metadata": {"name": key.name}, "spec": spec}
    draft.create(document, team=_owner(draft.fleet, values))


def _owner(fleet: ResolvedFleet, values: Mapping[Path, Any]) -> str | None:
    """Whose folder a new resource goes in: a Team that the Gee joins, or that owns every assignee."""
    teams = (Key("Team", name) for name in values.get(_TEAMS, ()))
    if owning := [key.name for key in teams if key in fleet.resources and fleet.spec(key).owns]:
        return owning[0]
    assignees = fleet.selected(Selection.model_construct(gees=tuple(values.get(_ASSIGNEES, ()))))
    owners = {fleet.gees[name].owned_by for name in assignees}
    return owners.pop() if len(owners) == 1 else None


def _set_teams(draft: Draft, gee: EffectiveGee, wanted: list[str], shown: tuple[str, ...]) -> None:
    for team in sorted({*wanted} - {*shown, *gee.teams}):
        draft.add_item(own_key(gee), _TEAMS, team)
    for team in sorted({*shown} - {*wanted}):
        leave(draft, gee, "teams", team)
