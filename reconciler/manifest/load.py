"""From `-f` paths and overlays to declared resources, with every problem collected."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic, FieldPath, GeeError, Location, nearest
from reconciler.manifest.check import check
from reconciler.manifest.folders import Claim, Folder, Folders, claims_in
from reconciler.manifest.includes import Include, Includer
from reconciler.manifest.inputs import FileRecord, RecordingSource
from reconciler.manifest.limits import Allowance
from reconciler.manifest.nodes import Map, Places, YamlDocument
from reconciler.manifest.overlays import empty_values, lay_over
from reconciler.manifest.parse import parse
from reconciler.manifest.reparsing import ReparsedPlaces, UnparsedFile
from reconciler.manifest.sources import DEFAULT_PATH, DiskSource, ManifestFile, ManifestSource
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
    tests: dict[Key, Declared] = field(default_factory=dict)
    """Apart from the resources, since they are never applied."""
    folders: Mapping[str, Folder] = field(default_factory=dict)
    """By the Team that owns each, where the manifests were read from files."""


class NoResources(GeeError):
    """A path that holds nothing, which must never pass for a wish to remove everything."""


@dataclass
class _File:
    manifest: ManifestFile
    keys: list[Key] = field(default_factory=list)
    documents: list[YamlDocument] | None = None
    """None until it is parsed."""
    problems: list[Diagnostic] = field(default_factory=list)
    included: set[str] = field(default_factory=set)
    hidden_names: set[str] = field(default_factory=set)
    cost: Sequence[int] = (0, 0)
    """In bytes and resources."""
    claims: Sequence[Claim] = ()
    includes: Sequence[Include] = ()
    """Empty for one that is `recorded`."""
    recorded: bool = False
    """Whether it is as the last apply read it."""
    unparsed: UnparsedFile | None = None
    checked: Sequence[Declared] = ()
    """With `unparsed`, they stand in for `documents`. See `_drop_documents`."""


class _Part(NamedTuple):
    """One document of a resource."""

    file: _File
    position: int


@dataclass
class LoadCache:
    """Faultless work that a later load need not do again, as when two versions of a fleet are compared."""

    files: dict[tuple[str, bytes], _File] = field(default_factory=dict)
    resources: dict[int, Declared] = field(default_factory=dict)
    """By the identity of the document, which each keeps alive."""
    drops_documents: bool = False
    """Saves nearly half of a large fleet's memory, but is slower if the places of most Gees are needed."""


def load(
    paths: Sequence[str] = (),
    overlays: Sequence[str] = (),
    source: ManifestSource | None = None,
    recall: LoadCache | None = None,
) -> Manifests:
    return Loader(paths, overlays, source or DiskSource(), recall).manifests()


