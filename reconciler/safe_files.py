"""Reading and writing files without following links, since a Gee or a person may have put one there."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO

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
        draft, mode = f".{uuid.uuid4().hex}.tmp", 0o700 if executable else 0o600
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
