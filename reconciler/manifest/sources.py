"""Where manifests and their includes come from. Reading from disk needs no heavy import."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Protocol

from reconciler.diagnostics import GeeError, suggest
from reconciler.git import repository_root
from reconciler.manifest.limits import MAX_FILE_BYTES, file_too_large

DEFAULT_PATH = "manifests"
STDIN = "-"
MCP_FILE = ".mcp.json"
# The hidden places in which other tools keep what they say to agents.
_FOR_AGENTS = re.compile(r"/(\.claude/(skills|agents)|\.agents/skills)(?=/)|/\.mcp\.json(?=/$)")
_OUR_JSON = re.compile(rb'"apiVersion"\s*:\s*"gee\\?/')
_NO_FLEET_HERE = "run this in the fleet's repository, give -f PATH, or start a fleet with `gee init`"


class ManifestFile(NamedTuple):
    name: str
    """As messages show it."""
    path: str
    """The same for one file, however it was reached."""
    boundary: str
    """The folder that its includes must stay in."""


class Included(NamedTuple):
    path: str
    data: bytes
    executable: bool


class ManifestSource(Protocol):
    def find(self, given: str) -> list[ManifestFile]:
        """The manifests at one `-f` path."""

    def read(self, manifest: ManifestFile) -> bytes: ...

    def include_file(self, manifest: ManifestFile, written: str) -> Included: ...

    def include_folder(self, manifest: ManifestFile, written: str) -> Iterator[tuple[str, Included]]:
        """Each file below the folder, with its path in it, hidden ones left out."""


def is_manifest(name: str, read: Callable[[], bytes]) -> bool:
    """For a file in a folder, which may also hold JSON that is no manifest."""
    if name.lower().endswith(".json"):
        with suppress(GeeError):
            return bool(_OUR_JSON.search(read()))
    return name.lower().endswith((".yaml", ".yml"))


def check_include(manifest: ManifestFile, written: str, target: str) -> None:
    """Refuse an include that could carry a file of the host's into a prompt. Paths are absolute."""
    if not (target + "/").startswith(manifest.boundary.rstrip("/") + "/"):
        raise GeeError(f"the include '{written}' leaves the repository", "move the file into the repository")
    # The manifests may themselves be in a hidden folder, so only the way from there counts.
    shared = os.path.commonpath([os.path.dirname(manifest.path), target])
    way = _FOR_AGENTS.sub("", f"{target[len(shared) :]}/")
    steps = *way.split("/"), _FOR_AGENTS.sub("", f"/{os.path.basename(written)}/").strip("/")
    hidden = any(step.startswith(".") and step not in (".", "..") for step in steps)
    if hidden or ".git" in target[len(manifest.boundary) :].split("/"):
        raise GeeError(
            f"the include '{written}' is a hidden file, or in a hidden folder",
            "such files often hold secrets; give it a name with no leading dot",
        )


def _unreadable(name: str, error: OSError, if_missing: str = "check the path") -> GeeError:
    folder, missing = os.path.split(name.rstrip("/"))
    remedy = "check the path and its permissions"
    if isinstance(error, FileNotFoundError) and os.access(folder or ".", os.R_OK):
        remedy = suggest(missing, set(os.listdir(folder or ".")) - {missing}, if_missing)
    return GeeError(f"cannot read {name}: {(error.strerror or 'error').lower()}", remedy)


def _read(path: str, name: str) -> bytes:
    try:
        with open(path, "rb") as file:
            # Asking for the limit outright would allocate it for every small file.
            data = file.read(2**16)
            if len(data) == 2**16:
                data += file.read(MAX_FILE_BYTES)
    except OSError as error:
        raise _unreadable(name, error) from None
    if len(data) > MAX_FILE_BYTES:
        raise file_too_large(name)
    return data


def _read_regular(path: str) -> bytes:
    return _read(path, path) if os.path.isfile(path) else b""


def _walk(name: str, real: str, above: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Each visible file's name and real path, through links but not round a loop of them."""
    try:
        entries = sorted(os.scandir(real), key=lambda entry: entry.name)
    except OSError as error:
        raise _unreadable(name, error) from None
    for entry in entries:
        if entry.name.startswith("."):
            continue
        inner = entry.name if name == "." else f"{name}/{entry.name}"
        target = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
        if not (os.path.isdir(target) if entry.is_symlink() else entry.is_dir()):
            yield inner, target
        elif target != real and target not in above:
            yield from _walk(inner, target, (*above, real))


def _boundary(folder: str) -> str:
    here = os.getcwd()
    if root := repository_root(folder):
        return str(root)
    return here if os.path.commonpath([here, folder]) == here else os.path.dirname(folder)


class DiskSource:
    """The working tree, and standard input."""

    def find(self, given: str) -> list[ManifestFile]:
        if given == STDIN:
            return [ManifestFile("<stdin>", os.path.abspath("<stdin>"), _boundary(os.getcwd()))]
        name, real = os.path.normpath(given), os.path.realpath(given)
        try:
            mode = os.stat(given).st_mode
        except OSError as error:
            if name == DEFAULT_PATH:
                raise _unreadable(given, error, _NO_FLEET_HERE) from None
            raise _unreadable(given, error) from None
        if not stat.S_ISDIR(mode):
            return [ManifestFile(name, real, _boundary(os.path.dirname(real)))]
        boundary = _boundary(real)
        return [
            ManifestFile(inner, target, boundary)
            for inner, target in _walk(name, real)
            if is_manifest(inner, partial(_read_regular, target))
        ]

    def read(self, manifest: ManifestFile) -> bytes:
        if manifest.name != "<stdin>":
            return _read(manifest.name, manifest.name)
        data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if sys.stdin else b""
        if len(data) > MAX_FILE_BYTES:
            raise file_too_large("standard input")
        return data

    def include_file(self, manifest: ManifestFile, written: str) -> Included:
        return self._included(manifest, written, self._target(manifest, written))

    def include_folder(self, manifest: ManifestFile, written: str) -> Iterator[tuple[str, Included]]:
        folder = self._target(manifest, written)
        check_include(manifest, written, folder)
        if not os.path.isdir(folder):
            raise not_a_folder(written)
        for inner, target in _walk(".", folder):
            yield inner, self._included(manifest, f"{written}/{inner}", target)

    def _target(self, manifest: ManifestFile, written: str) -> str:
        return os.path.realpath(os.path.join(os.path.dirname(manifest.path), written))

    def _included(self, manifest: ManifestFile, written: str, target: str) -> Included:
        check_include(manifest, written, target)
        name = os.path.normpath(os.path.join(os.path.dirname(manifest.name), written))
        try:
            mode = os.stat(target).st_mode
        except OSError as error:
            raise _unreadable(name, error) from None
        if not stat.S_ISREG(mode):
            raise not_a_file(written)
        return Included(target, _read(target, name), bool(mode & stat.S_IXUSR))


def not_a_file(written: str) -> GeeError:
    return GeeError(f"the include '{written}' is not a file", "under `files`, a folder is {dir: PATH}")


def not_a_folder(written: str) -> GeeError:
    return GeeError(f"the include '{written}' is not a folder", "check the path; one file is {file: PATH}")
