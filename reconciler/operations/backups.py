"""Backing a home up, and restoring it. That is also how its state moves between SQLite and Postgres."""

import os
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, GeeError
from reconciler.home.applied import load_applied
from reconciler.home.backup import (
    BackupHeader,
    home_id,
    locked_and_swept,
    read_label,
    refuse_other_file,
    scratch_folder,
    unpack,
    write_backup,
)
from reconciler.home.store import CURRENT, Store
from reconciler.locations import LOCK_TIMEOUT, STATE_FOLDER
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.rollouts import record_rollouts
from reconciler.operations.results import View
from reconciler.runtime.clock import Clock
from reconciler.runtime.scheduler.restoring import Restoration
from reconciler.runtime.state.activations import Holder
from reconciler.runtime.state.database import Database, StateNotHere, open_database
from reconciler.runtime.state.location import BINDING, SQLITE_FILE, locked_daemons, set_sqlite_aside
from reconciler.runtime.state.transfer import copy_records
from reconciler.safe_files import move_missing
from reconciler.settings import HostSettings, host_name
from reconciler.text import listing


@dataclass(frozen=True)
class BackedUp(View):
    file: Path
    taken_at: datetime
    revision: int
    records: int
    files: int


@dataclass(frozen=True)
class Restored(View):
    """`file` and `taken_at` are None if the state was started afresh."""

    file: Path | None
    taken_at: datetime | None
    database: str
    files: bool
    """Whether the home's files were put back too."""
    replaced: Path | None
    """Where the state that it replaced is kept."""
    paused: bool
    """Whether it paused every Gee, because not all that happened after the backup is on record."""
    paused_before: list[str]
    """If so, the Gees that had a pause of their own or of a team's, which `resume --all` leaves."""


@host_operation
def backup(
    home: Home, actor: Actor, file: str | os.PathLike[str], lock_timeout: float = LOCK_TIMEOUT
) -> BackedUp:
    """Gees go on running. Only an apply waits for it."""
    database, path = home.reader().database, Path(file).expanduser().resolve()
    with locked_and_swept(home.path, "backup", lock_timeout):
        if Store(home.path).unfinished:
            raise Conflict("an apply was cut short", "`gee apply` finishes it; then run this again")
        return _write(home.path, database, path, with_files=True)


def _write(home: Path, database: Database, file: Path, *, with_files: bool) -> BackedUp:
    now, current = Clock().now(), Store(home).current()
    uids = sorted(row.uid for row in current.rows.values())
    label = BackupHeader(now.isoformat(), current.number, uids, home_id(home))
    refuse_other_file(file, label, home)
    with scratch_folder(home) as scratch:
        with closing(open_database(scratch)) as copy, copy.write() as target, database.snapshot() as source:
            records = copy_records(source, target)
        files = write_backup(file, label, scratch, home if with_files else None)
    return BackedUp(file, now, current.number, records, files)


@host_operation
def restore(
    home: Home,
    actor: Actor,
    file: str | os.PathLike[str] | None = None,
    *,
    empty: bool = False,
    lock_timeout: float = LOCK_TIMEOUT,
) -> Restored:
    """What has happened since the backup stays on record. If that record is lost, every Gee is paused.

    With `empty` there is no file, and the state starts again from nothing.
    """
    if (file is None) != empty:
        raise GeeError("give either a backup's file or --empty")
    now, path = Clock().now(), None if file is None else Path(file).expanduser().resolve()
    label = read_label(path) if path else BackupHeader(now.isoformat(), home.fleet().revision, [])
    taken_at = None if empty else datetime.fromisoformat(label.taken_at)
    with locked_and_swept(home.path, "restore", lock_timeout), scratch_folder(home.path) as scratch:
        with_files = _needs_files(home.path, label)
        if path:
            unpack(path, scratch, files=with_files)
        if with_files and not (scratch / CURRENT).exists():
            raise Conflict(f"{path} holds only runtime state", "restore it in the home that it came from")
        fleet = load_applied(scratch if with_files else home.path)
        restoration = Restoration(fleet, actor.name, taken_at, now, is_new_home=with_files)
        # Whatever ran when the backup was taken is over, so an upgrade need not wait for it.
        with closing(open_database(scratch, knows_dead=lambda host, pid: True)) as source:
            where, replaced = _put_state(home, source, scratch, restoration)
        if with_files:
            _put_files(scratch, home.path)
        record_rollouts(home.path, home.environ)
    paused_before = restoration.paused_before
    return Restored(
        path, taken_at, where, with_files, replaced, paused_before is not None, paused_before or []
    )


