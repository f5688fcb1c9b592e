"""Edits to a fleet's manifests, by resource and field. Nothing is written until they have been checked."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from typing import Any, Self

from ruamel.yaml.error import YAMLError

from reconciler.diagnostics import Forbidden, GeeError, Location
from reconciler.editing.edit import Edit
from reconciler.editing.files import EditedFiles
from reconciler.editing.spans import read_spans
from reconciler.editing.splicing import CannotSplice, equal, rewritten
from reconciler.manifest.load import Manifests, Recall, load
from reconciler.manifest.sources import DEFAULT_PATH, STDIN, Source
from reconciler.manifest.write import to_yaml
from reconciler.plan.checking import checked_fleet
from reconciler.plan.fleets import plan_between
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent
from reconciler.resolve.policy import Policy, under_policy
from reconciler.resolve.provenance import Path
from reconciler.resources.kinds import Key
from reconciler.text import prose

_FREE_FORM = ("settings", "extra")


class Draft:
    """A path leads into a resource's spec, and an item of a list goes by its value, name or URL."""

    def __init__(self, source: Source, paths: Sequence[str], overlays: Sequence[str], policy: Policy) -> None:
        if STDIN in (*paths, *overlays):
            raise GeeError("standard input cannot be edited", "give -f a file or a folder")
        self._paths, self._overlays, self._policy = paths or [DEFAULT_PATH], overlays, policy
        self._files, self._recall = EditedFiles(source, self._paths, overlays), Recall()
        self._edited: frozenset[Key] = frozenset()
        self.fleet, self._warnings = checked_fleet(self.manifests())
        """As it was before any edit."""

    def copy(self) -> Self:
        twin = copy(self)
        twin._files = self._files.copy()
        return twin

    def manifests(self) -> Manifests:
        """With the edits so far."""
        self._files.changes()
        return under_policy(load(self._paths, self._overlays, self._files, self._recall), self._policy)

    def set(self, key: Key, path: Path, value: Any) -> None:
        """None removes it. Text that a manifest includes is changed in the included file."""

        def change(old: Any, place: Location) -> Any:
            if path[0] in _FREE_FORM:
                return value
            if isinstance(value, str) and isinstance(old, dict) and old.keys() == {"file"}:
                self._files.change_include(place.file, old["file"], value)
                return old
            return _in_written_order(old, value)

        self._change(key, path, path, change)

    def add_item(self, key: Key, path: Path, item: str) -> None:
        self._change(
            key, path, path, lambda old, _: [*(one for one in old or () if _label(one) != item), item]
        )

    def remove_item(self, key: Key, path: Path, item: str, spelt: Callable[[str], str] = str) -> None:
        """`spelt` gives the one spelling by which items are compared."""
        self._change(
            key, path, (*path, item), lambda old, _: [one for one in old or () if spelt(_label(one)) != item]
        )

    def set_attachment(self, key: Key, entry: str, inner: str, data: bytes) -> None:
        """An entry of `files` or, with `inner`, a file in the folder that the entry includes."""

        def change(old: Any, place: Location) -> Any:
            if not isinstance(old, dict):
                return prose(data.decode(errors="replace"))
            self._files.change_include(place.file, old.get("file") or f"{old['dir']}/{inner}", data)
            return old

        self._change(key, ("files", entry), ("files", entry), change)

    def create(self, document: dict[str, Any]) -> None:
        key = Key(document["kind"], document["metadata"]["name"])
        self._files.add_manifest(f"{key.kind.lower()}s", f"{key.name}.yaml", to_yaml([document]))
        self._edited |= {key}

    def _change(self, key: Key, path: Path, owned: Path, change: Callable[[Any, Location], Any]) -> None:
        """In the file that has `owned`, or else the most of it. An overlay comes before its base."""
        if key.kind == "Policy":
            raise Forbidden(f"{key} sets it, and no manifest can change a policy")
        place = self.fleet.resources[key].places.locate(("spec", *owned), key=True)
        texts, number = self._files.document_at(place)
        message = f"cannot change {'.'.join(path)} of {key} without disturbing what is around it"
        try:
            root = read_spans(texts[number].removeprefix("\ufeff")).data()
        except (YAMLError, RecursionError):
            raise GeeError(message, "edit it by hand", place) from None
        named = (one for one in (root if isinstance(root, list) else [root]) if one["kind"] == key.kind)
        document = next(
            one for one in named if isinstance(root, dict) or str(one["metadata"]["name"]) == key.name
        )
        _update(document, ("spec", *path), lambda old: change(old, place))
        try:
            texts[number] = rewritten(texts[number], root)
        except CannotSplice:
            raise GeeError(message, "edit it by hand", place) from None
        self._edited |= {key}

    def finish(self, about: Collection[str] = ()) -> Edit:
        """Raises unless the result is valid. `about` names the Gees that it is meant for."""
        if not (files := self._files.changes()):
            return Edit([], self.fleet, self.fleet, Plan(), [], [])
        after, warnings = checked_fleet(self.manifests())
        plan, known = plan_between(self.fleet, after, Consent()), {one.message for one in self._warnings}
        keys = [change.key for change in plan.changes]
        reaches = [key.name for key in keys if key.kind == "Gee" and key.name not in about]
        reaches += [
            str(key)
            for key in keys
            if key.kind in ("Objective", "Trigger", "Fleet") and key not in self._edited
        ]
        return Edit(
            files, self.fleet, after, plan, reaches, [one for one in warnings if one.message not in known]
        )


def _label(item: Any) -> str:
    return str(item.get("name", item.get("url")) if isinstance(item, dict) else item).strip()


def _update(node: Any, path: Path, change: Callable[[Any], Any]) -> None:
    step, rest = path[0], path[1:]
    if isinstance(node, list):
        _update(next((item for item in node if _label(item) == step), {}), rest, change)
    elif not rest:
        node[step] = change(node.get(step))
    else:
        was = bool(node.get(step))
        _update(inner := node.setdefault(step, {}), rest, change)
        if (was or step != "spec") and isinstance(inner, dict) and equal(inner, {}):
            del node[step]


def _in_written_order(old: Any, new: Any) -> Any:
    """A list is a set, so its items stay where they were written, with their comments."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _in_written_order(old.get(key), item) for key, item in new.items()}
    if isinstance(old, list) and isinstance(new, list | tuple):
        return [*(one for one in old if one in new), *(one for one in new if one not in old)]
    return new
