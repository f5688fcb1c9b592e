"""Bubblewrap, which builds a sandbox from Linux's namespaces."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Self

from reconciler.sandbox.base import Backend, Capabilities, Confinement, Launch, SandboxError
from reconciler.sandbox.limits import RAM_DISKS
from reconciler.sandbox.view import search_path


class Bubblewrap(Backend):
    name = "bubblewrap"
    capabilities = Capabilities(
        own_processes=True,
        own_users=True,
        writable_tmp=True,
        ram_disks=True,
        host_network=True,
        images=True,
        inherits_sockets=True,
    )

    def __init__(self, program: str) -> None:
        self._program = program

    @classmethod
    def find(cls, environ: Mapping[str, str]) -> Self:
        if program := shutil.which("bwrap", path=search_path(environ)):
            return cls(program)
        raise SandboxError("not installed")

    def wrap(self, confinement: Confinement, launch: Launch) -> list[str]:
        view = confinement.view
        hidden = [path for path in view.hidden if path.exists()]
        mounts = {
            **{path: ["--ro-bind", str(path), str(path)] for path in view.readable},
            **{path: ["--tmpfs", str(path)] for path in hidden},
            **{path: ["--ro-bind", os.devnull, str(path)] for path in view.hidden_files if path.exists()},
            **{path: ["--bind", str(path), str(path)] for path in view.writable},
        }
        argv = [self._program, "--unshare-all", "--unshare-user", "--cap-drop", "ALL"]
        if root := confinement.root:
            mounts |= {place: ["--ro-bind", str(source), str(place)] for place, source in root.mounts.items()}
            is_folder = {place: root.mounts.get(place, place).is_dir() for place in mounts}
            is_folder |= dict.fromkeys(map(Path, ("/proc", "/dev", *RAM_DISKS)), True)
            outermost = {
                place: kind for place, kind in is_folder.items() if is_folder.keys().isdisjoint(place.parents)
            }
            argv += _root_mounts(root.folder, Path("/"), outermost)
        argv += ["--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"]
        if confinement.host_network:
            argv.append("--share-net")
        for disk in RAM_DISKS:
            if _takes_sizes(self._program):
                argv += ["--size", str(confinement.limits.ram_disk_size)]
            argv += ["--tmpfs", disk]
        for path in sorted(mounts):
            argv += mounts[path]
        # Without this, a write to a hidden path would seem to succeed.
        for place in (*hidden, "/dev", "/"):
            argv += ["--remount-ro", str(place)]
        if os.geteuid() == 0:  # Root needs no capability to change the kernel's settings.
            argv += ["--remount-ro", "/proc"]
        return [*argv, "--chdir", "/", "--"]


def _root_mounts(root: Path, folder: Path, places: Mapping[Path, bool]) -> Iterator[str]:
    """Mount what an image has in `folder`, and leave room at `places`, each for a folder or else a file.

    Bubblewrap follows links on the host, so none of the image's is mounted, or left on the way to a place.
    """
    for entry in os.scandir(root / folder.relative_to("/")):
        place = folder / entry.name
        within = {inner: is_folder for inner, is_folder in places.items() if inner.is_relative_to(place)}
        if place in within:
            continue
        if entry.is_symlink():
            yield from () if within else ("--symlink", os.readlink(entry.path), str(place))
        elif all(_has_mount_point(root, inner, is_folder) for inner, is_folder in within.items()):
            yield from ("--ro-bind", entry.path, str(place))
        elif entry.is_dir():
            yield from _root_mounts(root, place, within)


def _has_mount_point(root: Path, place: Path, is_folder: bool) -> bool:
    path = root
    for step in place.parts[1:]:
        if os.path.islink(path := path / step):
            return False
    return os.path.isdir(path) if is_folder else os.path.isfile(path)


@cache
def _takes_sizes(program: str) -> bool:
    """`--size` came with version 0.7."""
    return b"--size" in subprocess.run([program, "--help"], capture_output=True, env={}).stdout
