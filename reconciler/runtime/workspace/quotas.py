"""Quotas on memory, processes and disk.

Measuring is what enforces them, since only that can tell which was passed. It comes a moment late, so the
kernel also holds each somewhat higher: with rlimits, and with a cgroup where systemd gives us one.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

from reconciler.resources.guardrails import ResourceLimits
from reconciler.runtime.stops import Stop
from reconciler.safe_files import walk_files
from reconciler.text import count

MB = 10**6
RAM_DISKS = ("/tmp", "/var/tmp", "/dev/shm")
# The kernel counts threads as processes, and address space that is never touched as memory.
_THREADS_A_PROCESS, _SPARE_THREADS, _SPARE_ADDRESS_SPACE = 16, 64, 1000 * MB
_SPARE_FOR_THE_SANDBOX = 128 * MB
_OUT_OF_MEMORY = re.compile(
    r"(?i)MemoryError|out of memory|cannot allocate|allocation fail|bad_alloc|memory exhausted"
)
_FILE_TOO_LARGE = re.compile(r"File size limit exceeded|File too large")
_WALK_AT_LEAST_EVERY, _QUICK_WALK = 5, 0.25


class QuotaPassed(Stop):
    def __init__(self, limit: str, message: str) -> None:
        tidy = ", or free its space with `gee reset` and in its output/" * (limit == "max_disk_mb")
        super().__init__(f"{limit} allows {message}", f"raise {limit} if the work needs it{tidy}")


class Backstops(NamedTuple):
    """What the kernel is to hold a sandbox to."""

    memory: int | None = None
    tasks: int | None = None
    file_size: int | None = None

    @classmethod
    def of(cls, limits: ResourceLimits) -> "Backstops":
        memory, processes, disk = limits.max_memory_mb, limits.max_processes, limits.max_disk_mb
        return cls(
            None if memory is None else memory * MB,
            None if processes is None else processes * _THREADS_A_PROCESS + _SPARE_THREADS,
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
    options = ["--user", "--scope", "--quiet", "--collect", *(f"--property={one}" for one in settings)]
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


def _on_ram_disks(sandboxes: Iterable[Running]) -> int:
    size = 0
    for path in (f"{one.root}{disk}" for one in sandboxes if one.root for disk in RAM_DISKS):
        with suppress(OSError):
            found = os.statvfs(path)
            size += (found.f_blocks - found.f_bfree) * found.f_frsize
    return size


def _total(processes: Iterable[psutil.Process], measure: Callable[[psutil.Process], int]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += measure(process)
    return total


def _resident(process: psutil.Process) -> int:
    return process.memory_info().rss


def _share(process: psutil.Process) -> int:
    """Memory that processes share is counted once. It is slow to find out."""
    try:
        return process.memory_full_info().pss if sys.platform == "linux" else _resident(process)
    except psutil.AccessDenied:
        return _resident(process)


def _killed_for_memory(cgroup: Path | None) -> bool:
    with suppress(OSError):
        return bool(
            cgroup and re.search(r"^oom_kill [1-9]", (cgroup / "memory.events").read_text(), re.MULTILINE)
        )
    return False


def disk_used(folders: Iterable[Path]) -> int:
    sizes = {found.st_ino: found.st_blocks * 512 for folder in folders for _, found in walk_files(folder)}
    return sum(sizes.values())


class Quotas:
    """Any thread may `look`."""

    def __init__(
        self,
        limits: Callable[[], ResourceLimits],
        running: Callable[[], list[Running]],
        folders: Sequence[Path],
    ) -> None:
        self._limits, self._running, self._folders = limits, running, folders
        self._at_start = self._on_disk = self._free_then = 0
        self._next_walk = self._walk_seconds = 0.0
        self._started = False

    def start(self) -> None:
        """A Gee over its disk quota may run, to tidy up, but not grow. Far over, it may not run."""
        if (most := self._limits().max_disk_mb) is not None:
            self._at_start = disk_used(self._folders)
            if self._at_start > (2 * most + 1) * MB:
                raise QuotaPassed(
                    "max_disk_mb", f"{most:,} MB, and its files take {self._at_start // MB:,} MB"
                )
        self._started = True

    def look(self, *, after_a_call: bool = False) -> float:
        """Raises QuotaPassed. Otherwise it returns the seconds until the next look."""
        began, limits, sandboxes = time.monotonic(), self._limits(), self._running()
        commands, in_ram = (
            [process for one in sandboxes for process in one.commands],
            _on_ram_disks(sandboxes),
        )
        if (most := limits.max_processes) is not None:
            threads = _total(commands, psutil.Process.num_threads)
            if len(commands) > most or threads > most * _THREADS_A_PROCESS:
                found = f"{len(commands):,}, with {count(threads, 'thread')}"
                raise QuotaPassed("max_processes", f"{most:,} at a time, and it ran {found}")
        if (most := limits.max_memory_mb) is not None:
            if _total(commands, _resident) + in_ram > most * MB:
                self.check_memory(_total(commands, _share) + in_ram)
            if any(_killed_for_memory(one.cgroup) for one in sandboxes):
                raise QuotaPassed(
                    "max_memory_mb", f"{most:,} MB, and the kernel ended a process that took more"
                )
        if (most := limits.max_disk_mb) is not None and self._started:
            self._check_disk(most, in_ram, after_a_call and self._walk_seconds < _QUICK_WALK)
        return max(0.05, 4 * (time.monotonic() - began))

    def check_memory(self, used: int) -> None:
        if (most := self._limits().max_memory_mb) is not None and used > most * MB:
            raise QuotaPassed("max_memory_mb", f"{most:,} MB, and it used {-(-used // MB):,} MB")

    def explain(self, failed_output: str) -> str:
        """The kernel refuses one huge request for memory or for a file, which leaves nothing to measure."""
        for name, complaint in (("max_memory_mb", _OUT_OF_MEMORY), ("max_disk_mb", _FILE_TOO_LARGE)):
            if (most := getattr(self._limits(), name)) is not None and complaint.search(
                failed_output[-2000:]
            ):
                return f"{name} allows {most:,} MB"
        return ""

    def _check_disk(self, most: int, in_ram: int, thoroughly: bool) -> None:
        """Walking a checkout is slow, so it is done when the disk has lost enough room to matter."""
        allowed = most * MB if self._at_start <= most * MB else self._at_start + MB
        free, now = shutil.disk_usage(self._folders[0].parent).free, time.monotonic()
        if thoroughly or now > self._next_walk or self._on_disk + in_ram + self._free_then - free > allowed:
            self._on_disk, self._free_then = disk_used(self._folders), free
            self._walk_seconds = time.monotonic() - now
            self._next_walk = now + max(_WALK_AT_LEAST_EVERY, 20 * self._walk_seconds)
        if (used := self._on_disk + in_ram) > allowed:
            raise QuotaPassed("max_disk_mb", f"{most:,} MB, and its files took {-(-used // MB):,} MB")
