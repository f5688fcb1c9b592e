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
            "RLIMIT_NPROC": self.tasks if own_users else None,
        }
        return {name: value for name, value in limits.items() if value}

    def cgroup(self, environ: Mapping[str, str]) -> list[str]:
        """What goes before a command to give it a cgroup, if it needs one and this host has one to give."""
        settings = [] if self.tasks is None else [f"TasksMax={self.tasks}"]
        if self.memory is not None:
            settings += [f"MemoryMax={self.memory + _SPARE_FOR_THE_SANDBOX}", "MemorySwapMax=0"]
        systemd = _find_systemd(environ) if settings else None
        return systemd.scope(settings) if systemd else []


class _Systemd(NamedTuple):
    """A user's session of systemd."""

    program: str
    runtime_folder: str
    always: tuple[str, ...]
    """The settings that every scope gets."""

    def scope(self, settings: Iterable[str]) -> list[str]:
        """What goes before a command to run it in a scope."""
        argv = ["env", f"XDG_RUNTIME_DIR={self.runtime_folder}", self.program]
        argv += ["--user", "--scope", "--quiet", "--collect"]
        argv += [f"--property={setting}" for setting in (*settings, *self.always)]
        return [*argv, "--", "env", "-u", "XDG_RUNTIME_DIR"]


def _find_systemd(environ: Mapping[str, str]) -> _Systemd | None:
    program = shutil.which("systemd-run", path=environ.get("PATH"))
    runtime_folder = environ.get("XDG_RUNTIME_DIR")
    if not (program and runtime_folder):
        return None
    # From version 253, one process killed for memory ends its whole scope unless OOMPolicy says otherwise.
    # Earlier versions let the scope go on, and refuse that setting.
    candidates = (_Systemd(program, runtime_folder, always) for always in (("OOMPolicy=continue",), ()))
    return next(filter(_holds_limits, candidates), None)


@cache
def _holds_limits(systemd: _Systemd) -> bool:
    """systemd accepts a limit that it has no controller for, so the limits are read back."""
    scope = systemd.scope([f"MemoryMax={2**27}", "MemorySwapMax=0", "TasksMax=77"])
    script = "cd /sys/fs/cgroup$(sed -n s/^0:://p /proc/self/cgroup) && cat memory.max pids.max"
    with suppress(OSError, subprocess.TimeoutExpired):
        argv = [*scope, "sh", "-c", script]
        done = subprocess.run(argv, capture_output=True, text=True, timeout=10, env={"PATH": os.defpath})
        return done.stdout.split() == [str(2**27), "77"]
    return False


def enforcement(environ: Mapping[str, str]) -> dict[str, str]:
    """How this host holds each quota, for `doctor`."""
    has_cgroups = _find_systemd(environ) is not None
    kernel = "a cgroup, an rlimit" if has_cgroups else "an rlimit"
    # The kernel does not hold root to RLIMIT_NPROC.
    processes = f"{kernel} and measurement" if os.geteuid() or has_cgroups else "measurement alone, as root"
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
