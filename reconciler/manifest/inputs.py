"""A digest for each manifest and its includes, by which a later command can tell what has changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.manifest.sources import DEFAULT_PATH, STDIN, Included, ManifestFile, ManifestSource

_Include = tuple[str, str]
"""`file` or `dir`, and the path as it is written."""


class FileRecord(NamedTuple):
    """What was learnt of one manifest file."""

    digest: str
    includes: Sequence[tuple[str, str, str]]
    """Each with the digest of what it gave."""
    keys: Sequence[str]
    """KIND/NAME of its documents."""
    cost: Sequence[int]
    """Against the fleet's limits, in bytes and resources."""
    reusable: bool
    """False if the revision does not hold all that parsing it gives, such as a warning."""
    claims: Sequence[Sequence[Any]]
    """The `owns` of its Teams."""
    owned_by: str | None
    """The Team in whose folder it was."""


def _digest(facts: object, data: bytes = b"") -> str:
    return sha256(f"{facts!r}\0".encode(errors="surrogateescape") + data).hexdigest()


class RecordingSource:
    """Digests whatever it hands out. With `keep`, a file is read once, however late it is asked for again."""

    def __init__(
        self, source: ManifestSource, paths: Sequence[str], overlays: Sequence[str], keep: bool
    ) -> None:
        self._source, self._keep = source, keep
        self._layers = [(given, 0) for given in paths or [DEFAULT_PATH]]
        self._layers += [(given, number) for number, given in enumerate(overlays, 1)]
        self._found: dict[str, list[ManifestFile]] = {}
        self._layers_of: dict[str, list[int]] = defaultdict(list)
        self._digests: dict[str, str] = {}
        self._include_digests: dict[str, dict[_Include, str]] = defaultdict(dict)
        self._data: dict[str, bytes] = {}
        self._included: dict[tuple[str, _Include], list[tuple[str, Included]]] = {}
        self._shared: dict[Included, Included] = {}

    @property
    def repeatable(self) -> bool:
        return all(given != STDIN for given, _ in self._layers)

    def listing(self) -> str:
        """A digest of which files each path has."""
        return _digest(
            [(layer, [manifest.name for manifest in self.find(given)]) for given, layer in self._layers]
        )

    def manifests(self) -> list[ManifestFile]:
        """Each once, under the first name that it was found by."""
        found: dict[str, ManifestFile] = {}
        for given, _ in self._layers:
            for manifest in self.find(given):
                found.setdefault(manifest.path, manifest)
        return list(found.values())

    def find(self, given: str) -> list[ManifestFile]:
        if given not in self._found:
            self._found[given] = self._source.find(given)
            layers = [layer for base, layer in self._layers if base == given]
            for manifest in self._found[given]:
                self._layers_of[manifest.path] += layers
        return self._found[given]

    def read(self, manifest: ManifestFile) -> bytes:
        if manifest.name in self._data:
            return self._data[manifest.name]
        data = self._source.read(manifest)
        facts = manifest.path.removeprefix(manifest.boundary), self._layers_of[manifest.path]
        self._digests[manifest.name] = _digest(facts, data)
        if self._keep:
            self._data[manifest.name] = data
        return data

    def include_file(self, manifest: ManifestFile, written: str) -> Included:
        ((_, file),) = self._include(manifest, ("file", written))
        return file

    def include_folder(self, manifest: ManifestFile, written: str) -> Iterator[tuple[str, Included]]:
        return self._include(manifest, ("dir", written))

    def _include(self, manifest: ManifestFile, include: _Include) -> Iterator[tuple[str, Included]]:
        if (manifest.name, include) in self._included:
            yield from self._included[manifest.name, include]
            return
        (form, written), source, files, digests = include, self._source, [], []
        for inner, file in (
            source.include_folder(manifest, written)
            if form == "dir"
            else [("", source.include_file(manifest, written))]
        ):
            where = file.path.removeprefix(manifest.boundary)
            digests.append(_digest((inner, where, file.executable), file.data))
            if self._keep:
                files.append((inner, self._shared.setdefault(file, file)))
            yield inner, file
        self._include_digests[manifest.name][include] = _digest(digests)
        if self._keep:
            self._included[manifest.name, include] = files

    def digests(self, manifest: ManifestFile) -> tuple[str, list[tuple[str, str, str]]]:
        """The start of its record."""
        includes = self._include_digests.get(manifest.name, {})
        return self._digests[manifest.name], [(*include, digest) for include, digest in includes.items()]

    def unchanged(self, manifest: ManifestFile, record: FileRecord) -> set[str] | None:
        """The paths that it includes, if it and they are as recorded. Nothing is parsed."""
        with suppress(GeeError):  # Parsing meets the same fault, and says where.
            self.read(manifest)
            if self._digests[manifest.name] != record.digest:
                return None
            paths, room = set(), record.cost[0]
            for form, written, digest in record.includes:
                for _, file in self._include(manifest, (form, written)):
                    paths.add(file.path)
                    if (room := room - max(len(file.data), 1)) < 0:  # A folder may have grown without bound.
                        return None
                if self._include_digests[manifest.name][form, written] != digest:
                    return None
            return paths
        return None
