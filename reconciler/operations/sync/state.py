"""What `sync` keeps in the home: its copy of the repository, and whether a rollback holds it back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from reconciler.diagnostics import Conflict, GeeError
from reconciler.home.privacy import make_home
from reconciler.home.store import Record, Store, read_record, record_bytes
from reconciler.home.sync_records import FOLDER
from reconciler.home.transaction import flush
from reconciler.operations.reconcile.holds import hold_between, hold_of
from reconciler.operations.reconcile.planning import applied_fleet
from reconciler.plan.holds import Hold, Resources, still_held
from reconciler.safe_files import write_file

MIRROR = f"{FOLDER}/repository.git"
_TIP = f"{FOLDER}/tip.json"
_RELEASE = f"{FOLDER}/release.json"


class _Tip(NamedTuple):
    commit: str
    """The tip as last seen."""
    since: int
    """Rollbacks up to this revision are in `holds`, or hold no more."""
    holds: Sequence[Hold | None] = ()
    """Kept here, since revisions are dropped in time. None where they do not say what was undone."""


@contextmanager
def sole_follower(home: Path) -> Iterator[None]:
    """Two followers would undo each other's work for ever."""
    make_home(home)
    (home / FOLDER).mkdir(mode=0o700, exist_ok=True)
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


def is_releasing(home: Path) -> bool:
    return (home / _RELEASE).exists()


def is_held(
    home: Path, commit: str, declared: Callable[[str], Resources | None], valid_tip: Callable[[], Resources]
) -> bool:
    """Whether applying the tip would only bring back what a rollback undid.

    `declared` gives a commit's resources if it can, and `valid_tip` raises if the tip's are invalid.
    A hold ends in `note_applied`, so that a commit which fails, and then its revert, leave it standing.
    """
    tip = _with_new_rollbacks(home, declared)
    if not tip.holds:
        _write(home, tip._replace(commit=commit))
        return False
    try:
        proposed, running = valid_tip(), applied_fleet(home).resources
    except GeeError:
        if commit == tip.commit:  # Its fault was reported before the rollback.
            return True
        raise
    holds = [
        hold_between(declared(tip.commit) or proposed, running) if hold is None else hold
        for hold in tip.holds
    ]
    remaining = [still_held(hold, proposed, running) for hold in holds]
    _write(home, _Tip(commit, tip.since, [now or was for now, was in zip(remaining, holds, strict=True)]))
    return any(remaining)


def note_applied(home: Path, commit: str, revision: int) -> None:
    """The tip is applied, as of this revision. A rollback since then still holds."""
    _write(home, _Tip(commit, revision))


def _with_new_rollbacks(home: Path, declared: Callable[[str], Resources | None]) -> _Tip:
    store, released, tip = Store(home), home / _RELEASE, _read(home)
    if releasing := is_releasing(home):
        number = read_record(released, "revision")["revision"]
        # A later rollback that is already among the holds is counted again.
        tip = _Tip(tip.commit, number)
    applied = ""
    for revision in store.readable():
        if revision.command == "rollback" and revision.number > tip.since:
            earlier = [found for commit in {tip.commit, applied} if commit and (found := declared(commit))]
            tip = _Tip(tip.commit, revision.number, [*tip.holds, hold_of(store, revision.number, earlier)])
        elif (
            revision.commit
            and revision.number > tip.since
            and not tip.commit
            and revision.command != "policy"
        ):
            # Applied again before any `sync` followed this home.
            tip = tip._replace(holds=())
        applied = revision.commit or applied
    _write(home, tip)
    if releasing:
        released.unlink()
    return tip


def _with_holds(record: Record) -> Record:
    """Format 1 said only that there had been a rollback."""
    holds = [None] if record.pop("rolled_back", False) else []
    return record | {"holds": holds}


def _read(home: Path) -> _Tip:
    if not (home / _TIP).exists():
        return _Tip("", 0)
    return _Tip(**read_record(home / _TIP, *_Tip._fields, upgrades=[_with_holds]))


def _write(home: Path, tip: _Tip) -> None:
    path, data = home / _TIP, record_bytes(tip._asdict(), 2)
    if not path.exists() or path.read_bytes() != data:
        draft = path.with_suffix(".draft")
        draft.write_bytes(data)
        flush([str(draft)])
        draft.replace(path)