class Loader:
    """Reads every file. One that is as `records` has it is parsed only when a resource in it is asked for."""

    def __init__(
        self,
        paths: Sequence[str],
        overlays: Sequence[str],
        source: ManifestSource,
        recall: LoadCache | None = None,
        records: Mapping[str, FileRecord] | None = None,
    ) -> None:
        self._source, self._recall, self._records = source, recall or LoadCache(), records or {}
        self.overlays = tuple(map(os.path.normpath, overlays))
        found = {given: source.find(given) for given in (*(paths or [DEFAULT_PATH]), *overlays)}
        in_overlays = {manifest.path for overlay in overlays for manifest in found[overlay]}
        self._files = self._read_all(
            (manifest for group in found.values() for manifest in group), in_overlays
        )
        files = _not_included(self._files)
        for given, group in found.items():
            read = [files[manifest.path] for manifest in group if manifest.path in files]
            if not any(file.keys or file.problems for file in read):
                shown = "standard input" if given == "-" else given
                raise NoResources(f"{shown} holds no resources", "check the path; a folder needs .yaml files")
        self._problems = [problem for file in files.values() for problem in file.problems]
        self._problems += _unnamed_json(found, files)
        self._hidden_names = {name for file in files.values() for name in file.hidden_names}
        self._real = set(files)

        def take(given: Iterable[str]) -> dict[Key, _Part]:
            listed = (manifest.path for path in given for manifest in found[path])
            return self._by_key(files.pop(path) for path in listed if path in files)

        # Overlays first, so that one inside the base folder is not also part of the base.
        layers = [take([overlay]) for overlay in overlays]
        self._parts = {key: [part] for key, part in take(paths or [DEFAULT_PATH]).items()}
        for layer in layers:
            self._lay_over(layer)
        self._tests = [key for key in self._parts if key.kind == "Test"]
        self.keys: Collection[Key] = dict.fromkeys(key for key in self._parts if key.kind != "Test")
        self._folders = Folders(self._owned_folders())
        self._owners: dict[str, Folder] = {}
        """By the name of a file, since a recalled one has the path that another source gave it."""
        if any(file.claims for file in self._files.values()):
            self._find_owners([manifest for group in found.values() for manifest in group])
        self.changed = self._changed_keys([file for path, file in self._files.items() if path in self._real])
        """Those with a document in a file that is new, gone, or not as recorded."""
        self._loaded: dict[Key, tuple[Declared | None, list[Diagnostic]]] = {}

    def manifests(self, keys: Iterable[Key] | None = None) -> Manifests:
        """Of every resource, or of just these. Any change can break a Test, so all of those come too."""
        resources: dict[Key, Declared] = {}
        tests: dict[Key, Declared] = {}
        problems, unreadable = list(self._problems), set(self._hidden_names)
        for key in self._parts if keys is None else (*keys, *self._tests):
            declared, found = self._load(key)
            problems += found
            if declared:
                (tests if key.kind == "Test" else resources)[declared.resource.key] = declared
            elif key.kind != "Test":
                unreadable.add(key.name)
        folders = self._folders.by_team
        return Manifests(resources, tuple(problems), frozenset(unreadable), self.overlays, tests, folders)

    def declared(self, key: Key) -> Declared:
        """For one that is known to be valid."""
        declared, _ = self._load(key)
        assert declared
        return declared

    def records(self, parse_again: Iterable[Key]) -> dict[str, FileRecord]:
        """By name, for a later load. That will not reuse the files of the resources in `parse_again`."""
        assert isinstance(self._source, RecordingSource)
        warned = (key for key, (_, problems) in self._loaded.items() if problems)
        doubtful = {part.file.manifest.path for key in (*warned, *parse_again) for part in self._parts[key]}
        return {
            file.manifest.name: FileRecord(
                *self._source.digests(file.manifest),
                [*map(str, file.keys)] if path in self._real else [],
                file.cost,
                path in self._real and not file.problems and path not in doubtful,
                file.claims,
                self._owner(file),
            )
            for path, file in self._files.items()
        }

    def _read_all(self, manifests: Iterable[ManifestFile], in_overlays: Collection[str]) -> dict[str, _File]:
        allowance = Allowance()
        files: dict[str, _File] = {}
        for manifest in manifests:
            if manifest.path in files:
                continue
            drop = self._recall.drops_documents and manifest.path not in in_overlays
            file = files[manifest.path] = self._recorded(manifest) or _read(
                self._source, manifest, allowance, self._recall, drop_documents=drop
            )
            if file.recorded and not allowance.spend(size=file.cost[0], resources=file.cost[1]):
                raise allowance.refusal(Location(manifest.name))
        return files

    def _recorded(self, manifest: ManifestFile) -> _File | None:
        record = self._records.get(manifest.name)
        if not (record and record.reusable and isinstance(self._source, RecordingSource)):
            return None
        if (included := self._source.unchanged(manifest, record)) is None:
            return None
        keys, claims = [*map(Key.parse, record.keys)], [*map(Claim._make, record.claims)]
        return _File(manifest, keys, included=included, cost=record.cost, claims=claims, recorded=True)

    def _owner(self, file: _File) -> str | None:
        folder = self._owners.get(file.manifest.name)
        return folder.team if folder else None

    def _claims(self) -> Iterator[tuple[_Part, str, Folder | None]]:
        """Every `owns`, even one that does not count, with the real path of its file."""
        for path, file in self._files.items():
            for claim in file.claims:
                team, manifest = file.keys[claim.position].name, file.manifest._replace(path=path)
                folder = Folder.claimed(team, manifest, claim) if claim.written else None
                yield _Part(file, claim.position), path, folder

    def _owned_folders(self) -> Iterator[Folder]:
        claimed = {(part.file.manifest.name, part.position): folder for part, _, folder in self._claims()}
        for key in dict.fromkeys(part.file.keys[part.position] for part, _, _ in self._claims()):
            documents = ((part.file.manifest.name, part.position) for part in self._parts.get(key, ()))
            layers = [claimed[document] for document in documents if document in claimed]
            if layers and (folder := layers[-1]):
                yield folder

    def _find_owners(self, found: list[ManifestFile]) -> None:
        folders = self._folders
        self._problems += [*folders.overlaps(), *folders.links_out(found), *self._claims_undone()]
        manifests = {manifest.path: manifest for manifest in reversed(found)}
        for path, file in self._files.items():
            if folder := folders.around(manifests[path]):
                self._owners[file.manifest.name] = folder
        # A recorded file's includes were checked against the folders as they were then.
        claims = {file.manifest.name: file.recorded for file in self._files.values() if file.claims}
        same_folders = claims == {name: True for name, record in self._records.items() if record.claims}
        for path, file in self._files.items():
            counts = path in self._real or file.manifest.name in self._owners
            if counts and (file.includes or (file.included and not same_folders)):
                self._problems += self._crossing_includes(manifests[path], file)
        used = {folder.team for folder in self._owners.values()}
        for folder in (folder for team, folder in folders.by_team.items() if team not in used):
            message = f"Team/{folder.team} owns {folder.name}/, and no manifest was read from there"
            remedy = "check the path, which starts from this file's folder, and that -f covers it"
            self._problems.append(Diagnostic(message, remedy, folder.place, "warning"))

    def _crossing_includes(self, manifest: ManifestFile, file: _File) -> Iterator[Diagnostic]:
        parsed = _read(self._source, manifest, Allowance(), self._recall) if file.recorded else file
        for written, targets, line, column in parsed.includes:
            if folder := self._folders.crossing(manifest, written, targets):
                yield self._folders.include_fault(
                    manifest, written, folder, Location(manifest.name, line, column)
                )

    def _claims_undone(self) -> Iterator[Diagnostic]:
        """A folder must not free itself by holding its Team, an overlay on it, or an include of it."""
        paths = {file.manifest.name: path for path, file in self._files.items()}
        for part, path, folder in self._claims():
            if folder is None:
                continue
            for layer in self._parts.get(part.file.keys[part.position], ()):
                if folder.holds(paths[layer.file.manifest.name]):
                    what = f"Team/{folder.team} is declared inside {folder.name}/, which it bounds"
                    place = self._document(layer).locate(NAME_PATH)
                    yield folder.crossed(what, "declare it outside that folder", place)
            for other, file in self._files.items() if path not in self._real else ():
                if path in file.included and folder.holds(other):
                    what = f"an include of {part.file.manifest.name} leaves {folder.name}/"
                    yield folder.crossed(what, "remove it", Location(file.manifest.name))

    def _in_its_folder(self, key: Key, declared: Declared, problems: list[Diagnostic]) -> Declared:
        """A resource belongs where its first document is. An overlay from outside leaves it there."""
        base, *layers = self._parts[key]
        own = self._owners.get(base.file.manifest.name)
        for layer in layers:
            if (folder := self._owners.get(layer.file.manifest.name)) and folder is not own:
                what = f"this overlay would change {key}, which is declared outside {folder.name}/"
                place = self._document(layer).locate(NAME_PATH)
                problems.append(folder.crossed(what, "choose another name, or remove it", place))
        if declared.resource.metadata.owned_by is not None:
            remedy = "remove it: a resource belongs to the Team that `owns` its folder"
            problems.append(
                Diagnostic("gee itself sets owned_by", remedy, declared.at(("metadata", "owned_by")))
            )
        return declared._replace(resource=declared.resource.in_folder_of(own.team)) if own else declared

    def _changed_keys(self, files: Collection[_File]) -> set[Key]:
        reused = {
            file.manifest.name
            for file in files
            if file.recorded and self._records[file.manifest.name].owned_by == self._owner(file)
        }
        had = {
            Key.parse(key)
            for name, record in self._records.items()
            if name not in reused
            for key in record.keys
        }
        had.update(*(file.keys for file in files if file.manifest.name not in reused))
        return {key for key in had if key.kind != "Test"}

    def _document(self, part: _Part) -> YamlDocument:
        file = part.file
        if file.unparsed:
            return file.unparsed.documents[part.position]
        if file.documents is None:
            file.documents = _read(self._source, file.manifest, Allowance(), self._recall).documents or []
        return file.documents[part.position]

    def _load(self, key: Key) -> tuple[Declared | None, list[Diagnostic]]:
        if key not in self._loaded:
            problems: list[Diagnostic] = []
            declared = self._merge_and_check(self._parts[key], problems)
            self._loaded[key] = declared and self._in_its_folder(key, declared, problems), problems
        return self._loaded[key]

    def _merge_and_check(self, parts: Sequence[_Part], problems: list[Diagnostic]) -> Declared | None:
        if len(parts) == 1 and (checked := parts[0].file.checked):
            return checked[parts[0].position]
        document, *layers = map(self._document, parts)
        for layer in layers:
            document = lay_over(document, layer, problems)
        return self._recall.resources.get(id(document)) or _checked(document, problems, self._recall)

    def _by_key(self, files: Iterable[_File]) -> dict[Key, _Part]:
        by_key: dict[Key, _Part] = {}
        for file in files:
            for position, key in enumerate(file.keys):
                if (first := by_key.setdefault(key, part := _Part(file, position))) is not part:
                    document, place = self._document(part), self._document(first).locate(NAME_PATH)
                    message = f"duplicate resource {key}, first declared at {place}"
                    remedy = "rename or remove one; to merge them, keep one in a folder given as --overlay"
                    self._problems.append(Diagnostic(message, remedy, document.locate(NAME_PATH)))
                    check(document, self._problems)
        return by_key

    def _lay_over(self, layer: dict[Key, _Part]) -> None:
        additions = 0
        for key, part in layer.items():
            if key in self._parts and key.kind:
                self._parts[key].append(part)
                continue
            additions += 1
            others = (other.name for other in self._parts if other.kind == key.kind and other not in layer)
            if additions <= _MOST_ADDITIONS_CHECKED and (match := nearest(key.name, others, 0.88)):
                message = f"the overlay's {key} merges over nothing, so it is added"
                place = self._document(part).locate(NAME_PATH)
                self._problems.append(Diagnostic(message, f"did you mean '{match}'?", place, "warning"))
            self._parts[key] = [part]


