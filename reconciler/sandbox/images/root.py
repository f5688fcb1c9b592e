"""What an image needs beside it to be a sandbox's root: gee's own programs, accounts and variables.

An image may have no Python, git or bash, and another C library. So the host's are lent to it under `/.gee`,
and start through the host's loader, with the host's libraries.
"""

import os
import re
import shlex
import shutil
import struct
import subprocess
import sysconfig
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from reconciler.safe_files import read_file, remove_tree, write_file
from reconciler.sandbox.base import OwnPrograms, Root, SandboxError
from reconciler.sandbox.images.image import Image
from reconciler.sandbox.view import INSIDE, PYTHON, account_name, private_folders, search_path, user_home

NAME_FILES = ("passwd", "group", "hosts", "resolv.conf")
"""Those of an image's /etc that a sandbox may get others in place of."""
_OURS = Path("/.gee")
_BIN, _PROGRAMS, _GIT_CORE = _OURS / "bin", _OURS / "programs", _OURS / "git-core"
# What the shell tool, our hook and git's scripts run. The image's own come first.
_IF_LACKING = ("bash", "basename", "grep", "rm", "sed", "tail", "uname")
_GIT_PROGRAMS = ("git-remote-http", "git-remote-https", "git-sh-i18n--envsubst")
_GIT_SCRIPTS = ("git-submodule", "git-sh-setup", "git-sh-i18n")
# These name folders that programs write to, which in an image are read-only. Unset, they lie under HOME.
_NOT_TAKEN = re.compile(r"TMPDIR|CARGO_HOME|GOPATH|GRADLE_USER_HOME|XDG_(CACHE|STATE)_HOME|GIT_\w*")
_ELF_64_BIT, _PT_INTERP = b"\x7fELF\x02", 3
_HOSTS = "127.0.0.1 localhost\n::1 localhost\n"


class _Linking(NamedTuple):
    loader: Path | None
    """None for a static program."""
    libraries: tuple[Path, ...]
    """Their folders."""


def _loader_of(program: Path) -> Path | None:
    """From its ELF headers. `ldd` would say too, but takes longer than all the rest of a sandbox's start."""
    with program.open("rb") as file:
        if (header := file.read(64)).startswith(_ELF_64_BIT):
            table, entry_size, entries = struct.unpack_from("=Q14xHH", header, 32)
            for number in range(entries):
                file.seek(table + number * entry_size)
                kind, offset, size = struct.unpack("=I4xQ16xQ", file.read(40))
                if kind == _PT_INTERP:
                    file.seek(offset)
                    return Path(os.fsdecode(file.read(size).rstrip(b"\0"))).resolve()
    return None


@cache
def _linking(program: Path) -> _Linking:
    if (loader := _loader_of(program)) is None:
        return _Linking(None, ())
    listed = subprocess.run([loader, "--list", program], capture_output=True, text=True, env={}).stdout
    folders = dict.fromkeys(re.findall(r"(?m)^\s+\S+ => (/.*)/[^/]+ \(0x", listed))
    return _Linking(loader, tuple(Path(folder).resolve() for folder in folders))


@cache
def _git_core(git: Path) -> Path:
    said = subprocess.run([git, "--exec-path"], capture_output=True, text=True, env={}).stdout
    return Path(said.strip() or os.devnull).resolve()


def _lent(path: Path) -> Path:
    return _OURS / "host" / path.relative_to("/")


