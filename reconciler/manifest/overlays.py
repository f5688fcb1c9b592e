"""One document of an overlay, laid over its base: what it removes, and what only looks as if it did."""

from collections.abc import Iterator
from typing import Any

from reconciler.diagnostics import Diagnostic
from reconciler.manifest.merge import ADD_UP, FREE, PAIRS, Path, is_set, merge, node_at, without
from reconciler.manifest.nodes import YamlDocument
from reconciler.resources.base import UNSET

_TWINS = {field: other for pair in PAIRS for field, other in (pair, pair[::-1])}
_COLLECTIONS = {
    ("spec", "credentials"),
    ("spec", "env"),
    ("spec", "files"),
    ("metadata", "labels"),
    *FREE,
    *ADD_UP,
}
_ONLY_ADDS = "an overlay can only add to this list; move the entries to the overlays that want them"


def is_unset(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and str(value.get(UNSET)).lower() == "true"


def _fields(node: dict[str, Any], path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """All that is inside `spec` and `metadata`, but for the items of lists."""
    for key, value in node.items():
        if path:
            yield (*path, key), value
        if isinstance(value, dict):
            yield from _fields(value, (*path, key))


def empty_values(root: dict[str, Any]) -> Iterator[Path]:
    """Those that a merge passes over, though they read as a removal."""
    for path, value in _fields(root):
        if value is None:
            if path[:2] not in FREE and not (path in _TWINS and is_set(root, _TWINS[path])):
                yield path
        elif path in _COLLECTIONS and not value:
            yield path


def lay_over(base: YamlDocument, over: YamlDocument, problems: list[Diagnostic]) -> YamlDocument:
    under, top = base.root, over.root
    for path in empty_values(top):
        if node_at(under, path) not in (None, [], {}):
            remedy = _ONLY_ADDS if path in ADD_UP else f"to remove it, write {{{UNSET}: true}}"
            message = f"the empty {'.'.join(path)} does nothing: the value under this overlay stays"
            problems.append(Diagnostic(message, remedy, over.locate(path, key=True), "warning"))
    for path in [path for path, value in _fields(top) if is_unset(value)]:
        place = over.locate(path)
        if lists := [
            field for field in sorted(ADD_UP) if field[: len(path)] == path and node_at(under, field)
        ]:
            problems.append(Diagnostic(f"{UNSET} cannot remove {'.'.join(lists[0])}", _ONLY_ADDS, place))
        elif not is_set(under, path) and path[:2] not in FREE:
            message = f"{UNSET} has nothing to remove: the document under it has no {'.'.join(path)}"
            remedy = (
                "check the spelling; what is inherited is removed in the template, team or Fleet that sets it"
            )
            problems.append(Diagnostic(message, remedy, place, "warning"))
        under, top = without(under, path), without(top, path)
    return YamlDocument(merge(under, top), base.start)
