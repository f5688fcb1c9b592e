"""Which Team owns each manifest file, and the links, includes and overlays that cross a folder's edge.

It goes by where files really are. `resolve/ownership.py` checks what the files say.
"""

import os
import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic, Location
from reconciler.manifest.merge import node_at
from reconciler.manifest.nodes import YamlDocument
from reconciler.manifest.overlays import is_unset
from reconciler.manifest.sources import ManifestFile
from reconciler.resources.kinds import Key
from reconciler.resources.specs import folder_path

_OWNS = ("spec", "owns")


class Claim(NamedTuple):
    """The `owns` of one document. The cache keeps it, so that a Team's file need not be parsed."""

    position: int
    written: str
    """Empty where an overlay removes it."""
    line: int
    column: int


def claims_in(keys: Iterable[Key], documents: Iterable[YamlDocument]) -> Iterator[Claim]:
    for position, (key, document) in enumerate(zip(keys, documents, strict=True)):
        value = node_at(document.root, _OWNS) if key.kind == "Team" else None
        if isinstance(value, str) or is_unset(value):
            _, line, column = document.locate(_OWNS, key=True)
            yield Claim(position, folder_path(value) if isinstance(value, str) else "", line, column)


class Folder(NamedTuple):
    team: str
    name: str
    """As messages show it."""
    path: str
    """As `ManifestFile.path`."""
    place: Location
    """Of the Team's `owns`."""

    @classmethod
    def claimed(cls, team: str, manifest: ManifestFile, claim: Claim) -> "Folder":
        name, path = (_beside(file, claim.written) for file in (manifest.name, manifest.path))
        return cls(team, name, path, Location(manifest.name, claim.line, claim.column))

    def holds(self, path: str) -> bool:
        return f"{path}/".startswith(self.path.rstrip("/") + "/")

    def crossed(self, what: str, remedy: str, place: Location) -> Diagnostic:
        return Diagnostic(f"{what} (`owns` of Team/{self.team}, at {self.place})", remedy, place)


def _beside(file: str, written: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), written))


class _Nearest:
    """The owned folder around a path, remembered for each folder on the way."""

    def __init__(self, folders: dict[str, Folder]) -> None:
        self._known: dict[str, Folder | None] = {"": None, "/": None, **folders}

    def at(self, path: str) -> Folder | None:
        if path not in self._known:
            self._known[path] = self.at(path.rpartition("/")[0])
        return self._known[path]

    def around(self, file: str) -> Folder | None:
        return self.at(file.rpartition("/")[0])


class Folders:
    """The folders that a fleet's Teams own."""

    def __init__(self, folders: Iterable[Folder] = ()) -> None:
        self.by_team = {folder.team: folder for folder in folders}
        self._here = os.getcwd() if self.by_team else ""
        self._real = _Nearest({folder.path: folder for folder in self.by_team.values()})
        self._named = _Nearest({self._absolute(folder.name): folder for folder in self.by_team.values()})

    def _absolute(self, name: str) -> str:
        if name.startswith((".", "/")):
            return posixpath.normpath(posixpath.join(self._here, name))
        return f"{self._here.rstrip('/')}/{name}"

    def around(self, manifest: ManifestFile) -> Folder | None:
        return self._real.around(manifest.path)

    def overlaps(self) -> Iterator[Diagnostic]:
        for folder in self.by_team.values():
            for other in (self._real.at(folder.path), self._real.around(folder.path)):
                if other and other is not folder:
                    what = f"the folder of Team/{folder.team} lies within {other.name}/"
                    yield other.crossed(what, "give each Team a folder of its own", folder.place)

    def links_out(self, manifests: Iterable[ManifestFile]) -> Iterator[Diagnostic]:
        for manifest in manifests:
            folder = self._named.at(self._absolute(manifest.name.rpartition("/")[0] or "."))
            if folder and folder is not self.around(manifest):
                what = f"this is reached by a link that leaves {folder.name}/"
                yield folder.crossed(what, "put the file itself in the folder", Location(manifest.name))

    def crossing(self, manifest: ManifestFile, written: str, targets: Iterable[str]) -> Folder | None:
        """The folder that an include leaves or enters. `targets` are the real paths of what it reads."""
        if own := self.around(manifest):
            return None if all(map(own.holds, (_beside(manifest.path, written), *targets))) else own
        # Each step counts, since the Team could turn any in its folder into a link.
        steps = written.split("/")
        way = [_beside(manifest.path, "/".join(steps[: length + 1])) for length in range(len(steps))]
        if entered := next(filter(None, map(self._real.at, (*way, *targets))), None):
            return entered
        below = way[-1].rstrip("/") + "/"
        return next((folder for folder in self.by_team.values() if folder.path.startswith(below)), None)

    def include_fault(self, manifest: ManifestFile, written: str, folder: Folder, at: Location) -> Diagnostic:
        if folder is self.around(manifest):
            what, remedy = f"leaves {folder.name}/", "copy the file into the folder"
        else:
            what = f"reads from {folder.name}/, whose edits may change nothing outside it"
            remedy = "move the file out of that folder, or copy it"
        return folder.crossed(f"the include '{written}' {what}", remedy, at)
