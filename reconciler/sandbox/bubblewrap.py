"""Bubblewrap, which builds a sandbox from Linux's namespaces."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from functools import cache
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


@cache
def _takes_sizes(program: str) -> bool:
    """`--size` came with version 0.7."""
    return b"--size" in subprocess.run([program, "--help"], capture_output=True, env={}).stdout
