"""The one rule by which a Gee overrides its templates, and an overlay its base."""

from typing import Any

from reconciler.manifest.nodes import Map, Seq
from reconciler.resources.guardrails import RULE_LISTS

Path = tuple[str, ...]

ADD_UP = {("spec", "teams"), ("spec", "endeavors")} | {
    (*parent, name) for parent in (("spec",), ("spec", "guardrails")) for name in (*RULE_LISTS, "call_rules")
}
_WHOLE_CHILDREN = {("spec", "permissions"), ("spec", "guardrails", "permissions"), ("spec", "files")}
FREE = {("spec", "settings"), ("spec", "extra")}
# Two fields that are one setting: giving either replaces both.
PAIRS: tuple[tuple[Path, Path], ...] = (
    (("spec", "autonomous", "heartbeat_cron"), ("spec", "autonomous", "heartbeat_interval_seconds")),
    (
        ("spec", "autonomous", "max_cost_per_activation_usd"),
        ("spec", "guardrails", "resource_limits", "max_cost_usd_per_activation"),
    ),
)


def merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Two documents as one. Neither is changed, and marks follow their values."""
    for pair in PAIRS:
        if any(is_set(over, path) for path in pair):
            base = without(without(base, pair[0]), pair[1])
    return _merge_mappings(base, over, ())


def node_at(node: Any, path: Path) -> Any:
    for step in path:
        node = node.get(step) if isinstance(node, dict) else None
    return node


def is_set(node: Any, path: Path) -> bool:
    return node_at(node, path) is not None


def without(node: dict[str, Any], path: Path) -> dict[str, Any]:
    parent = node_at(node, path[:-1])
    if not isinstance(parent, dict) or path[-1] not in parent:
        return node
    rest = node.copy()
    if len(path) == 1:
        del rest[path[0]]
    else:
        rest[path[0]] = without(node[path[0]], path[1:])
    return rest


def _merge_mappings(base: dict[str, Any], over: dict[str, Any], path: Path) -> dict[str, Any]:
    merged = base.copy()
    for key, value in over.items():
        if value is None and key in base and path[:2] not in FREE:
            continue
        merged[key] = _merge_values(base.get(key), value, (*path, key))
        if isinstance(merged, Map) and isinstance(over, Map):
            merged.marks[key] = over.marks[key]
    return merged


def _merge_values(base: Any, over: Any, path: Path) -> Any:
    if isinstance(base, dict) and isinstance(over, dict) and path[:-1] not in _WHOLE_CHILDREN:
        return _merge_mappings(base, over, path)
    if not (path in ADD_UP and isinstance(base, list) and isinstance(over, list)):
        return over
    if isinstance(base, Seq) and isinstance(over, Seq):
        both = Seq(base + over)
        both.marks = base.marks + over.marks
        return both
    # Templates that share an ancestor would otherwise double its lists at each level.
    return list({repr(item): item for item in base + over}.values())
