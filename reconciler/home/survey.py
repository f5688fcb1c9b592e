"""What a home holds that gee never applied, as resources."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from reconciler.diagnostics import GeeError
from reconciler.home.live import LiveFiles
from reconciler.layout import paths
from reconciler.layout.forms import members_in
from reconciler.layout.reading import gees
from reconciler.layout.reading.folder import Folder, UnreadableResource
from reconciler.layout.reading.groups import read_group, read_guidance, read_objective
from reconciler.manifest.limits import MAX_FILE_BYTES
from reconciler.resources.base import NAME
from reconciler.resources.kinds import Key, Resource

IMPORTED_FLEET = Key("Fleet", "default")
_GROUP_FILES = (paths.CONFIG, paths.GUARDRAILS, paths.HASH_FILES[paths.GUARDRAILS])
_FILES = {"Gee": gees.FILES, "Team": _GROUP_FILES, "Endeavor": _GROUP_FILES}


@dataclass
class Survey:
    resources: dict[Key, Resource] = field(default_factory=dict)
    notes: dict[Key, list[str]] = field(default_factory=dict)
    """What each manifest cannot say."""
    skipped: dict[Key, str] = field(default_factory=dict)
    """What could not be read, and why."""
    members_of_skipped: dict[Key, list[Key]] = field(default_factory=dict)
    """As far as an unreadable team or endeavor still shows them."""
    amended: dict[Key, Resource] = field(default_factory=dict)
    """Applied endeavors, with those of the teams above that belong to them."""

    @property
    def all_resources(self) -> dict[Key, Resource]:
        return self.amended | self.resources


def survey(home: Path, managed: Collection[Key], only_gees: Collection[str] | None = None) -> Survey:
    live, found = LiveFiles(home), Survey()
    for key in _unmanaged(live, managed):
        if key.kind == "Gee" and only_gees is not None and key.name not in only_gees:
            continue
        try:
            if not NAME.fullmatch(key.name):
                raise UnreadableResource("its name is not made of a-z, 0-9 and inner hyphens")
            folder = _folder(live, key)
            found.resources[key] = _read(key, folder)
            found.notes[key] = list(dict.fromkeys(folder.notes))
        except (UnreadableResource, GeeError, OSError) as error:
            found.skipped[key] = error.message if isinstance(error, GeeError) else str(error)
            config = home / (paths.root_of(*key) or "") / paths.CONFIG
            if key.kind in ("Team", "Endeavor") and config.is_file() and os.access(config, os.R_OK):
                found.members_of_skipped[key] = members_in(config.read_bytes())
    return found


def _unmanaged(live: LiveFiles, managed: Collection[Key]) -> Iterator[Key]:
    if live.exists(paths.GUIDANCE) and not any(key.kind == "Fleet" for key in managed):
        yield IMPORTED_FLEET
    for kind, folder in paths.FOLDERS.items():
        live.refuse_link(folder)
        for entry in sorted(os.listdir(live.home / folder)) if live.is_folder(folder) else ():
            key = Key(kind, entry.removesuffix(".json") if kind == "Objective" else entry)
            is_one = entry != key.name if kind == "Objective" else (live.home / folder / entry).is_dir()
            if is_one and not entry.startswith(".") and key not in managed:
                yield key


def _read(key: Key, folder: Folder) -> Resource:
    if key.kind == "Gee":
        return gees.read_gee(key.name, folder)
    if key.kind == "Objective":
        return read_objective(key.name, folder)
    return read_guidance(key.name, folder) if key.kind == "Fleet" else read_group(*key, folder)


def _folder(live: LiveFiles, key: Key) -> Folder:
    root, needed = paths.root_of(*key) or "", _FILES.get(key.kind, ("",))
    attached = [
        name for top in gees.ATTACHED_FOLDERS for name in _below(live, root, top) if key.kind == "Gee"
    ]
    files, executables, left = {}, set(), {}
    for name in (*needed, *attached):
        if (file := live.read(paths.join(root, name))) is None:
            continue
        fault = file.oddity or (
            "larger than a manifest's include may be" if len(file.data) > MAX_FILE_BYTES else ""
        )
        if fault and name in needed:
            raise UnreadableResource(f"{name or 'it'} is {fault}")
        if fault or "\\" in name or not name.isprintable():
            left[name] = f"it is {fault}" if fault else "a manifest cannot name it"
        else:
            files[name] = file.data
            executables |= {name} if file.executable else set()
    folder = Folder(files, frozenset(executables))
    for name, why in left.items():
        folder.leave(name, why)
    return folder


def _below(live: LiveFiles, root: str, name: str) -> Iterator[str]:
    """Each visible thing that is not a folder."""
    if not live.is_folder(f"{root}/{name}"):
        yield from [name] if "/" in name or os.path.islink(live.home / root / name) else []
        return
    for entry in sorted(os.listdir(live.home / root / name)):
        if not entry.startswith(".") and entry != "__pycache__":
            yield from _below(live, root, f"{name}/{entry}")
