"""Bringing an older database to the current format, inside the caller's one write transaction."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import Connection, text, update

from reconciler.diagnostics import Conflict, GeeError
from reconciler.runtime.state.location import SQLITE_FILE, locked_daemons, sqlite_copy
from reconciler.runtime.state.schema import VERSION, schema_version

# These run on every older format, so they name only columns that all formats have.
_DAEMONS = text("SELECT name, pid FROM hosts WHERE lease_until > :now ORDER BY name")
_ACTIVATIONS = text(
    "SELECT host, pid, gee_name FROM activations"
    " WHERE status = 'running' AND lease_until > :now ORDER BY host, gee_name"
)


def refuse_while_in_use(
    connection: Connection, home: Path, now: float, knows_dead: Callable[[str, int], bool]
) -> None:
    """Whatever works on an older format is an older gee, which would go on writing that format."""
    refusal = "the runtime state needs an upgrade for this gee, but an older"
    announced = connection.execute(_DAEMONS, {"now": now}).all()
    daemons = {host for host, pid in announced if not knows_dead(host, pid)} | set(locked_daemons(home))
    if daemons:
        raise Conflict(
            f"{refusal} daemon is running on {', '.join(sorted(daemons))}",
            "run `gee daemon stop` there, then run this again, and start the daemon with the new gee",
        )
    for host, pid, gee in connection.execute(_ACTIVATIONS, {"now": now}).all():
        if not knows_dead(host, pid):
            raise Conflict(
                f"{refusal} gee is running {gee} on {host}, as process {pid}",
                "let it finish or end that process, then run this again",
            )


def keep_copy(home: Path, stored: int) -> None:
    """The caller holds the write lock, so this is just what the upgrade starts from."""
    copy = home / sqlite_copy(stored)
    partial = copy.with_suffix(".partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        with (
            closing(sqlite3.connect(home / SQLITE_FILE)) as source,
            closing(sqlite3.connect(partial)) as target,
        ):
            # With no journal, a kill leaves nothing but the partial file.
            target.execute("PRAGMA journal_mode=OFF")
            source.backup(target)
        partial.replace(copy)
    except (OSError, sqlite3.Error) as error:
        with suppress(OSError):
            partial.unlink()
        raise GeeError(
            f"cannot keep a copy of the runtime state as {copy}, so it was not upgraded: {error}",
            "make room on that disk, or check the folder's permissions, then run this again",
        ) from error


def migrate(connection: Connection, stored: int) -> None:
    operations = Operations(MigrationContext.configure(connection))
    for version in range(stored + 1, VERSION + 1):
        import_module(f"{__package__}.format_{version}").upgrade(operations)
    connection.execute(update(schema_version).values(version=VERSION))