def _needs_files(home: Path, label: BackupHeader) -> bool:
    """A home that has a fleet keeps it. Records are keyed by uid, so it must be the backup's fleet."""
    store = Store(home)
    if not (home / CURRENT).exists() and max(store.numbers(), default=0) <= label.revision:
        return True
    uids = {row.uid for row in store.current().rows.values()}
    if uids and label.uids and uids.isdisjoint(label.uids) and label.home_id != home_id(home):
        raise Conflict(
            f"this backup is of another home: it knows nothing that is applied in {home}",
            "restore it into a new folder, with --home",
        )
    return False


def _put_state(
    home: Home, source: Database, scratch: Path, restoration: Restoration
) -> tuple[str, Path | None]:
    """Returns where the state now is, and where what it replaced was kept."""
    url, knows_dead = HostSettings(home.environ).database_url, Holder(host_name(home.environ)).knows_dead
    with closing(Database(home.path, url, False, knows_dead)) as target:
        try:
            target.prepare()
            target.check_intact()
            kept = _keep(home.path, target, restoration.now)
            with target.write() as current, source.write() as restored:
                restoration.merge(restored, current)
                restored.rollback()  # If the commit finds the target damaged, the backup is needed whole.
            return target.label, kept
        except StateNotHere:
            _refuse_move_under_daemon(home.path, to_postgres=bool(url))
        if url:
            if not _move_to_postgres(home.path, target, source, restoration):
                with target.taken_over() as current, source.write() as restored:
                    restoration.hold(restored)
                    copy_records(restored, current)
            return target.label, set_sqlite_aside(home.path, restoration.now)
        with source.write() as restored:
            restoration.hold(restored)
        source.close()
        target.close()
        kept = set_sqlite_aside(home.path, restoration.now)
        (scratch / SQLITE_FILE).rename(home.path / SQLITE_FILE)
        (home.path / BINDING).unlink(missing_ok=True)
        target.prepare()
        return target.label, kept


def _move_to_postgres(home: Path, target: Database, source: Database, restoration: Restoration) -> bool:
    """Bring along the latest state. False if that is not in the home's SQLite file."""
    if (home / SQLITE_FILE).exists():
        with suppress(StateNotHere), closing(open_database(home, knows_dead=target.knows_dead)) as sqlite:
            # As a writer, so that nothing is recorded there that the copy would miss.
            with sqlite.write() as latest, target.taken_over() as current, source.write() as restored:
                copy_records(latest, current)
                restoration.merge(restored, current)
            return True
    return False


def _keep(home: Path, database: Database, now: datetime) -> Path | None:
    """So that a restore can be undone."""
    if not (home / CURRENT).exists():
        return None
    file = home / STATE_FOLDER / f"before-restore-{now:%Y%m%dT%H%M%S}-{os.urandom(2).hex()}.tar.gz"
    return _write(home, database, file, with_files=False).file


def _refuse_move_under_daemon(home: Path, *, to_postgres: bool) -> None:
    if to_postgres != (home / BINDING).exists() and (hosts := sorted(locked_daemons(home))):
        old, new = ("SQLite", "Postgres") if to_postgres else ("Postgres", "SQLite")
        raise Conflict(
            f"this would move the runtime state to {new}, but a daemon uses {old} on {listing(hosts)}",
            "to move it, run `gee daemon stop` there first; otherwise use the daemon's GEE_DATABASE_URL",
        )


def _put_files(scratch: Path, home: Path) -> None:
    """Nothing is overwritten. The revision becomes current last, so after a kill this can be run again."""
    for own in (scratch / STATE_FOLDER).glob("runtime*"):
        own.unlink()
    current = (scratch / CURRENT).read_bytes()
    (scratch / CURRENT).unlink()
    move_missing(scratch, home)
    (scratch / "current").write_bytes(current)
    os.sync()
    (scratch / "current").rename(home / CURRENT)
