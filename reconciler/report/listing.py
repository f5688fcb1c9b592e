"""Resources of one kind, as `get` prints them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from reconciler.diagnostics import NotFound, suggest
from reconciler.report.lines import Line, table
from reconciler.resolve.view import FleetView
from reconciler.resources.gee import DEFAULT_MODEL
from reconciler.resources.kinds import API_VERSION, KINDS, Key, Resource
from reconciler.resources.specs import Selector
from reconciler.text import dollars, listing, shorten


class Entry(NamedTuple):
    key: Key
    resource: Resource
    """What declares it: for a replica, its pool."""


def entries(fleet: FleetView, kind: str, name: str | None = None) -> list[Entry]:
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
_HEADINGS = {"max_cost_usd_per_day": "daily cap", "shared_max_cost_usd_per_day": "shared daily cap"}


def _facts(fleet: FleetView, entry: Entry) -> dict[str, Any]:
    return _FACTS[entry.key.kind](fleet, entry.key, entry.resource.spec)


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return listing(value, 4)
    if isinstance(value, str):
        return shorten(" ".join(value.split()), 48)
    return dollars(value) if isinstance(value, float) else value


def listing_lines(fleet: FleetView, found: Sequence[Entry]) -> Iterator[Line]:
    """A table for each kind. Where there are several, names carry their kind."""
    kinds = list(dict.fromkeys(entry.key.kind for entry in found))
    for kind in kinds:
        rows = {entry.key: _facts(fleet, entry) for entry in found if entry.key.kind == kind}
        headings = [_HEADINGS.get(fact, fact.replace("_", " ")) for fact in next(iter(rows.values()))]
        if kind != kinds[0]:
            yield []
        yield from table(
            ["name", *headings],
            ([key if kinds[1:] else key.name, *map(_cell, facts.values())] for key, facts in rows.items()),
        )


def entry_json(fleet: FleetView, entry: Entry) -> dict[str, Any]:
    head: dict[str, Any] = {
        "name": entry.key.name,
        "kind": entry.key.kind,
        "labels": entry.resource.metadata.labels,
    }
    if entry.key.kind == "Gee":
        head |= fleet.gees[entry.key.name].model_dump(include={"declared_as", "role", "endeavors"})
        head["gee_id"] = fleet.gee_id(entry.key.name)
    return head | _facts(fleet, entry) | {"spec": entry.resource.manifest().get("spec", {})}
