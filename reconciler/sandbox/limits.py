"""What the kernel holds a sandbox to: rlimits, and a cgroup where systemd gives us one.

Each is somewhat above its quota. `runtime/workspace/quotas.py` enforces the quota itself, by measuring.
"""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

from reconciler.resources.guardrails import ResourceLimits

MB = 10**6
RAM_DISKS = ("/tmp", "/var/tmp", "/dev/shm")
# The kernel counts threads as processes, and address space that is never touched as memory.
THREADS_A_PROCESS, _SPARE_THREADS, _SPARE_ADDRESS_SPACE = 16, 64, 1000 * MB
_SPARE_FOR_THE_SANDBOX = 128 * MB


class KernelLimits(NamedTuple):
    """What the kernel is to hold a sandbox to."""

    memory: int | None = None
    tasks: int | None = None
    file_size: int | None = None

    @classmethod
    def of(cls, limits: ResourceLimits) -> "KernelLimits":
        memory, processes, disk = limits.max_memory_mb, limits.max_processes, limits.max_disk_mb
        return cls(
            None if memory is None else memory * MB,
            None if processes is None else processes * THREADS_A_PROCESS + _SPARE_THREADS,
            None if disk is None else (disk + 1) * MB,
        )

    @property
    def ram_disk_size(self) -> int:
        """Just past a quota, so that filling one counts as passing it."""
        memory = None if self.memory is None else self.memory + MB
        return min(filter(None, (memory, self.file_size, psutil.virtual_memory().total // 4)))

    def rlimits(self, own_users: bool) -> dict[str, int]:
        """Without users of its own, the limit on processes would count all of the account's."""
        data = None if self.memory is None else 2 * self.memory + _SPARE_ADDRESS_SPACE
        limits = {
            "RLIMIT_DATA": data,
            "RLIMIT_FSIZE": self.file_size,
            "RLIMIT_NPROC": own_users and self.tasks,
        }
        return {name: value for name, value in limits.items() if value}

    def cgroup(self, environ: Mapping[str, str]) -> list[str]:
        """What goes before a command to give it a cgroup, if it needs one and this host has one to give."""
        settings = [] if self.tasks is None else [f"TasksMax={self.tasks}"]
        if self.memory is not None:
            settings += [
                f"MemoryMax={self.memory + _SPARE_FOR_THE_SANDBOX}",
                "MemorySwapMax=0",
                "OOMPolicy=continue",
            ]
        return _in_scope(*_systemd(environ), settings) if settings and has_cgroups(environ) else []


def _systemd(environ: Mapping[str, str]) -> tuple[str, str]:
    return shutil.which("systemd-run", path=environ.get("PATH")) or "", environ.get("XDG_RUNTIME_DIR", "")


def _in_scope(program: str, runtime_folder: str, settings: Iterable[str]) -> list[str]:
    options = [
        "--user",
        "--scope",
        "--quiet",
        "--collect",
        *(f"--property={setting}" for setting in settings),
    ]
    return [
        "env",
        f"XDG_RUNTIME_DIR={runtime_folder}",
        program,
        *options,
        "--",
        "env",
        "-u",
        "XDG_RUNTIME_DIR",
    ]


def has_cgroups(environ: Mapping[str, str]) -> bool:
    return all(found := _systemd(environ)) and _scope_holds(*found)


@cache
def _scope_holds(program: str, runtime_folder: str) -> bool:
    """systemd accepts a limit that it has no controller for, so the limits are read back."""
    settings = [f"MemoryMax={2**27}", "MemorySwapMax=0", "OOMPolicy=continue", "TasksMax=77"]
    script = "cd /sys/fs/cgroup$(sed -n s/^0:://p /proc/self/cgroup) && cat memory.max pids.max"
    with suppress(OSError, subprocess.TimeoutExpired):
        argv = [*_in_scope(program, runtime_folder, settings), "sh", "-c", script]
        done = subprocess.run(argv, capture_output=True, text=True, timeout=10, env={"PATH": os.defpath})
        return done.stdout.split() == [str(2**27), "77"]
    return False


def enforcement(environ: Mapping[str, str]) -> dict[str, str]:
    """How this host holds each quota, for `doctor`."""
    kernel = "a cgroup, an rlimit" if has_cgroups(environ) else "an rlimit"
    # The kernel does not hold root to RLIMIT_NPROC.
    processes = (
        f"{kernel} and measurement" if os.geteuid() or has_cgroups(environ) else "measurement alone, as root"
    )
    return {
        "max_memory_mb": f"by {kernel} and measurement",
        "max_processes": f"by {processes}",
        "max_disk_mb": "by measurement, and an rlimit on each file",
    }


class Running(NamedTuple):
    """One sandbox, as the host sees it."""

    commands: list[psutil.Process]
    """Its processes, less those that the sandbox itself consists of."""
    root: Path | None
    """Its view of the file system, if it has RAM disks of its own."""
    cgroup: Path | None
