"""What `sync` keeps in the home: its copy of the repository, and whether a rollback holds it back."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from reconciler.diagnostics import Conflict
from reconciler.home.store import Revision, Store, read_record, record_bytes
from reconciler.home.sync_health import FOLDER
from reconciler.home.transaction import flush
from reconciler.locations import STATE_FOLDER
from reconciler.safe_files import write_file

MIRROR = f"{FOLDER}/repository.git"
_TIP = f"{FOLDER}/tip.json"
_RELEASE = f"{FOLDER}/release.json"


class _Tip(NamedTuple):
    commit: str
    since: int
    """The home's revision when these manifests were first known to be the tip's, or were last released."""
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


def release(home: Path) -> bool:
    """End the hold of each rollback so far, at the next round. Returns whether a `sync` is running."""
    if number := Store(home).current_number():
        write_file(home, _RELEASE, record_bytes({"revision": number}))
    try:
        with sole_follower(home):
            return False
    except Conflict:
        return True


def note_tip(home: Path, commit: str, repeats: Callable[[Collection[str]], bool]) -> bool:
    """Record the branch's tip, and say whether the home was rolled back from its manifests.

    `repeats` says whether the tip has the same manifests as any of these commits.
    """
    path, released, history = home / _TIP, home / _RELEASE, Store(home).readable()
    tip = known = _Tip(**read_record(path)) if path.exists() else _Tip("", 0)
    if releasing := released.exists():
        tip = _Tip(commit, read_record(released, "revision")["revision"])
    elif commit != known.commit:
        if (undone := _undone(known, history)) and repeats(undone):
            tip = _Tip(commit, known.since, rolled_back=True)
        else:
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
    if releasing:
        released.unlink()
    return tip.rolled_back


def _undone(known: _Tip, history: Sequence[Revision]) -> set[str]:
    """The commits that rollbacks hold back: the tip as last seen, and whatever each one replaced."""
    commits, running = set[str](), None
    for each in history:
        if each.command == "rollback" and each.number > known.since:
            commits |= {known.commit, running or ""}
        elif each.commit and not known.commit:  # Applied again before any `sync` followed this home.
            commits.clear()
        running = each.commit or running
    return (commits | {known.commit} if known.rolled_back else commits) - {""}
