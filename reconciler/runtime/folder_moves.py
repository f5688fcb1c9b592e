"""The Gees whose folders an apply is about to move. None of them may start. It imports nothing heavy."""

import fcntl
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from reconciler.home.store import Store
from reconciler.locations import STATE_FOLDER

_NOTICE = f"{STATE_FOLDER}/moving"


@contextmanager
def announced(home: Path, uids: Collection[str]) -> Iterator[None]:
    """Only under the home's lock. It lapses if this process dies, unless the apply is half done."""
    with open(home / _NOTICE, "w") as notice:
        fcntl.flock(notice, fcntl.LOCK_EX)
        notice.write("\n".join(uids))
        notice.flush()
        try:
            yield
        finally:
            if not Store(home).unfinished:
                (home / _NOTICE).unlink()


def being_moved(home: Path) -> set[str]:
    try:
        with open(home / _NOTICE) as notice:
            try:
                fcntl.flock(notice, fcntl.LOCK_SH | fcntl.LOCK_NB)
                binding = Store(home).unfinished
            except BlockingIOError:
                binding = True
            return set(notice.read().split()) if binding else set()
    except FileNotFoundError:
        return set()
