"""Edits to a fleet's manifests, by resource and field. Nothing is written until they have been checked."""

from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from hashlib import sha256
from typing import Any, Self

from ruamel.yaml.error import YAMLError

from reconciler.diagnostics import Diagnostic, Forbidden, GeeError, Location
from reconciler.editing.edit import Edit
from reconciler.editing.files import EditedFiles
from reconciler.editing.spans import read_spans
from reconciler.editing.splicing import CannotSplice, rewritten, tidied
from reconciler.manifest.folders import Folders
from reconciler.manifest.load import LoadCache, Manifests, load
from reconciler.manifest.sources import DEFAULT_PATH, STDIN, ManifestSource
from reconciler.manifest.write import to_yaml
from reconciler.plan.checking import checked_fleet
from reconciler.plan.fleets import plan_between
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.policy import Policy, under_policy
from reconciler.resolve.provenance import Path, SpecLocation
from reconciler.resources.base import Plain
from reconciler.resources.kinds import Key
from reconciler.text import listing, prose

_FREE_FORM = ("settings", "extra")
# Under these, a final line break or an empty value is part of what is meant.
_TAKEN_AS_IT_IS = (*_FREE_FORM, "env", "args", "headers")
# A Gee's own value at one of these replaces its templates'.
_BINDING = (
    ("guardrails", "permissions"),
    ("guardrails", "resource_limits"),
    ("autonomous", "max_actions_per_activation"),
    ("autonomous", "max_cost_per_activation_usd"),
)


class Draft:
    """A path leads into a resource's spec, and an item of a list goes by its value, name or URL."""

    def __init__(
        self, source: ManifestSource, paths: Sequence[str], overlays: Sequence[str], policy: Policy
    ) -> None:
        if STDIN in (*paths, *overlays):
            raise GeeError("standard input cannot be edited", "give -f a file or a folder")
        self._paths, self._overlays, self._policy = paths or [DEFAULT_PATH], overlays, policy
        self._files, self._recall = EditedFiles(source, self._paths, overlays), LoadCache()
        self._edited: frozenset[tuple[Key, Path]] = frozenset()
        self._steps: tuple[object, ...] = ()
        manifests = self.manifests()
        self._folders = Folders(manifests.folders.values())
        self.fleet, self._warnings = checked_fleet(manifests)
        """As it was before any edit."""

    def copy(self) -> Self:
        twin = copy(self)
        twin._files = self._files.copy()
        return twin

    def manifests(self) -> Manifests:
        """With the edits so far."""
        self._files.changes()
        return under_policy(load(self._paths, self._overlays, self._files, self._recall), self._policy)

    def set(self, key: Key, path: Path, value: Any, *, inline: bool = False) -> None:
        """None removes it. Text that a manifest includes is changed in the included file, unless `inline`."""

        def change(old: Any, place: Location) -> Any:
            if path[0] in _FREE_FORM:
                return tidied(value)
            if isinstance(value, str) and isinstance(old, dict) and old.keys() == {"file"} and not inline:
                self._files.change_include(place.file, old["file"], value)
                return old
            return _in_written_order(old, tidied(value))

        self._change(key, path, path, change)
        self._steps += (("set", key, path, tidied(value)),)

    def set_label(self, key: Key, label: str, text: str | None) -> None:
        """None removes it."""
        path = ("labels", label)
        self._change(key, path, path, lambda *_: text, under="metadata")
        self._steps += (("label", key, label, text),)

    def add_item(self, key: Key, path: Path, item: str) -> None:
        self._change(
            key, path, path, lambda old, _: [*(one for one in old or () if _label(one) != item), item]
        )
        self._steps += (("add", key, path, item),)

    def remove_item(self, key: Key, path: Path, item: str, spelt: Callable[[str], str] = str) -> None:
        """`spelt` gives the one spelling by which items are compared."""
        self._change(
            key, path, (*path, item), lambda old, _: [one for one in old or () if spelt(_label(one)) != item]
        )
        self._steps += (("remove", key, path, item),)

    def set_attachment(self, key: Key, entry: str, inner: str, data: bytes) -> None:
        """An entry of `files` or, with `inner`, a file in the folder that the entry includes."""

        def change(old: Any, place: Location) -> Any:
            if not isinstance(old, dict):
                return prose(data.decode(errors="replace"))
            self._files.change_include(place.file, old.get("file") or f"{old['dir']}/{inner}", data)
            return old

        self._change(key, ("files", entry), ("files", entry), change)
        self._steps += (("attach", key, entry, inner, data),)

    def create(
        self, document: dict[str, Any], after: Location | None = None, team: str | None = None
    ) -> None:
        """With `after`, it ends that file, and so is read wherever that is. `team` puts it in its folder."""
        key, text = Key(document["kind"], document["metadata"]["name"]), to_yaml([document])
        if after:
            self._files.add_document(after.file, f"{key.name}.yaml", text)
        else:
            self._files.add_manifest(f"{key.kind.lower()}s", f"{key.name}.yaml", text, self._folders, team)
        self._edited |= {(key, ())}
        self._steps += (("create", text),)

    def _change(
        self, key: Key, path: Path, owned: Path, change: Callable[[Any, Location], Any], under: str = "spec"
    ) -> None:
        """In the file that has `owned`, or else the most of it. An overlay comes before its base."""
        if key.kind == "Policy":
            raise Forbidden(f"{key} sets it, and no manifest can change a policy")
        place = self.fleet.resources[key].places.locate((under, *owned), key=True)
        texts, number = self._files.document_at(place)
        message = f"cannot change {'.'.join(path)} of {key} without disturbing what is around it"
        original = texts[number]
        try:
            root = _read(original)
        except (YAMLError, RecursionError):
            raise GeeError(message, "edit it by hand", place) from None
        if _is_included(_document(root, key), path):
            raise GeeError(f"{key} takes {path[1]} from an included file", "edit that file by hand", place)
        _update(_document(root, key), (under, *path), lambda old: change(old, place))
        try:
            text = rewritten(original, root)
        except CannotSplice:
            raise GeeError(message, "edit it by hand", place) from None
        if _all_but(text, key, (under, *path)) != _all_but(original, key, (under, *path)):
            raise GeeError(message, "edit it by hand", place)
        texts[number] = text
        self._edited |= {(key, path)}

    def finish(self, about: Collection[str] = ()) -> Edit:
        """Raises unless the result is valid. `about` names the Gees that it is meant for."""
        if not (files := self._files.changes()):
            return Edit([], self.fleet, self.fleet, Plan(), [], [])
        after, warnings = checked_fleet(self.manifests())
        plan, known = plan_between(self.fleet, after, Consent()), {one.message for one in self._warnings}
        keys, edited = [change.key for change in plan.changes], {key for key, _ in self._edited}
        reaches = [key.name for key in keys if key.kind == "Gee" and key.name not in about]
        reaches += [
            str(key) for key in keys if key.kind in ("Objective", "Trigger", "Fleet") and key not in edited
        ]
        news = [*(warning for warning in warnings if warning.message not in known), *self._overrides(after)]
        intent = sha256(repr(self._steps).encode()).hexdigest()
        return Edit(files, self.fleet, after, plan, reaches, news, intent)

    def _overrides(self, after: ResolvedFleet) -> Iterator[Diagnostic]:
        """Each guardrail that a Gee took from its templates, and that the edit makes its own."""
        for key, path in sorted(self._edited):
            if key.kind == "Gee" and path[:2] in _BINDING and (templates := after.spec(key).extends):
                own = SpecLocation(key, path)
                if own.value(self.fleet) is None and own.value(after) is not None:
                    yield Diagnostic(
                        f"{key} gets its own {path[-1]}, so a change to that in its template "
                        f"{listing(templates)} will not bind it",
                        "to hold every such Gee to a value, set it in a Guardrail",
                        severity="note",
                    )


