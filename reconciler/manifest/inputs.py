"""A record of all that a load read, by which a later command can tell that none of it has changed."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from reconciler import __version__
from reconciler.manifest.sources import DEFAULT_PATH, STDIN, DiskSource, Included, ManifestFile

# Raise it when the same manifests come to resolve differently, or to get other warnings.
_RULES = "3"


class RecordingSource(DiskSource):
    """Reads from disk, and digests whatever it hands out."""

    def __init__(self, paths: Sequence[str], overlays: Sequence[str]) -> None:
        self._given = [*(paths or [DEFAULT_PATH]), *overlays]
        self._seen: set[bytes] = set()
        self._includes: dict[str, list[tuple[str, str]]] = {}
        self._note("gee", __version__, _RULES, str(len(overlays)))

    @property
    def repeatable(self) -> bool:
        return STDIN not in self._given

    def _note(self, *facts: str, data: bytes = b"") -> None:
        self._seen.add(sha256(f"{facts!r}\0".encode(errors="surrogateescape") + data).digest())

    def _note_included(self, manifest: ManifestFile, written: str, inner: str, file: Included) -> None:
        where = file.path.removeprefix(manifest.boundary)
        self._note(manifest.name, written, inner, where, str(file.executable), data=file.data)

    def find(self, given: str) -> list[ManifestFile]:
        found = super().find(given)
        positions = [str(number) for number, each in enumerate(self._given) if each == given]
        self._note(*positions, *(f"{file.name}\0{file.path.removeprefix(file.boundary)}" for file in found))
        return found

    def read(self, manifest: ManifestFile) -> bytes:
        data = super().read(manifest)
        self._note(manifest.name, data=data)
        return data

    def include_file(self, manifest: ManifestFile, written: str) -> Included:
        self._includes.setdefault(manifest.name, []).append(("file", written))
        file = super().include_file(manifest, written)
        self._note_included(manifest, written, "", file)
        return file

    def include_folder(self, manifest: ManifestFile, written: str) -> Iterator[tuple[str, Included]]:
        self._includes.setdefault(manifest.name, []).append(("dir", written))
        for inner, file in super().include_folder(manifest, written):
            self._note_included(manifest, written, inner, file)
            yield inner, file

    def record(self) -> dict[str, Any]:
        return {"digest": sha256(b"".join(sorted(self._seen))).hexdigest(), "includes": self._includes}

    def matches(self, record: dict[str, Any]) -> bool:
        """Read it all again, without parsing: the same manifests must name the same includes."""
        manifests: dict[str, ManifestFile] = {}
        for given in self._given:
            for manifest in self.find(given):
                manifests.setdefault(manifest.path, manifest)
        for manifest in manifests.values():
            self.read(manifest)
            for form, written in record["includes"].get(manifest.name, ()):
                if form == "file":
                    self.include_file(manifest, written)
                else:
                    list(self.include_folder(manifest, written))
        return bool(self.record()["digest"] == record["digest"])
