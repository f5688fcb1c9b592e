"""One writer at a time."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict
from reconciler.home.live import LiveFiles
from reconciler.home.privacy import make_home
from reconciler.home.store import ARCHIVE, OBJECTS, PENDING, REVISIONS
from reconciler.locations import LOCK_TIMEOUT, STATE_FOLDER


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@contextmanager
def locked(
    home: Path, command: str, timeout: float = LOCK_TIMEOUT, waiting: Callable[[str], None] | None = None
) -> Iterator[None]:
    """Makes the home if there is none. The system frees the lock if its holder dies."""
    from filelock import FileLock, Timeout

    live = LiveFiles(home)
    for folder in (ARCHIVE, OBJECTS, PENDING, REVISIONS):
        live.refuse_link(folder)
    make_home(home)
    lock, holder = FileLock(home / STATE_FOLDER / "lock"), home / STATE_FOLDER / "lock.holder"
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if waiting and timeout:
                waiting(f"Waiting for {_named(holder)}")
            lock.acquire(timeout=timeout)
    except Timeout:
        message = f"the home is locked by {_named(holder)}"
        raise Conflict(message, f"gave up after {timeout:g} s; try again, or raise --lock-timeout") from None
    try:
        holder.unlink(missing_ok=True)
        # The name is a courtesy, and a full disk must not stop `purge` from freeing space.
        with suppress(OSError):
            holder.write_text(
                f"`gee {command}`, process {os.getpid()} of {Actor.local().login}, since {now()}"
            )
        yield
    finally:
        with suppress(OSError):
            holder.unlink()
        lock.release()


def _named(holder: Path) -> str:
    with suppress(OSError):
        return holder.read_text(errors="replace") or "another gee"
    return "another gee"
