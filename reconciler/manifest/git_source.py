"""Manifests read from git objects, with nothing checked out."""

import posixpath
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from reconciler.diagnostics import GeeError
from reconciler.git import ObjectReader, run_git
from reconciler.manifest.limits import MAX_FILE_BYTES, file_too_large
from reconciler.manifest.sources import (
    Included,
    ManifestFile,
    check_include,
    is_manifest,
    not_a_file,
    not_a_folder,
)

# Paths get a root of their own, so that the checks on includes are those used on disk.
_ROOT = "/repository"
_LINK, _SUBMODULE, _EXECUTABLE = "120000", "160000", "100755"
# Together they bound what is held before the fleet's limits have been counted.
_MOST_READ_AHEAD, _SMALL_FILE_BYTES = 20_000, 4096


class NotInTree(GeeError):
    """The commit has nothing at a path."""


class _Entry(NamedTuple):
    mode: str
    object_id: str


class GitSource:
    """One commit or tree. Paths are relative to the repository's root. Use it in a `with` block.

    Links and submodules are refused: what they point to is not part of what was reviewed.
    """

    def __init__(
        self, repository: Path, tree: str, *, label: str | None = None, objects: ObjectReader | None = None
    ) -> None:
        """Trees that share `objects` read a file that they have in common once. Close that, not them."""
        self._label = label or tree[:12]
        listing = run_git(repository, "ls-tree", "-r", "-z", "--full-tree", tree).stdout
        self._entries: dict[str, _Entry] = {}
        for record in listing.decode(errors="surrogateescape").split("\0")[:-1]:
            facts, _, path = record.partition("\t")
            mode, _, object_id = facts.split()
            self._entries[f"{_ROOT}/{path}"] = _Entry(mode, object_id)
        self._paths = sorted(self._entries)
        self._objects = objects or ObjectReader(repository)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._objects.close()

    def find(self, given: str) -> list[ManifestFile]:
        path = posixpath.normpath(posixpath.join(_ROOT, given))
        self._refuse_links_to(path)
        found = [path] if path in self._entries else self._below(path)
        if not found:
            raise NotInTree(f"{self._label} has no {given}", "check the path, and that it is committed")
        for inner in found:
            self._refuse_links_to(inner)
        wanted = [inner for inner in found if inner == path or is_manifest(inner, partial(self._data, inner))]
        object_ids = (self._entries[inner].object_id for inner in wanted[:_MOST_READ_AHEAD])
        self._objects.fetch(object_ids, _SMALL_FILE_BYTES)
        return [ManifestFile(_shown(inner), inner, _ROOT) for inner in wanted]

    def read(self, manifest: ManifestFile) -> bytes:
        return self._data(manifest.path)

    def _data(self, path: str) -> bytes:
        return self._file(path).data

    def include_file(self, manifest: ManifestFile, written: str) -> Included:
        target = self._target(manifest, written)
        if target in self._entries:
            return self._file(target)
        if self._below(target):
            raise not_a_file(written)
        raise GeeError(f"{self._label} has no {_shown(target)}", "check the path, and that it is committed")

    def include_folder(self, manifest: ManifestFile, written: str) -> Iterator[tuple[str, Included]]:
        folder = self._target(manifest, written)
        inside = self._below(folder)
        if not inside:
            raise not_a_folder(written)
        for path in inside:
            self._refuse_links_to(path)
            yield path[len(folder) + 1 :], self._file(path)

    def _target(self, manifest: ManifestFile, written: str) -> str:
        target = posixpath.dirname(manifest.path)
        if written.startswith("/"):
            target = "/elsewhere"
        # Step by step: `link/..` is not where `link` stands.
        for step in written.split("/"):
            target = posixpath.normpath(posixpath.join(target, step))
            check_include(manifest._replace(path=f"{target}/manifest"), written, target)
            self._refuse_links_to(target)
        check_include(manifest, written, target)
        return target

    def _below(self, folder: str) -> list[str]:
        # "0" is the character after "/".
        inside = self._paths[bisect_left(self._paths, folder + "/") : bisect_left(self._paths, folder + "0")]
        return [path for path in inside if "/." not in path[len(folder) :]]

    def _refuse_links_to(self, path: str) -> None:
        while len(path) > len(_ROOT):
            entry = self._entries.get(path)
            if entry and entry.mode in (_LINK, _SUBMODULE):
                what = "a symbolic link" if entry.mode == _LINK else "a submodule"
                raise GeeError(f"{_shown(path)} is {what} in {self._label}", "commit the files themselves")
            path = posixpath.dirname(path)

    def _file(self, path: str) -> Included:
        entry = self._entries[path]
        if self._objects.size(entry.object_id) > MAX_FILE_BYTES:
            raise file_too_large(_shown(path))
        return Included(path, self._objects.read(entry.object_id), entry.mode == _EXECUTABLE)


def _shown(path: str) -> str:
    return path.removeprefix(_ROOT + "/")
