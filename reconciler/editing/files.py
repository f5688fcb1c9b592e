"""The files of a fleet, with changes that are held in memory."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import copy
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Self

from reconciler.diagnostics import Conflict, Location
from reconciler.editing.edit import FileChange
from reconciler.manifest.folders import Folders
from reconciler.manifest.sources import Included, ManifestFile, ManifestSource

_DOCUMENT_START = re.compile(r"^(?=\ufeff?---(?:\s|$))", re.MULTILINE)


class EditedFiles:
    """It is a `ManifestSource` itself, so the result is read as any manifests are."""

    def __init__(self, source: ManifestSource, paths: Sequence[str], overlays: Sequence[str]) -> None:
        self._source, self._paths = source, paths
        self._found = {given: source.find(given) for given in (*paths, *overlays)}
        self.manifests = {one.name: one for found in self._found.values() for one in found}
        self._changes: dict[str, FileChange] = {}
        self._documents: dict[str, list[str]] = {}
        self._first_lines: dict[str, list[int]] = {}

    def copy(self) -> Self:
        twin = copy(self)
        twin._found, twin._changes = dict(self._found), dict(self._changes)
        twin._documents = {name: list(texts) for name, texts in self._documents.items()}
        return twin

    def changes(self) -> list[FileChange]:
        for name, texts in self._documents.items():
            manifest = self.manifests[name]
            self._changes[manifest.path] = FileChange(
                name, manifest.path, self._source.read(manifest), "".join(texts).encode()
            )
        return sorted(one for one in self._changes.values() if one.before != one.after)

    def document_at(self, place: Location) -> tuple[list[str], int]:
        """The file's documents, to be changed in place, and which one held this line before any change."""
        texts = self._texts(place.file)
        return texts, bisect_right(self._first_lines[place.file], place.line) - 1

    def _texts(self, name: str) -> list[str]:
        if name not in self._documents:
            texts = self._documents[name] = _DOCUMENT_START.split(
                self._source.read(self.manifests[name]).decode()
            )
            self._first_lines[name] = list(
                accumulate((len(text.splitlines()) for text in texts[:-1]), initial=1)
            )
        return self._documents[name]

    def add_manifest(
        self, folder_name: str, file_name: str, text: str, folders: Folders, team: str | None
    ) -> None:
        """In a folder of that name if the fleet has one, else at its top. A fleet of one file gets longer.

        With `team`, it goes in the folder that the Team owns, and without, in none that any Team does.
        """
        wanted = folders.by_team[team] if team else None
        for given in self._paths:
            found = [manifest for manifest in self._found[given] if folders.around(manifest) is wanted]
            if not found:
                continue
            if found[0].name == os.path.normpath(given):
                self._append(found[0].name, text)
                return
            in_folder = (one for one in found if os.path.basename(os.path.dirname(one.name)) == folder_name)
            beside = next(in_folder, min(found, key=lambda one: one.name.count("/")))
            self._add_file(given, beside, file_name, text)
            return
        where = f"in {wanted.name}/, the folder of Team/{team}" if wanted else "outside the owned folders"
        raise Conflict(f"there is no manifest {where}, beside which to add this", "commit the first by hand")

    def add_document(self, manifest_name: str, file_name: str, text: str) -> None:
        """At the end of a manifest. JSON takes no second document, so it gets a file beside it if it can."""
        manifest = self.manifests[manifest_name]
        given = next(given for given, found in self._found.items() if manifest in found)
        if manifest.name.endswith(".json") and manifest.name != os.path.normpath(given):
            self._add_file(given, manifest, file_name, text)
        else:
            self._append(manifest.name, text)

    def _append(self, name: str, text: str) -> None:
        texts = self._texts(name)
        newline = "\r\n" if "\r\n" in "".join(texts) else "\n"
        start = "" if texts[-1].endswith("\n") else newline
        texts.append(start + f"---\n{text}".replace("\n", newline))

    def _add_file(self, given: str, beside: ManifestFile, file_name: str, text: str) -> None:
        name, path = (os.path.join(os.path.dirname(one), file_name) for one in (beside.name, beside.path))
        if name in self.manifests:
            raise Conflict(f"{name} already exists", "choose another name")
        self._found[given] = [*self._found[given], ManifestFile(name, path, beside.boundary)]
        self._changes[path] = FileChange(name, path, None, text.encode())

    def change_include(self, manifest_name: str, written: str, content: str | bytes) -> None:
        manifest, written = self.manifests[manifest_name], written.replace("\\", "/")
        path, before, _ = self._source.include_file(manifest, written)
        after = content if isinstance(content, bytes) else _in_the_form_of(before.decode(), content).encode()
        name = os.path.normpath(os.path.join(os.path.dirname(manifest.name), written))
        self._changes[path] = FileChange(name, path, before, after)

    def find(self, given: str) -> list[ManifestFile]:
        return self._found[given]

    def read(self, manifest: ManifestFile) -> bytes:
        """As of the last call of `changes`."""
        changed = self._changes.get(manifest.path)
        return changed.after if changed else self._source.read(manifest)

    def include_file(self, manifest: ManifestFile, written: str) -> Included:
        return self._changed(self._source.include_file(manifest, written))

    def include_folder(self, manifest: ManifestFile, written: str) -> Iterator[tuple[str, Included]]:
        return ((name, self._changed(one)) for name, one in self._source.include_folder(manifest, written))

    def _changed(self, file: Included) -> Included:
        return file._replace(data=self._changes[file.path].after) if file.path in self._changes else file


def _in_the_form_of(old: str, text: str) -> str:
    """With the old file's byte order mark and ending, and the line ends of the lines that stay."""
    mark = "\ufeff" * old.startswith("\ufeff")
    body = old.removeprefix(mark).rstrip("\r\n")
    ending, carriage = old[len(mark) + len(body) :], "\r" * ("\r\n" in old)
    was, lines = f"{body}{carriage}".split("\n"), text.split("\n")
    kept = [line + carriage for line in lines]
    for start, at, size in SequenceMatcher(
        None, [line.removesuffix("\r") for line in was], lines
    ).get_matching_blocks():
        kept[at : at + size] = was[start : start + size]
    return mark + "\n".join(kept).removesuffix("\r") + ending