def _read(text: str) -> Any:
    return read_spans(text.removeprefix("\ufeff")).data()


def _document(root: Any, key: Key) -> Any:
    documents = root if isinstance(root, list) else [root]
    return next(item for item in documents if (item["kind"], item["metadata"]["name"]) == key)


def _is_included(document: Any, path: Path) -> bool:
    """Whether the path leads into an entry that only an include can have supplied."""
    if path[0] not in ("supporting_agents", "mcp_servers") or len(path) == 1:
        return False
    written = (document.get("spec") or {}).get(path[0]) or []
    return isinstance(written, dict) or (bool(written) and path[1] not in map(_label, written))


def _all_but(text: str, key: Key, path: Path) -> Any:
    """Every other value in a document, in a form that differs if the spelling or the meaning of any does."""
    root = _read(text)
    _update(_document(root, key), path, lambda _: None)
    return _exact(root, as_it_is=False)


def _exact(value: Any, *, as_it_is: bool) -> Any:
    if isinstance(value, dict):
        fields = {
            key: _exact(item, as_it_is=as_it_is or key in _TAKEN_AS_IT_IS) for key, item in value.items()
        }
        return {key: item for key, item in fields.items() if as_it_is or item not in (None, {})}
    if isinstance(value, list):
        return [_exact(item, as_it_is=as_it_is) for item in value]
    if isinstance(value, Plain):
        return Plain, value
    return value.rstrip("\n") if isinstance(value, str) and not as_it_is else value


def _label(item: Any) -> str:
    return str(item.get("name", item.get("url")) if isinstance(item, dict) else item).strip()


def _update(node: Any, path: Path, change: Callable[[Any], Any]) -> None:
    step, rest = path[0], path[1:]
    if isinstance(node, list):
        _update(next((item for item in node if _label(item) == step), {}), rest, change)
    elif not rest:
        node[step] = change(node.get(step))
        if node[step] is None:
            del node[step]
    else:
        was = bool(node.get(step))
        inner = node[step] = node.get(step) or {}
        _update(inner, rest, change)
        if (was or step != "spec") and inner == {}:
            del node[step]


def _in_written_order(old: Any, new: Any) -> Any:
    """A list is a set, so its items stay where they were written, with their comments."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _in_written_order(old.get(key), item) for key, item in new.items()}
    if isinstance(old, list) and isinstance(new, list | tuple):
        return [*(one for one in old if one in new), *(one for one in new if one not in old)]
    return new
