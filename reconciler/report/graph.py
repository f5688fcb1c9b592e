"""Gees, their scopes and their Triggers as a Mermaid flowchart. Their names need no escaping."""

from collections import defaultdict
from collections.abc import Mapping
from types import MappingProxyType

from reconciler.plan.model import Plan
from reconciler.resolve.structure import EVERY_GEE, Edge, Structure, structure
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key

# Mermaid refuses a chart with more links than its maxEdges, which depends on the version and the host.
MOST_EDGES = 500
_MOST_REVIEWED_LINES = 40
_SHAPES = {
    "Endeavor": '[["%s"]]',
    "Team": '["%s"]',
    "Gee": '(["%s"])',
    "Guardrail": '{{"%s"}}',
    "Trigger": '>"%s"]',
}
_RED, _GREEN = "stroke:#cf222e,stroke-width:3px", "stroke:#1a7f37,stroke-width:3px"
_STYLES = {
    **dict.fromkeys(("wider", "mixed", "new"), _RED),
    "narrower": _GREEN,
    "removed": "stroke-dasharray:4",
}


def _id(key: Key) -> str:
    return "everyone" if key == EVERY_GEE else f"{key.kind}_{key.name.replace('-', '_')}"


def _stand_ins(graph: Structure, marks: Mapping[Key | Edge, str]) -> dict[Key, list[Key]]:
    """Replicas that would be drawn alike are drawn once, as the first of them."""
    scopes: dict[Key, set[tuple[Key, str | None]]] = defaultdict(set)
    for edge in graph.edges:
        scopes[edge.member].add((edge.scope, marks.get(edge)))
    alike: dict[object, list[Key]] = defaultdict(list)
    for key in sorted(graph.nodes):
        alike[key.kind, graph.nodes[key], marks.get(key), frozenset(scopes[key])].append(key)
    return {keys[0]: keys for keys in alike.values()}


def _label(key: Key, manifest: str, copies: int) -> str:
    if key.kind != "Gee":
        return f"{key.kind} {key.name}"
    return "every Gee" if key == EVERY_GEE else f"{manifest} ×{copies}" if copies > 1 else key.name


def mermaid(graph: Structure, marks: Mapping[Key | Edge, str] = MappingProxyType({})) -> str:
    drawn = _stand_ins(graph, marks)
    lines = []
    for key, copies in drawn.items():
        label = _label(key, graph.nodes[key], len(copies)) + (f": {marks[key]}" if key in marks else "")
        lines.append(_id(key) + _SHAPES[key.kind] % label)
    for edge in sorted(edge for edge in graph.edges if edge.member in drawn):
        arrow = "-.->" if edge.scope.kind == "Guardrail" else "-->"
        if mark := marks.get(edge):
            arrow = f"{'==>' if mark == 'added' else '-.-x'}|{mark}|"
        lines.append(f"{_id(edge.scope)} {arrow} {_id(edge.member)}")
    lines += [f"style {_id(key)} {_STYLES[marks[key]]}" for key in drawn if marks.get(key) in _STYLES]
    return "\n  ".join(["flowchart LR", *lines])


def changed_part(before: FleetView | None, after: FleetView, plan: Plan) -> str | None:
    """The links that come or go, and the scopes of each Gee whose authority moves, if that is small."""
    moved = {Key(c.key.kind, c.renamed_from): c.key for c in plan.changes if c.renamed_from}
    new = structure(after)
    old = structure(before).renamed(moved) if before else Structure({}, frozenset())
    # A Guardrail that binds everyone, before and after, would be in every review and say nothing.
    edges = (old.edges | new.edges) - {edge for edge in old.edges & new.edges if edge.member == EVERY_GEE}
    nodes = {**old.nodes, **new.nodes}
    if not any(edge.member == EVERY_GEE for edge in edges):
        nodes.pop(EVERY_GEE, None)
    verdicts = {
        Key("Gee", change.gee): change.verdict for change in plan.authority.gees if change.verdict != "same"
    }
    links = {edge: "added" if edge in new.edges else "removed" for edge in old.edges ^ new.edges}
    part = Structure(nodes, edges).above([*verdicts, *(edge.member for edge in links)])
    marks: dict[Key | Edge, str] = dict.fromkeys(old.nodes.keys() - new.nodes.keys() - {EVERY_GEE}, "removed")
    marks.update((*verdicts.items(), *links.items()))
    chart = mermaid(part, marks)
    return chart if part.edges and chart.count("\n") <= _MOST_REVIEWED_LINES else None
