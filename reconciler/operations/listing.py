"""`get`: the resources of a kind."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypedDict, cast

from reconciler.diagnostics import GeeError, NotFound, suggest
from reconciler.operations.access import Scope
from reconciler.operations.declaration import operation
from reconciler.operations.inspection import visible_fleet
from reconciler.operations.results import Json, View
from reconciler.resolve.references import SELECTOR_FIELD
from reconciler.resolve.view import FleetView
from reconciler.resources.gee import DEFAULT_MODEL
from reconciler.resources.kinds import API_VERSION, KINDS, Key, Resource, kind_named
from reconciler.resources.labels import label_filter
from reconciler.resources.specs import Selector


class Entry(NamedTuple):
    key: Key
    resource: Resource
    """What declares it: for a replica, its pool."""


class EntryJson(TypedDict):
    """Each kind adds fields of its own."""

    name: str
    kind: str
    labels: dict[str, str]
    spec: Json


@dataclass(frozen=True)
class ResourceQuery:
    kinds: list[str]
    name: str | None
    has_labels: Callable[[Mapping[str, str]], bool]

    @classmethod
    def parse(cls, kind: str, name: str | None, labels: Sequence[str]) -> Self:
        """`kind` may be `all`, or KIND/NAME."""
        if name is None and "/" in kind:
            kind, _, name = kind.partition("/")
        if kind == "all" and name is not None:
            raise GeeError("`get all` takes no name", f"name its kind, as in `gee get gee {name}`")
        return cls(list(KINDS) if kind == "all" else [kind_named(kind)], name, label_filter(labels))


@dataclass(frozen=True)
class Listing(View):
    fleet: FleetView
    query: ResourceQuery
    entries: list[Entry]

    @classmethod
    def of(cls, fleet: FleetView, query: ResourceQuery) -> Self:
        found = (entry for kind in query.kinds for entry in _entries(fleet, kind, query.name))
        return cls(
            fleet, query, [entry for entry in found if query.has_labels(entry.resource.metadata.labels)]
        )

    def manifests(self) -> list[Json]:
        query, declared = self.query, {entry.resource.key: entry.resource for entry in self.entries}
        # With no replicas, a Gee is declared though nothing is listed for it.
        declared |= {
            key: resource
            for key, (resource, _) in self.fleet.resources.items()
            if key.kind in query.kinds
            and query.name in (None, key.name)
            and query.has_labels(resource.metadata.labels)
        }
        return [resource.manifest() for resource in declared.values()]

    def json_form(self) -> list[EntryJson]:
        return [_entry_json(self.fleet, entry) for entry in self.entries]


@operation("viewer")
def get(scope: Scope, kind: str, name: str | None = None, labels: Sequence[str] = ()) -> Listing:
    """Applied resources. Any kind but Gees needs a role over every Gee, since it can name them all."""
    query = ResourceQuery.parse(kind, name, labels)
    if query.kinds != ["Gee"]:
        scope.check_whole("reading that kind")
    return Listing.of(visible_fleet(scope), query)


def _entries(fleet: FleetView, kind: str, name: str | None = None) -> list[Entry]:
    """A replicated Gee's name stands for all of its replicas."""
    if kind == "Gee":
        declarers = {gee.name: Key(kind, gee.declared_as) for gee in fleet.gees.values()}
    else:
        declarers = {key.name: key for key in (*fleet.resources, *fleet.members) if key.kind == kind}
    if name is not None and name not in declarers and Key(kind, name) not in fleet.resources:
        remedy = suggest(name, declarers, f"`gee get {kind.lower()}s` lists them")
        raise NotFound(f"unknown {kind} '{name}'", remedy)
    return [
        Entry(Key(kind, own), _resource(fleet, key))
        for own, key in sorted(declarers.items())
        if name in (None, own, key.name)
    ]


def _resource(fleet: FleetView, key: Key) -> Resource:
    if key in fleet.resources:
        return fleet.resources[key].resource
    # An endeavor that Gees join and no manifest declares.
    document = {"apiVersion": API_VERSION, "kind": key.kind, "metadata": {"name": key.name}}
    return KINDS[key.kind].model_validate(document)


def _selector(selector: Selector) -> list[str]:
    if isinstance(selector, str):
        return [selector]
    groups = [f"Team/{name}" for name in selector.teams] + [f"Endeavor/{name}" for name in selector.endeavors]
    labels = "+".join(f"{key}={value}" for key, value in selector.labels.items())
    return [*selector.gees, *groups, *([labels] if labels else [])]


def _gee(fleet: FleetView, key: Key) -> dict[str, Any]:
    gee = fleet.gees[key.name]
    autonomous, interval = gee.autonomous, gee.autonomous.heartbeat_interval_seconds
    return {
        "level": autonomous.level,
        "model": gee.model_clamp or gee.model or DEFAULT_MODEL,
        "heartbeat": autonomous.heartbeat_cron or (f"every {interval}s" if interval else None),
        "teams": gee.teams,
        "max_cost_usd_per_day": gee.guardrails.resource_limits.max_cost_usd_per_day,
    }


_FACTS: dict[str, Callable[[FleetView, Key, Any], dict[str, Any]]] = {
    "Gee": lambda fleet, key, _: _gee(fleet, key),
    "GeeTemplate": lambda _, __, spec: {"extends": spec.extends, "description": spec.description},
    "Team": lambda fleet, key, spec: {
        "gees": fleet.members[key],
        "shared_max_cost_usd_per_day": spec.shared_max_cost_usd_per_day,
    },
    "Endeavor": lambda fleet, key, spec: {
        "teams": spec.teams,
        "gees": fleet.members[key],
        "shared_max_cost_usd_per_day": spec.shared_max_cost_usd_per_day,
    },
    "Guardrail": lambda _, __, spec: {
        "applies_to": _selector(spec.applies_to),
        "description": spec.description,
    },
    "Objective": lambda _, __, spec: {
        "priority": spec.priority,
        "assign": _selector(spec.assign),
        "closed": spec.closed,
        "title": spec.title,
    },
    "Trigger": lambda _, __, spec: {
        "event": spec.event,
        "from": getattr(spec, "from") if spec.repos else None,
        "assign": _selector(spec.assign),
        "repos": spec.repos,
    },
    "Fleet": lambda _, __, spec: {
        "owner": spec.owner,
        "timezone": spec.timezone,
        "shared_max_cost_usd_per_day": spec.shared_max_cost_usd_per_day,
    },
}


def facts_of(fleet: FleetView, entry: Entry) -> dict[str, Any]:
    facts = _FACTS[entry.key.kind](fleet, entry.key, entry.resource.spec)
    if (team := entry.resource.metadata.owned_by) and (field := SELECTOR_FIELD.get(entry.key.kind)):
        facts[field] = [
            f"{term} in the folder of Team/{team}" if term == "all" else term for term in facts[field]
        ]
    return facts


def _entry_json(fleet: FleetView, entry: Entry) -> EntryJson:
    head: dict[str, Any] = {
        "name": entry.key.name,
        "kind": entry.key.kind,
        "labels": entry.resource.metadata.labels,
    }
    if entry.key.kind == "Gee":
        head |= fleet.gees[entry.key.name].model_dump(include={"declared_as", "role", "endeavors"})
        head["gee_id"] = fleet.gee_id(entry.key.name)
    return cast(
        EntryJson, head | facts_of(fleet, entry) | {"spec": entry.resource.manifest().get("spec", {})}
    )
