"""Keeps room on the home's disk, by stopping the activation that is using it up."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from reconciler.diagnostics import Unavailable
from reconciler.home.applied import AppliedGee
from reconciler.runtime.context.run import Run
from reconciler.runtime.host import Host
from reconciler.runtime.state import problems
from reconciler.runtime.stops import Stop
from reconciler.runtime.workspace.folders import Folders
from reconciler.safe_files import remove_tree, walk_files
from reconciler.settings import HostSettings

MB = 10**6
_TOPIC = "disk"
_RESERVE_MB, _RESERVE_FILES = 2000, 50_000
# The watch looks again before a writer this fast could have reached the reserve.
_FASTEST_BYTES_A_SECOND = 4000 * MB
_LOOK_BACK_SECONDS = 5
_BALLAST_BYTES = 2 * MB


class Room(NamedTuple):
    """What is free on a disk, and what is to stay free: bytes, and files, which can run out first."""

    free: int
    reserve: int
    free_files: int
    reserve_files: int

    @property
    def is_low(self) -> bool:
        return self.free < self.reserve or self.free_files < self.reserve_files

    @property
    def is_spent(self) -> bool:
        return self.free < self.reserve / 10 or self.free_files < self.reserve_files / 10

    def __str__(self) -> str:
        if self.free_files < self.reserve_files:
            return f"room for {self.free_files:,} more files"
        return f"{self.free // MB:,} MB free"


def room(home: Path, environ: Mapping[str, str]) -> Room:
    disk = os.statvfs(home)
    usual = min(_RESERVE_MB, disk.f_blocks * disk.f_frsize // MB // 10)
    asked = HostSettings(environ).min_free_mb
    reserve = (usual if asked is None else asked) * MB
    files = min(_RESERVE_FILES, disk.f_files // 10) if reserve else 0
    return Room(disk.f_bavail * disk.f_frsize, reserve, disk.f_favail, files)


def shortage(home: Path, left: Room) -> Unavailable:
    return Unavailable(
        f"the disk of {home} is nearly full",
        f"free space until it has {left.reserve // MB:,} MB"
        + (f" and room for {left.reserve_files:,} files" if left.free_files < left.reserve_files else "")
        + "; Gees write in .reconciler/work and modes/*/output",
    )


def check_room(host: Host, gee: AppliedGee) -> None:
    """On a low disk, the Gee that filled it waits. On one that is all but full, every Gee does."""
    left = room(host.home, host.environ)
    if left.is_low:
        with host.database.read() as connection:
            known = problems.by_gee(connection, [gee.uid]).get(gee.uid, ())
        if left.is_spent or any(problem.topic == _TOPIC for problem in known):
            raise shortage(host.home, left)


class Usage(NamedTuple):
    size: int
    files: int


def written_since(folders: Folders, gee: AppliedGee, moment: float) -> Iterator[Usage]:
    """A running total of the Gee's files that have changed, so that a caller can stop at a limit."""
    size = files = 0
    # The likeliest first, since a checkout can take seconds to walk.
    first = folders.scratch, gee.home / "modes" / gee.name / "output", folders.user_home
    for root in first:
        for _, found in walk_files(root):
            if found.st_ctime >= moment:
                yield Usage(size := size + found.st_blocks * 512, files := files + 1)
    for path, found in walk_files(folders.root):
        if found.st_ctime >= moment and folders.root / path.partition("/")[0] not in first:
            yield Usage(size := size + found.st_blocks * 512, files := files + 1)


class _Watch:
    """Under the reserve, an activation may write a tenth of it. So one that writes little goes on."""

    def __init__(self, run: Run, folders: Folders) -> None:
        self._run, self._folders = run, folders
        self._began = self._roomy_at = time.time()
        self.stop: Stop | None = None

    def look(self) -> float:
        """Raises to end the activation. Otherwise it returns the seconds until the next look."""
        run, now = self._run, time.time()
        left = room(run.host.home, run.host.environ)
        if not left.is_low:
            self._roomy_at = now
            return min(max((left.free - left.reserve) / _FASTEST_BYTES_A_SECOND, 0.01), 0.5)
        since = max(self._roomy_at - _LOOK_BACK_SECONDS, self._began)
        for size, files in written_since(self._folders, run.gee, since):
            too_many = left.free_files < left.reserve_files and files > left.reserve_files / 10
            if too_many or size > left.reserve / 10:
                self.stop = Stop(f"it was filling the disk, which had {left}")
                raise self.stop
        return max(time.time() - now, 0.02)  # Walking takes at most half of the time.


@contextmanager
def disk_watched(run: Run) -> Iterator[None]:
    """Enter it before the workspace, so that the sandbox has ended when this tidies up."""
    home, folders = run.host.home, Folders(run.host.home, run.gee.uid, run.subject.apart)
    watch = _Watch(run, folders)
    try:
        with ExitStack() as stack:
            # One call can take all that is left. Freeing this leaves room to record what happened.
            with suppress(OSError):
                ballast = stack.enter_context(TemporaryFile(dir=home / ".reconciler", buffering=0))
                ballast.write(os.urandom(1024) * (_BALLAST_BYTES // 1024))
            with run.control.watched_by(watch.look):
                yield
            watch.look()
    finally:
        if watch.stop:
            remedy = shortage(home, room(home, run.host.environ)).diagnostics[0].remedy
            with suppress(OSError):  # Its next activation would have emptied it anyway.
                remove_tree(folders.scratch)
            run.trail.problem(_TOPIC, f"it was stopped because {watch.stop}", remedy)
