"""A home's files as they are now. It follows no link, and imports nothing heavy."""

import errno
import os
import stat
from pathlib import Path

from reconciler.diagnostics import GeeError
from reconciler.plan.records import LiveFile

_LARGEST = 64 * 2**20
_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class LiveFiles:
    """Paths are within the home. It remembers which folders exist, so make one for each look."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._prefix = f"{home}/"
        self._folders = {"": (stat.S_IFDIR, "")}

    def _folder(self, path: str) -> tuple[int, str]:
        """The type of the first thing on the way that is not a folder (0: nothing), and where it is."""
        if path not in self._folders:
            found = self._folder(path.rpartition("/")[0])
            if found[0] == stat.S_IFDIR:
                try:
                    found = stat.S_IFMT(os.lstat(self._prefix + path).st_mode), path
                except FileNotFoundError:
                    found = 0, path
            self._folders[path] = found
        return self._folders[path]

    def is_folder(self, path: str) -> bool:
        return self._folder(path)[0] == stat.S_IFDIR

    def exists(self, path: str) -> bool:
        return self._folder(path)[0] != 0

    def refuse_link(self, folder: str) -> None:
        kind, where = self._folder(folder)
        if kind == stat.S_IFLNK:
            raise GeeError(
                f"{self.home / where} is a symbolic link, and gee follows none inside a home",
                "put the folder itself there; the home as a whole may be a link",
            )

    def read(self, path: str) -> LiveFile | None:
        folder = path.rpartition("/")[0]
        if (kind := self._folder(folder)[0]) != stat.S_IFDIR:
            self.refuse_link(folder)
            return LiveFile(b"", oddity="behind a file that should be a folder") if kind else None
        try:
            descriptor = os.open(self._prefix + path, _FLAGS)
        except FileNotFoundError:
            return None
        except OSError as error:
            if error.errno not in (errno.ELOOP, errno.ENXIO):
                raise
            return LiveFile(b"", oddity="a symbolic link" if error.errno == errno.ELOOP else "not a file")
        try:
            return _contents(descriptor)
        finally:
            os.close(descriptor)


def _contents(descriptor: int) -> LiveFile:
    facts = os.fstat(descriptor)
    if not stat.S_ISREG(facts.st_mode):
        return LiveFile(b"", oddity="not a file")
    if facts.st_size > _LARGEST:
        return LiveFile(b"", oddity=f"larger than {_LARGEST // 2**20} MiB")
    return LiveFile(os.read(descriptor, facts.st_size + 1), stat.S_IMODE(facts.st_mode))
