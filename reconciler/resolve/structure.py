"""Who holds and who binds whom, as a graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple, TypedDict

from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key

EVERY_GEE = Key("Gee", "*")
_RELATIONS = {"Guardrail": "binds", "Trigger": "wakes"}


EdgeJson = TypedDict("EdgeJson", {"from": str, "to": str, "relation": str})


class NodeJson(TypedDict):
    id: str
    kind: str
    name: str


class GraphJson(TypedDict):
    nodes: list[NodeJson]
    edges: list[EdgeJson]


class Edge(NamedTuple):
    scope: Key
    member: Key


class Structure(NamedTuple):
    nodes: Mapping[Key, str]
    """Each with the name of its manifest, which replicas share."""
    edges: frozenset[Edge]

    def above(self, keys: Iterable[Key]) -> "Structure":
        """These, and every scope that reaches them."""
        leading_to: dict[Key, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            leading_to[edge.member].append(edge)
        reached = {key for key in keys if key in self.nodes}
        if EVERY_GEE in self.nodes and any(key.kind == "Gee" for key in reached):
            reached.add(EVERY_GEE)
        edges: set[Edge] = set()
        while found := {edge for key in reached for edge in leading_to.pop(key, ())}:
            edges |= found
            reached |= {edge.scope for edge in found}
        return Structure({key: self.nodes[key] for key in reached}, frozenset(edges))

    def renamed(self, moved: Mapping[Key, Key]) -> "Structure":
        edges = (Edge(*(moved.get(key, key) for key in edge)) for edge in self.edges)
        return Structure({moved.get(key, key): name for key, name in self.nodes.items()}, frozenset(edges))

    def as_json(self) -> GraphJson:
        return {
            "nodes": [{"id": str(key), "kind": key.kind, "name": key.name} for key in sorted(self.nodes)],
            "edges": [
                {
                    "from": str(scope),
                    "to": str(to),
                    "relation": _RELATIONS.get(scope.kind, "has"),
                }
                for scope, to in sorted(self.edges)
            ],
        }


def structure(fleet: FleetView) -> Structure:
    return _joined(fleet, frozenset(_edges(fleet, fleet.gees)), _gee_nodes(fleet, fleet.gees))


def structure_after(earlier: Structure, fleet: FleetView, changed: frozenset[str]) -> Structure:
    """From that of a fleet that had the same Guardrails, and differed in no Gee but the `changed`."""
    present = [name for name in changed if name in fleet.gees]
    gees = {key: name for key, name in earlier.nodes.items() if key.kind == "Gee" and key.name not in changed}
    gees.pop(EVERY_GEE, None)
    kept = [edge for edge in earlier.edges if edge.member in gees]
    return _joined(fleet, frozenset([*kept, *_edges(fleet, present)]), gees | _gee_nodes(fleet, present))


def _gee_nodes(fleet: FleetView, names: Iterable[str]) -> dict[Key, str]:
    return {Key("Gee", name): fleet.gees[name].declared_as for name in names}


def _joined(fleet: FleetView, edges: frozenset[Edge], gees: dict[Key, str]) -> Structure:
    scopes = (key for key in fleet.shared if key.kind in ("Endeavor", "Team", *_RELATIONS))
    others = sorted({*scopes, *chain.from_iterable(edges)} - gees.keys())
    return Structure({key: key.name for key in others} | gees, edges)


def _edges(fleet: FleetView, gees: Iterable[str]) -> Iterator[Edge]:
    """Those between scopes, and those that lead to these Gees."""
    selections = {}
    for key in fleet.shared:
        if key.kind == "Endeavor":
            yield from (Edge(key, Key("Team", team)) for team in fleet.spec(key).teams)
        elif key.kind == "Guardrail" and fleet.owner_of(key):
            selections[key.name] = fleet.spec(key).applies_to
        elif key.kind == "Guardrail" and (selector := fleet.spec(key).applies_to) == "all":
            yield Edge(key, EVERY_GEE)
        elif key.kind == "Guardrail":
            yield from (Edge(key, Key("Team", name)) for name in selector.teams)
            yield from (Edge(key, Key("Endeavor", name)) for name in selector.endeavors)
            selections[key.name] = selector.model_copy(update={"teams": (), "endeavors": ()})
    by_name_or_label = fleet.selectors("Guardrail", selections)
    for name in gees:
        gee = fleet.gees[name]
        direct = by_name_or_label.matching(gee)
        above = {
            "Team": gee.teams,
            "Endeavor": gee.direct_endeavors,
            "Guardrail": direct,
            "Trigger": [*gee.triggers],
        }
        yield from (Edge(Key(kind, scope), Key("Gee", name)) for kind in above for scope in above[kind])