def _checked(document: YamlDocument, problems: list[Diagnostic], recall: LoadCache) -> Declared | None:
    known = len(problems)
    resource = check(document, problems)
    if resource is None:
        return None
    declared = Declared(resource, document)
    if len(problems) == known:
        recall.resources[id(document)] = declared
    return declared


def _unnamed_json(found: Mapping[str, list[ManifestFile]], files: Mapping[str, _File]) -> list[Diagnostic]:
    """Skipped, one could be a Guardrail that binds nobody. Read, it could be a grant that nobody reviewed."""
    named = {
        manifest.path
        for given, group in found.items()
        for manifest in group
        if os.path.basename(manifest.name) == os.path.basename(given)
    }
    return [
        Diagnostic(
            "a folder's manifests must be .yaml or .yml files",
            "rename it to .yaml, which may hold JSON; or give it with -f; or move it out of the folder",
            Location(file.manifest.name),
        )
        for path, file in files.items()
        if path not in named and file.manifest.name.lower().endswith(".json")
    ]


def _not_included(files: dict[str, _File]) -> dict[str, _File]:
    # Only a real manifest's includes count, so two files cannot hide each other.
    included = set().union(*(file.included for file in files.values()))
    skipped = set().union(*(file.included for path, file in files.items() if path not in included))
    return {path: file for path, file in files.items() if path not in skipped}


