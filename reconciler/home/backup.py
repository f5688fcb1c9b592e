"""A backup file: a gzipped tar archive of a home, with its runtime state as one SQLite file."""

import gzip
import io
import json
import os
import secrets
import shutil
import stat
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile, mkdtemp
from typing import NamedTuple

from reconciler.diagnostics import Conflict, GeeError, NotFound
from reconciler.home.lock import locked
from reconciler.home.store import UPGRADE
from reconciler.home.transaction import flush
from reconciler.layout.paths import FOLDERS, GUIDANCE
from reconciler.locations import STATE_FOLDER
from reconciler.safe_files import write_file

_LABEL = "gee-backup.json"
_FORMAT = 1
_DATABASE = f"{STATE_FOLDER}/runtime.db"
_HOME_ID = f"{STATE_FOLDER}/runtime.home-id"
_SCRATCH, _DRAFT = "backup-", ".gee-backup-"
_DRAFT_LINK = "draft"
_LARGEST_LABEL = 2**26
_ROOTS = (*FOLDERS.values(), GUIDANCE, STATE_FOLDER)
# In the state folder: the live database, what belongs to a process, and what can be fetched again.
_LEFT_OUT = (
    *("runtime*", "database*", "backup-*", "before-restore-*"),
    *(
        "lock",
        "lock.holder",
        "moving",
        "pending",
        "cache",
        "daemon",
        "work",
        "images",
        "forge",
        "sync/lock",
        "sync/repository.git",
    ),
)
_DEEPEST = 100
_NO_LINK = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class BackupHeader(NamedTuple):
    """The first member of the archive."""

    taken_at: str
    revision: int
    uids: list[str]
    """Of the fleet's resources. A home that was restored from another has the same."""
    home_id: str = ""
    """Older backups have none."""


def home_id(home: Path) -> str:
    """Only under the home's lock. No backup holds its file, so a home that is restored gets its own."""
    if not (home / _HOME_ID).exists():
        write_file(home, _HOME_ID, secrets.token_hex(16).encode())
    return (home / _HOME_ID).read_text(errors="replace")


@contextmanager
def scratch_folder(home: Path) -> Iterator[Path]:
    """Only under the home's lock. On its disk, so that what is made in it can be renamed into place."""
    folder = Path(mkdtemp(dir=home / STATE_FOLDER, prefix=_SCRATCH))
    try:
        yield folder
    finally:
        _remove_scratch(folder)


@contextmanager
def locked_and_swept(home: Path, command: str, timeout: float) -> Iterator[None]:
    """The home's lock. Whoever gets it knows that any scratch folder was left by a kill."""
    with locked(home, command, timeout):
        for folder in _scratch_folders(home):
            _remove_scratch(folder)
        yield


def remove_leftovers(home: Path) -> None:
    """Of a backup or a restore that was killed. It does not wait for one that is running."""
    if _scratch_folders(home):
        with suppress(Conflict), locked_and_swept(home, "daemon", 0):
            pass


def _scratch_folders(home: Path) -> list[Path]:
    found = (home / STATE_FOLDER).glob(_SCRATCH + "?" * 8)
    return [folder for folder in found if folder.is_dir() and not folder.is_symlink()]


def _remove_scratch(folder: Path) -> None:
    with suppress(OSError):
        draft = (folder / _DRAFT_LINK).readlink()
        if draft.name.startswith(_DRAFT):
            draft.unlink()
    shutil.rmtree(folder, ignore_errors=True)


def write_backup(file: Path, label: BackupHeader, scratch: Path, home: Path | None) -> int:
    """Whole or not at all, and for its owner's eyes only. Returns how many of the home's files it holds.

    `scratch` is a `scratch_folder` with the copy of the database.
    """
    files, draft = 0, file.with_name(_DRAFT + secrets.token_hex(8))
    try:
        (scratch / _DRAFT_LINK).symlink_to(draft)  # So that the draft goes with the folder.
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
            with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=3) as archive:
                text = json.dumps({"format": _FORMAT, **label._asdict()}).encode()
                entry = tarfile.TarInfo(_LABEL)
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text))
                archive.add(scratch / _DATABASE, _DATABASE)
                if home:
                    with _opened(str(home), None) as folder:
                        files = sum(_add(archive, folder, root, root) for root in _ROOTS)
            stream.flush()
            os.fsync(stream.fileno())
        if home:  # Again, since another home may have written it meanwhile.
            refuse_other_file(file, label, home)
        os.replace(draft, file)
        flush([str(file.parent)])
    except OSError as error:
        raise GeeError(f"cannot write the backup {file}: {error}", "nothing was replaced") from None
    return files


