"""Changing a home all or nothing.

Everything is first staged under `pending/`, in a tree that mirrors the home. Writing `intent.json` decides
the matter: from then on only renames remain, and whoever next holds the lock can finish them.
"""

import os
import shutil
import stat
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from itertools import chain, count, islice
from pathlib import Path

from reconciler.home.live import LiveFiles
from reconciler.home.store import CURRENT, INTENT, PENDING, overwritten_folder, read_record, record_bytes
from reconciler.locations import STATE_FOLDER

STAGE = f"{PENDING}/stage"
_MOVING = f"{PENDING}/moving"
NEXT_CURRENT = f"{PENDING}/current.json"
# Past this many, one flush of the whole disk is quicker than one for each.
_MOST_SINGLE_FLUSHES = 200


@dataclass
class Intent:
    """Paths are within the home."""

    revision: int
    moves: list[tuple[str, str]] = field(default_factory=list)
    removals: list[tuple[str, str]] = field(default_factory=list)
    """A file, and the folder below which any that it leaves empty go too."""
    disposable: dict[str, str] = field(default_factory=dict)
    """The digest of each file that may be replaced or removed. Any other is moved into the revision."""
    seeds: list[str] = field(default_factory=list)
    """Staged files that never replace anything."""
    spent: list[str] = field(default_factory=list)
    """Archives that have been restored."""


def flush(paths: Iterable[str]) -> None:
    """Make these files and folders, each named once, survive a power cut."""
    wanted = list(islice(paths, _MOST_SINGLE_FLUSHES + 1))
    if len(wanted) > _MOST_SINGLE_FLUSHES:
        os.sync()
        return
    for path in filter(os.path.exists, wanted):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def decide(home: Path, intent: Intent) -> None:
    draft = home / f"{INTENT}.draft"
    draft.write_bytes(record_bytes(asdict(intent)))
    staged = (f"{folder}/{name}" for folder, _, files in os.walk(home / PENDING) for name in (".", *files))
    flush(chain(staged, [str(home / STATE_FOLDER), str(home)]))
    os.rename(draft, home / INTENT)


def abandon(home: Path) -> None:
    """Drop what was staged but never decided."""
    if not os.path.lexists(home / INTENT) and os.path.lexists(home / PENDING):
        leftover = home / PENDING
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()


def finish(home: Path) -> int | None:
    """Only under the lock. Carries out the decided apply, if there is one, and gives its revision."""
    number = None
    if os.path.lexists(home / INTENT):
        intent = Intent(**read_record(home / INTENT, *vars(Intent(0))))
        _Completion(home, intent).run()
        (home / INTENT).unlink()
        flush([str(home / PENDING)])
        number = intent.revision
    abandon(home)
    return number


class _Completion:
    """Each phase can be run again from its start, and none again once the next has begun."""

    def __init__(self, home: Path, intent: Intent) -> None:
        self._home, self._intent = home, intent
        self._seeds = set(intent.seeds)
        self._changed = {self._at(PENDING)}

    def run(self) -> None:
        self._flush()
        if self._intent.moves or self._intent.removals:
            # All leave before any arrives, since two units may swap names.
            self._phase("moved-out", self._move_out)
            self._phase("moved-in", self._move_in)
        if os.path.lexists(self._at(STAGE)):
            self._place("")
        for folder in self._intent.spent:
            if LiveFiles(self._home).is_folder(folder):
                os.rename(self._at(folder), self._at(f"{PENDING}/spent-{os.path.basename(folder)}"))
                self._changed.add(os.path.dirname(self._at(folder)))
        self._flush()
        if os.path.lexists(self._at(NEXT_CURRENT)):
            self._rename(NEXT_CURRENT, CURRENT)
        self._flush()

    def _at(self, path: str) -> str:
        return f"{self._home}/{path}"

    def _flush(self) -> None:
        flush(self._changed)
        self._changed = set()

    def _phase(self, name: str, work: Callable[[], None]) -> None:
        marker = self._at(f"{PENDING}/{name}")
        if not os.path.lexists(marker):
            work()
            self._flush()
            os.mkdir(marker)
            flush([self._at(PENDING)])

    def _rename(self, source: str, target: str) -> None:
        os.rename(self._at(source), self._at(target))
        self._changed |= {os.path.dirname(self._at(source)), os.path.dirname(self._at(target))}

    def _make_folders(self, folder: str) -> None:
        """Whatever is in the way, a link above all, is moved into the revision and never followed."""
        if folder:
            self._make_folders(folder.rpartition("/")[0])
            if not _is_folder(self._at(folder)):
                self._keep(folder)
                os.mkdir(self._at(folder))
                self._changed.add(os.path.dirname(self._at(folder)))

    def _keep(self, path: str) -> None:
        if not os.path.lexists(self._at(path)):
            return
        LiveFiles(self._home).refuse_link(overwritten_folder(self._intent.revision))
        target = f"{overwritten_folder(self._intent.revision)}/{path}"
        if LiveFiles(self._home).exists(target):
            others = (f"{overwritten_folder(self._intent.revision)}/again-{n}/{path}" for n in count(1))
            target = next(other for other in others if not LiveFiles(self._home).exists(other))
        self._make_folders(target.rpartition("/")[0])
        self._rename(path, target)

    def _is_disposable(self, path: str) -> bool:
        expected = self._intent.disposable.get(path)
        live = expected and LiveFiles(self._home).read(path)
        return bool(live and live.digest == expected)

    def _reachable(self, path: str) -> bool:
        return LiveFiles(self._home).is_folder(path.rpartition("/")[0]) and os.path.lexists(self._at(path))

    def _move_out(self) -> None:
        self._make_folders(_MOVING)
        for number, (source, _) in enumerate(self._intent.moves):
            if self._reachable(source) and not os.path.lexists(self._at(f"{_MOVING}/{number}")):
                self._rename(source, f"{_MOVING}/{number}")

    def _move_in(self) -> None:
        for number, (_, target) in enumerate(self._intent.moves):
            if os.path.lexists(self._at(f"{_MOVING}/{number}")):
                self._make_folders(target.rpartition("/")[0])
                self._keep(target)
                self._rename(f"{_MOVING}/{number}", target)
        for path, root in self._intent.removals:
            self._remove(path, root)

    def _remove(self, path: str, root: str) -> None:
        if self._reachable(path):
            os.unlink(self._at(path)) if self._is_disposable(path) else self._keep(path)
        folder = path.rpartition("/")[0]
        while len(folder) > len(root) and folder != f"{root}/skills":
            if LiveFiles(self._home).is_folder(folder) and not os.listdir(self._at(folder)):
                os.rmdir(self._at(folder))
            folder = folder.rpartition("/")[0]
        self._changed |= {os.path.dirname(self._at(path)), self._at(folder)}

    def _place(self, folder: str) -> None:
        """Move the staged tree into the home: a whole folder at once, where the home has none."""
        for entry in sorted(os.scandir(self._at(f"{STAGE}/{folder}")), key=lambda entry: entry.name):
            path = f"{folder}/{entry.name}" if folder else entry.name
            if os.path.lexists(self._at(path)):
                if entry.is_dir() and _is_folder(self._at(path)):
                    self._place(path)
                    continue
                if path in self._seeds:
                    continue
                if entry.is_dir() or not self._is_disposable(path):
                    self._keep(path)
            self._rename(f"{STAGE}/{path}", path)


def _is_folder(path: str) -> bool:
    return os.path.lexists(path) and stat.S_ISDIR(os.lstat(path).st_mode)
