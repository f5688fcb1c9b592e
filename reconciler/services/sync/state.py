"""What `sync` keeps in the home: its copy of the repository, and whether a rollback holds it back."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from reconciler.diagnostics import Conflict
from reconciler.home.store import read_record, record_bytes
from reconciler.home.transaction import flush
from reconciler.locations import STATE_FOLDER
from reconciler.services.reconcile.history import kept_revisions

FOLDER = f"{STATE_FOLDER}/sync"
MIRROR = f"{FOLDER}/repository.git"
_TIP = f"{FOLDER}/tip.json"


class _Tip(NamedTuple):
    commit: str
    since: int
    """The home's revision when this commit was first known to be the tip."""
    rolled_back: bool = False
    """Kept here, since the rollback's own revision is dropped in time."""


@contextmanager
def sole_follower(home: Path) -> Iterator[None]:
    """Two followers would undo each other's work for ever."""
    home.mkdir(parents=True, exist_ok=True)
    for folder in (STATE_FOLDER, FOLDER):
        (home / folder).mkdir(mode=0o700, exist_ok=True)
    lock = FileLock(home / FOLDER / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise Conflict(f"another `gee sync` is running on {home}", "stop it first") from None
    try:
        yield
    finally:
        lock.release()


def note_tip(home: Path, commit: str) -> bool:
    """Record the branch's tip, and say whether the home was rolled back while it was the tip."""
    path, history = home / _TIP, kept_revisions(home)
    known = _Tip(**read_record(path)) if path.exists() else _Tip("", 0)
    tip = known
    if commit != known.commit:
        # Something else, such as a workflow, may have applied it before we saw it.
        applied = (each.number for each in history if each.commit == commit and each.number > known.since)
        tip = _Tip(commit, next(applied, history[-1].number if history else 0))
    if any(each.command == "rollback" and each.number > tip.since for each in history):
        tip = tip._replace(rolled_back=True)
    if tip != known:
        draft = path.with_suffix(".draft")
        draft.write_bytes(record_bytes(tip._asdict()))
        flush([str(draft)])
        draft.replace(path)
    return tip.rolled_back
