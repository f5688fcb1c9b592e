"""Reading and writing files without following links, since a Gee or a person may have put one there."""

import fcntl
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Self

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedGee
from reconciler.home.live import LiveFiles
from reconciler.layout import paths
from reconciler.text import prose

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_DEEPEST = 100


@contextmanager
def _parent(root: Path, relative: str, create: bool) -> Iterator[tuple[int, str]]:
    *folders, name = steps = PurePosixPath(relative).parts or ("..",)
    if ".." in steps or relative.startswith("/"):
        raise PermissionError(f"{relative} is not inside {root}")
    if create:
        root.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(root, _FOLDER)
    try:
        for folder in folders:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(folder, dir_fd=descriptor)
            outer, descriptor = descriptor, os.open(folder, _FOLDER, dir_fd=descriptor)
            os.close(outer)
        yield descriptor, name
    finally:
        os.close(descriptor)


def _open_file(root: Path, relative: str) -> BinaryIO:
    with _parent(root, relative, create=False) as (folder, name):
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise PermissionError(f"{root / relative} is not a regular file")
    return open(descriptor, "rb")


def read_file(root: Path, relative: str, limit: int) -> bytes | None:
    """Up to `limit` bytes; None unless it is a regular file, reached through no link."""
    with suppress(OSError), _open_file(root, relative) as stream:
        return stream.read(limit)
    return None


def write_file(root: Path, relative: str, data: bytes, executable: bool = False) -> None:
    """Replace the entry itself, so that nothing is written through a link."""
    with _parent(root, relative, create=True) as (folder, name):
        draft, mode = f".{uuid.uuid4().hex}.tmp", 0o777 if executable else 0o666
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder), "wb") as out:
                out.write(data)
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=folder)


def walk_files(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """All but folders, by relative path, leaving out the root's `.git`. Safe while a Gee is at work."""
    return _walk(str(root), None, "")


def _walk(name: str, parent: int | None, prefix: str) -> Iterator[tuple[str, os.stat_result]]:
    try:
        folder = os.open(name, _FOLDER, dir_fd=parent)
    except OSError:
        return
    try:
        for entry in os.listdir(folder):
            with suppress(OSError):
                found = os.stat(entry, dir_fd=folder, follow_symlinks=False)
                if not stat.S_ISDIR(found.st_mode) or prefix.count("/") == _DEEPEST:
                    yield prefix + entry, found
                elif prefix + entry != ".git":
                    yield from _walk(entry, folder, f"{prefix}{entry}/")
    finally:
        os.close(folder)


def is_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()


def open_up(folder: Path) -> None:
    """Only while no sandbox runs. After a careless `chmod`, no command could start there to undo it."""
    if is_folder(folder):
        folder.chmod(folder.stat().st_mode | stat.S_IRWXU)


def remove_tree(root: Path) -> None:
    """Remove whatever is at `root`, however deep or read-only. Only while no sandbox runs.

    Inner folders are first moved up to `root`, so that neither the stack nor a path grows with the depth.
    """
    if not is_folder(root):
        root.unlink(missing_ok=True)
        return
    open_up(root)
    folders = [root]
    while folders:
        folder = folders.pop()
        for entry in list(folder.iterdir()):
            if is_folder(entry):
                open_up(entry)
                folders.append(entry.rename(root / uuid.uuid4().hex))
            else:
                entry.unlink()
        if folder != root:
            folder.rmdir()
    root.rmdir()


def move_missing(source: Path, target: Path) -> None:
    """Move over whatever the target lacks. Only while no sandbox runs."""
    for entry in list(source.iterdir()):
        there = target / entry.name
        with suppress(PermissionError):  # A read-only folder is a finished entry of a package cache.
            if not os.path.lexists(there):
                entry.rename(there)
            elif is_folder(entry) and is_folder(there):
                move_missing(entry, there)


_NO_LINK = os.O_NOFOLLOW | os.O_NONBLOCK


@dataclass(frozen=True)
class HomeFolder:
    """The files that the runtime keeps in a home. No sandbox can reach them."""

    home: Path
    root: str
    """A folder of the home. It is never made here: if a rename has just moved it, it must stay gone."""

    @classmethod
    def of(cls, gee: AppliedGee) -> Self:
        return cls.named(gee.home, gee.name)

    @classmethod
    def named(cls, home: Path, gee_name: str) -> Self:
        return cls(home, f"{paths.FOLDERS['Gee']}/{gee_name}")

    def path(self, name: str) -> Path:
        return self.home / self.root / name

    def read(self, name: str, last_bytes: int | None = None) -> str:
        """Empty unless it is a regular file. With `last_bytes`, only the whole lines among those."""
        if not self._has_folder(os.path.dirname(name)):
            return ""
        with suppress(OSError), open(os.open(self.path(name), os.O_RDONLY | _NO_LINK), "rb") as file:
            if last_bytes and os.fstat(file.fileno()).st_size > last_bytes:
                file.seek(-last_bytes, os.SEEK_END)
                file.readline()
            return prose((file.read() or b"").decode(errors="replace"))
        return ""

    def names(self, folder: str) -> list[str]:
        return sorted(os.listdir(self.path(folder))) if self._has_folder(folder) else []

    def write(self, name: str, text: str) -> None:
        with self._writing(name):
            write_file(self.path(""), name, f"{text}\n".encode(errors="replace"))

    def append(self, name: str, lines: str, most_bytes: int | None = None) -> None:
        """Whole, whoever else appends. A last line that a crash left unfinished stays on its own.

        A file that has outgrown `most_bytes` first loses its older half.
        """
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | _NO_LINK
        with self._writing(name), open(os.open(self.path(name), flags, 0o666), "ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = os.fstat(file.fileno()).st_size
            torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
            if most_bytes and size > most_bytes:
                newer = os.pread(file.fileno(), most_bytes // 2, size - most_bytes // 2)
                file.truncate(0)
                file.write(newer.partition(b"\n")[2])
            file.write(b"\n" * torn + f"{lines}\n".encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())

    def _has_folder(self, folder: str) -> bool:
        return LiveFiles(self.home).is_folder(paths.join(self.root, folder))

    @contextmanager
    def _writing(self, name: str) -> Iterator[None]:
        if not self._has_folder(""):
            raise GeeError(
                f"{self.path('')} is missing, or is a link",
                "if an apply is moving it, try again; otherwise run `gee apply`",
            )
        LiveFiles(self.home).refuse_link(paths.join(self.root, os.path.dirname(name)))
        try:
            for folder in reversed(PurePosixPath(name).parents[:-1]):
                self.path(str(folder)).mkdir(exist_ok=True)
            yield
        except OSError as error:
            raise GeeError(f"cannot write {self.path(name)}: {error.strerror}") from None