def refuse_other_file(file: Path, label: BackupHeader, home: Path) -> None:
    """A backup replaces only an earlier one of its home, or an empty file such as `mktemp` makes."""
    if not file.exists():
        return
    in_home = any(file.is_relative_to(home.resolve() / root) for root in _ROOTS)
    if file.is_file() and not file.stat().st_size and not in_home:
        return
    try:
        earlier = read_label(file)
    except GeeError:
        raise Conflict(
            f"{file} exists, and is not a backup that this gee can read", "name a new file"
        ) from None
    if not (earlier.home_id == label.home_id if earlier.home_id else {*earlier.uids} & {*label.uids}):
        raise Conflict(f"{file} is a backup of another home", "name a new file, or move that one away")


@contextmanager
def _opened(name: str, parent: int | None) -> Iterator[int]:
    descriptor = os.open(name, _NO_LINK, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _add(archive: tarfile.TarFile, parent: int, name: str, path: str) -> int:
    """A Gee may be changing these files, so no link is followed, and what has just gone is passed over."""
    if name.startswith(_DRAFT) or any(fnmatch(path, f"{STATE_FOLDER}/{pattern}") for pattern in _LEFT_OUT):
        return 0
    entry = tarfile.TarInfo(path)
    with suppress(FileNotFoundError):
        found = os.stat(name, dir_fd=parent, follow_symlinks=False)
        entry.mode, entry.mtime = found.st_mode & 0o777, int(found.st_mtime)
        if stat.S_ISLNK(found.st_mode):
            entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink(name, dir_fd=parent)
            archive.addfile(entry)
            return 1
        if stat.S_ISDIR(found.st_mode):
            if path.count("/") > _DEEPEST:
                top = "/".join(path.split("/")[:4])
                raise GeeError(f"{top} has folders more than {_DEEPEST} deep", "remove them, and try again")
            entry.type = tarfile.DIRTYPE
            archive.addfile(entry)
            with _opened(name, parent) as folder:
                return sum(
                    _add(archive, folder, child, f"{path}/{child}") for child in sorted(os.listdir(folder))
                )
        if stat.S_ISREG(found.st_mode):
            # The size goes first, and only a copy is sure to keep it.
            with _opened(name, parent) as descriptor, SpooledTemporaryFile(2**24) as copy:
                while data := os.read(descriptor, 2**20):
                    copy.write(data)
                entry.size = copy.tell()
                copy.seek(0)
                archive.addfile(entry, copy)
            return 1
    return 0


@contextmanager
def _reading(file: Path) -> Iterator[tuple[gzip.GzipFile, tarfile.TarFile]]:
    if not file.exists():
        raise NotFound(f"there is no file {file}", "name one that `gee backup` wrote")
    if not file.is_file():
        raise _unreadable(file)
    try:
        with gzip.open(file) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            yield stream, archive
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError):
        raise _unreadable(file) from None


def _unreadable(file: Path) -> GeeError:
    return GeeError(f"{file} is not a backup, or is damaged", "name one that `gee backup` wrote")


def read_label(file: Path) -> BackupHeader:
    with _reading(file) as (_, archive):
        first = archive.next()
        content = archive.extractfile(first) if first and first.name == _LABEL and first.isfile() else None
        if first is None or content is None or first.size > _LARGEST_LABEL:
            raise _unreadable(file)
        record = json.load(content)
        if record["format"] > _FORMAT:
            raise GeeError(f"{file} is a backup from a newer gee", UPGRADE)
        return BackupHeader(record["taken_at"], record["revision"], record["uids"], record.get("home_id", ""))


def unpack(file: Path, folder: Path, *, files: bool) -> None:
    """Into an empty folder, which is then a home. Without `files`, it gets only the database."""
    links = {}
    with _reading(file) as (stream, archive):
        for entry in archive:
            steps, target = PurePosixPath(entry.name).parts, folder / entry.name
            if entry.name == _LABEL or not (files or entry.name == _DATABASE):
                continue
            if not steps or steps[0] not in _ROOTS or ".." in steps:
                raise _unreadable(file)
            (target if entry.isdir() else target.parent).mkdir(parents=True, exist_ok=True)
            if entry.issym():
                links[target] = entry.linkname
            elif entry.isfile() and (content := archive.extractfile(entry)):
                with open(target, "wb") as out:
                    shutil.copyfileobj(content, out)
                target.chmod(entry.mode & 0o777 | 0o600)
                os.utime(target, (entry.mtime, entry.mtime))
        while stream.read(2**20):  # The checksum is at the end.
            pass
    if not (folder / _DATABASE).is_file():
        raise _unreadable(file)
    for link, destination in links.items():  # Last, so that nothing is written through one.
        link.symlink_to(destination)