class _Loans:
    """What the sandbox gets from the host, by its place there."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.mounts: dict[Path, Path] = {}
        self._path = search_path(environ)

    def lend(self, path: Path) -> Path:
        """At the same path under `/.gee/host`, so that Python finds its library."""
        if not any(map(_lent(path).is_relative_to, self.mounts)):
            self.mounts[_lent(path)] = path
        return _lent(path)

    def loader_for(self, program: Path) -> list[str]:
        loader, folders = _linking(program)
        if loader is None:
            return []
        libraries = ":".join(str(self.lend(folder)) for folder in (*folders, loader.parent))
        # Otherwise glibc would look in the image first.
        only_those = [] if "musl" in loader.name else ["--inhibit-cache", "--inhibit-rpath", ""]
        return [str(_lent(loader)), *only_those, "--library-path", libraries]

    def find(self, name: str) -> Path:
        if program := shutil.which(name, path=self._path):
            return Path(program).resolve()
        raise SandboxError(f"the image needs this host's {name}, which is not on PATH")

    def command(self, name: str) -> list[str]:
        """Under its own name, by which some programs know what to do."""
        program = self.mounts[_PROGRAMS / name] = self.find(name)
        return [*self.loader_for(program), str(_PROGRAMS / name)]


def _starter(command: Iterable[str], first: str = "") -> bytes:
    return os.fsencode(f'#!/bin/sh\n{first}exec {shlex.join(command)} "$@"\n')


def _write_git(loans: _Loans, folder: Path) -> None:
    """Git starts its own parts from GIT_EXEC_PATH, and each must go through the loader too."""
    git, program = loans.command("git"), loans.find("git")
    core = loans.mounts[_GIT_CORE] = _git_core(program)
    # With no templates, or each clone would warn that the host's are missing.
    own_parts = f'export GIT_EXEC_PATH="${{GIT_EXEC_PATH:-{_BIN}}}" GIT_TEMPLATE_DIR="$GIT_TEMPLATE_DIR"\n'
    starters = {
        "git": git,
        "git-upload-pack": [*git, "upload-pack"],
        "git-receive-pack": [*git, "receive-pack"],
    }
    for name in _GIT_PROGRAMS:
        if (core / name).exists():
            starters[name] = [*loans.loader_for(program), str(_GIT_CORE / name)]
    for name, command in starters.items():
        write_file(folder, name, _starter(command, own_parts), executable=True)
    for name in _GIT_SCRIPTS:
        (folder / name).symlink_to(_GIT_CORE / name)


def _with_entry(image: Image, file: str, entry: list[object]) -> bytes:
    """The image's accounts or groups, with ours in place of any that has its name or number."""
    text = (read_file(image.root, f"etc/{file}", 2**20) or b"").decode(errors="replace")
    others = [
        line
        for line in text.splitlines()
        if line.partition(":")[0] != entry[0] and line.split(":")[2:3] != [str(entry[2])]
    ]
    return os.fsencode("\n".join([":".join(map(str, entry)), *others, ""]))


def prepare_root(image: Image, environ: Mapping[str, str], home: Path, own_home: Path, folder: Path) -> Root:
    """Fills `folder`, which no sandbox may write to. `own_home` is the sandbox's HOME."""
    remove_tree(folder)
    loans, account = _Loans(environ), account_name()
    python = (*loans.loader_for(PYTHON), str(loans.lend(PYTHON)))
    loans.lend(Path(sysconfig.get_path("stdlib")).resolve())
    _write_git(loans, folder / "bin")
    for name in _IF_LACKING:
        if not image.which(name):
            write_file(folder, f"bin/{name}", _starter(loans.command(name)), executable=True)
    (folder / "bin/sh").symlink_to("/bin/sh")
    user, group = os.getuid(), os.getgid()
    files = {
        "passwd": _with_entry(image, "passwd", [account, "x", user, group, "", own_home, "/bin/sh"]),
        "group": _with_entry(image, "group", [account, "x", group, ""]),
        "hosts": _HOSTS.encode(),
    }
    mounts = loans.mounts | {_BIN: folder / "bin", _OURS / INSIDE.name: INSIDE}
    for name, data in files.items():
        write_file(folder, name, data)
        mounts[Path("/etc", name)] = folder / name
    (folder / "empty").mkdir()
    for private in filter(os.path.isdir, (*private_folders(environ, home), user_home(environ).resolve())):
        if any(map(_lent(private).is_relative_to, loans.mounts)):
            mounts[_lent(private)] = folder / "empty"
    return Root(image.root, mounts, OwnPrograms(python, _OURS / INSIDE.name, _BIN))


def with_host_names(root: Root) -> Root:
    """A sandbox with the host's network must look up names as the host does."""
    files = (Path("/etc/hosts"), Path("/etc/resolv.conf"))
    return root._replace(mounts={**root.mounts, **{file: file for file in files if file.exists()}})


def image_variables(image: Image) -> dict[str, str]:
    """In place of those that describe the host's toolchains."""
    taken = {name: value for name, value in image.env.items() if not _NOT_TAKEN.fullmatch(name)}
    shell = image.which("bash") or str(_BIN / "bash")
    return taken | {"PATH": ":".join([*image.path, str(_BIN)]), "SHELL": shell}
