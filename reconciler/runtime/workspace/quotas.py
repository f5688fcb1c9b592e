"""Quotas on memory, processes and disk.

Measuring is what enforces them, since only that can tell which was passed. It comes a moment late, so the
kernel also holds each somewhat higher: see `sandbox/limits.py`.
"""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from reconciler.resources.guardrails import ResourceLimits
from reconciler.runtime.stops import Stop
from reconciler.safe_files import walk_files
from reconciler.sandbox.limits import MB, RAM_DISKS, THREADS_A_PROCESS, Running
from reconciler.text import count

_OUT_OF_MEMORY = re.compile(
    r"(?i)MemoryError|out of memory|cannot allocate|allocation fail|bad_alloc|memory exhausted"
)
_FILE_TOO_LARGE = re.compile(r"File size limit exceeded|File too large")
_WALK_AT_LEAST_EVERY, _QUICK_WALK = 5, 0.25


class QuotaPassed(Stop):
    def __init__(self, limit: str, message: str) -> None:
        tidy = ", or free its space with `gee reset` and in its output/" if limit == "max_disk_mb" else ""
        super().__init__(f"{limit} allows {message}", f"raise {limit} if the work needs it{tidy}")


def _on_ram_disks(sandboxes: Iterable[Running]) -> int:
    size = 0
    for path in (f"{sandbox.root}{disk}" for sandbox in sandboxes if sandbox.root for disk in RAM_DISKS):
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
            [process for sandbox in sandboxes for process in sandbox.commands],
            _on_ram_disks(sandboxes),
        )
        if (most := limits.max_processes) is not None:
            threads = _total(commands, psutil.Process.num_threads)
            if len(commands) > most or threads > most * THREADS_A_PROCESS:
                found = f"{len(commands):,}, with {count(threads, 'thread')}"
                raise QuotaPassed("max_processes", f"{most:,} at a time, and it ran {found}")
        if (most := limits.max_memory_mb) is not None:
            if _total(commands, _resident) + in_ram > most * MB:
                self.check_memory(_total(commands, _share) + in_ram)
            if any(_killed_for_memory(sandbox.cgroup) for sandbox in sandboxes):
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