def _read(
    source: ManifestSource,
    manifest: ManifestFile,
    allowance: Allowance,
    recall: LoadCache,
    *,
    drop_documents: bool = False,
) -> _File:
    try:
        data = source.read(manifest)
    except GeeError as error:
        unreadable = [
            diagnostic._replace(location=Location(manifest.name)) for diagnostic in error.diagnostics
        ]
        return _File(manifest, documents=[], problems=unreadable)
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
    keys = [*map(_key, documents)]
    names -= {key.name for key in keys}
    cost = size - allowance.bytes, resources - allowance.resources
    file = _File(manifest, keys, documents, problems, includer.included, names, cost)
    file.claims, file.includes = [*claims_in(keys, documents)], includer.includes
    if not problems and not includer.includes:  # An include may differ where the manifest does not.
        recall.files[manifest.name, data] = file
        if drop_documents and all(key.kind == "Gee" for key in keys):
            _drop_documents(file, UnparsedFile(source, manifest, data))
    return file


def _drop_documents(file: _File, unparsed: UnparsedFile) -> None:
    """Checks them now. They are kept if one has a fault, or an empty value for lint to look at."""
    checked = []
    problems: list[Diagnostic] = []
    for position, document in enumerate(file.documents or ()):
        resource = check(document, problems)
        if resource is None or problems or any(empty_values(document.root)):
            return
        checked.append(Declared(resource, ReparsedPlaces(unparsed, position)))
    file.documents, file.unparsed, file.checked = None, unparsed, checked


def _key(document: YamlDocument) -> Key:
    """Its kind and name or, where they are missing, a key that nothing else has."""
    root = document.root
    if isinstance(root, Map) and isinstance(metadata := root.get("metadata"), Map):
        kind, name = root.get("kind"), metadata.get("name")
        if isinstance(kind, str) and isinstance(name, str):
            return Key(kind, str(name))
    return Key("", str(document.locate(())))
