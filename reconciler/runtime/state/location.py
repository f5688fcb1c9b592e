"""Where a home's runtime state is. It imports nothing heavy."""

import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from reconciler.locations import STATE_FOLDER
from reconciler.settings import HostSettings

SQLITE_FILE = f"{STATE_FOLDER}/runtime.db"
BINDING = f"{STATE_FOLDER}/database"
FORGE_FOLDER = f"{STATE_FOLDER}/forge"
"""What saves requests to the forge. All of it can be fetched again."""
MARKER = f"{STATE_FOLDER}/runtime.created"
# The first release wrote no marker. It left a lock beside its SQLite file, and only running makes the rest.
_EVIDENCE = (
    MARKER,
    f"{STATE_FOLDER}/runtime.lock",
    f"{STATE_FOLDER}/runtime.format-*.db",
    f"{STATE_FOLDER}/work/*",
    f"{STATE_FOLDER}/comms/*",
)


def sqlite_copy(version: int) -> str:
    """Where an upgrade keeps the database as it was in that format."""
    return f"{STATE_FOLDER}/runtime.format-{version}.db"


def has_state(home: Path, environ: Mapping[str, str]) -> bool:
    """False only if nothing can ever have run there."""
    return bool(HostSettings(environ).database_url) or any(
        (home / name).exists() for name in (SQLITE_FILE, BINDING)
    )


def has_had_state(home: Path) -> bool:
    """Whether the home shows that a database was once made for it."""
    return any(any(home.glob(pattern)) for pattern in _EVIDENCE)


def set_sqlite_aside(home: Path, now: datetime) -> Path | None:
    """Keep the file under another name, with its journal, which would damage any other file."""
    aside = home / STATE_FOLDER / f"before-restore-{now:%Y%m%dT%H%M%S}-{os.urandom(2).hex()}.db"
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.rename(f"{home / SQLITE_FILE}{suffix}", f"{aside}{suffix}")
    return aside if aside.exists() else None


def locked_daemons(home: Path) -> Iterator[str]:
    """The hosts whose daemons hold their locks, as one does even while it starts or is frozen."""
    for lock in (home / STATE_FOLDER / "daemon").glob("*.pid"):
        with open(lock) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                yield lock.stem
