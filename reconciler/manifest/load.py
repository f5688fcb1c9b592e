"""From `-f` paths and overlays to declared resources, with every problem collected."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic, FieldPath, GeeError, Location, nearest
from reconciler.manifest.check import check
from reconciler.manifest.includes import Includer
from reconciler.manifest.limits import Allowance
from reconciler.manifest.nodes import Document, Map, Places
from reconciler.manifest.overlays import lay_over
from reconciler.manifest.parse import parse
from reconciler.manifest.sources import DEFAULT_PATH, DiskSource, ManifestFile, Source
from reconciler.resources.kinds import Key, Resource

NAME_PATH = ("metadata", "name")
_NAMED = re.compile(rb"""\bname["']?\s*:\s*["']?([a-z0-9-]+)""")
# Looking for the nearest of thousands of names is slow, so only so many additions are checked.
_MOST_ADDITIONS_CHECKED = 30


class Declared(NamedTuple):
    resource: Resource
    places: Places

    def at(self, path: FieldPath = NAME_PATH) -> Location:
        return self.places.locate(path)


@dataclass(frozen=True)
class Manifests:
    """What was read. Its problems are raised by resolution, together with those that resolution finds."""

    resources: dict[Key, Declared]
    problems: tuple[Diagnostic, ...] = ()
    unreadable: frozenset[str] = frozenset()
    """Names of resources that an error hides. A reference to one is not a second error."""
    overlays: tuple[str, ...] = ()


class NoResources(GeeError):
    """A path that holds nothing, which must never pass for a wish to remove everything."""


@dataclass
class _File:
    documents: list[Document] = field(default_factory=list)
    problems: list[Diagnostic] = field(default_factory=list)
    included: set[str] = field(default_factory=set)
    hidden_names: set[str] = field(default_factory=set)
    cost: tuple[int, int] = (0, 0)
    """In bytes and resources."""


@dataclass
class Recall:
    """Faultless work that a later load need not do again, as when two versions of a fleet are compared."""

    files: dict[tuple[str, bytes], _File] = field(default_factory=dict)
    resources: dict[int, Declared] = field(default_factory=dict)
    """By the identity of the document, which each keeps alive."""


def load(
    paths: Sequence[str] = (),
    overlays: Sequence[str] = (),
    source: Source | None = None,
    recall: Recall | None = None,
) -> Manifests:
    source, recall = source or DiskSource(), recall or Recall()
    found = {given: source.find(given) for given in (*(paths or [DEFAULT_PATH]), *overlays)}
    files = _read_all(source, (manifest for group in found.values() for manifest in group), recall)
    for given, group in found.items():
        read = [files[manifest.path] for manifest in group if manifest.path in files]
        if not any(file.documents or file.problems for file in read):
            shown = "standard input" if given == "-" else given
            raise NoResources(f"{shown} holds no resources", "check the path; a folder needs .yaml files")

    problems = [problem for file in files.values() for problem in file.problems]
    unreadable = {name for file in files.values() for name in file.hidden_names}

    def take(given: Iterable[str]) -> list[Document]:
        taken = (files.pop(manifest.path, _File()) for path in given for manifest in found[path])
        return [document for file in taken for document in file.documents]

    # Overlays first, so that one inside the base folder is not also part of the base.
    layers = [take([overlay]) for overlay in overlays]
    documents = _by_key(take(paths or [DEFAULT_PATH]), problems)
    for layer in layers:
        _lay_over(documents, _by_key(layer, problems), problems)
    resources = {}
    for key, document in documents.items():
        if declared := recall.resources.get(id(document)) or _checked(document, problems, recall):
            resources[declared.resource.key] = declared
        else:
            unreadable.add(key.name)
    return Manifests(
        resources, tuple(problems), frozenset(unreadable), tuple(map(os.path.normpath, overlays))
    )


def _checked(document: Document, problems: list[Diagnostic], recall: Recall) -> Declared | None:
    known = len(problems)
    resource = check(document, problems)
    if resource is None:
        return None
    declared = Declared(resource, document)
    if len(problems) == known:
        recall.resources[id(document)] = declared
    return declared


def _read_all(source: Source, manifests: Iterable[ManifestFile], recall: Recall) -> dict[str, _File]:
    allowance = Allowance()
    files: dict[str, _File] = {}
    for manifest in manifests:
        if manifest.path not in files:
            files[manifest.path] = _read(source, manifest, allowance, recall)
    # Only a real manifest's includes count, so two files cannot hide each other.
    included = set().union(*(file.included for file in files.values()))
    skipped = set().union(*(file.included for path, file in files.items() if path not in included))
    return {path: file for path, file in files.items() if path not in skipped}


def _read(source: Source, manifest: ManifestFile, allowance: Allowance, recall: Recall) -> _File:
    try:
        data = source.read(manifest)
    except GeeError as error:
        return _File(problems=[d._replace(location=Location(manifest.name)) for d in error.diagnostics])
    if known := recall.files.get((manifest.name, data)):
        if not allowance.spend(size=known.cost[0], resources=known.cost[1]):
            raise allowance.refusal(Location(manifest.name))
        return known
    problems: list[Diagnostic] = []
    size, resources = allowance.bytes, allowance.resources
    includer = Includer(source, manifest, allowance, problems)
    documents = [includer.expand(document) for document in parse(manifest.name, data, allowance, problems)]
    broken = any(problem.severity == "error" for problem in problems)
    names = {name.decode() for name in _NAMED.findall(data)} if broken else set()
    names -= {_key(found).name for found in documents}
    cost = size - allowance.bytes, resources - allowance.resources
    file = _File(documents, problems, includer.included, names, cost)
    if not problems and not includer.included:  # An include may differ where the manifest does not.
        recall.files[manifest.name, data] = file
    return file


def _key(document: Document) -> Key:
    """Its kind and name or, where they are missing, a key that nothing else has."""
    root = document.root
    if isinstance(root, Map) and isinstance(metadata := root.get("metadata"), Map):
        kind, name = root.get("kind"), metadata.get("name")
        if isinstance(kind, str) and isinstance(name, str):
            return Key(kind, str(name))
    return Key("", str(document.locate(())))


def _by_key(documents: list[Document], problems: list[Diagnostic]) -> dict[Key, Document]:
    by_key: dict[Key, Document] = {}
    for document in documents:
        key = _key(document)
        first = by_key.setdefault(key, document)
        if first is not document:
            message = f"duplicate resource {key}, first declared at {first.locate(NAME_PATH)}"
            remedy = "rename or remove one; to merge them, keep one in a folder given as --overlay"
            problems.append(Diagnostic(message, remedy, document.locate(NAME_PATH)))
            check(document, problems)
    return by_key


def _lay_over(base: dict[Key, Document], layer: dict[Key, Document], problems: list[Diagnostic]) -> None:
    additions = 0
    for key, document in layer.items():
        if key in base and key.kind:
            base[key] = lay_over(base[key], document, problems)
            continue
        additions += 1
        others = (other.name for other in base if other.kind == key.kind and other not in layer)
        if additions <= _MOST_ADDITIONS_CHECKED and (match := nearest(key.name, others, 0.88)):
            message = f"the overlay's {key} merges over nothing, so it is added"
            problems.append(
                Diagnostic(message, f"did you mean '{match}'?", document.locate(NAME_PATH), "warning")
            )
        base[key] = document
