"""The connection to runtime state: SQLite in the home, or Postgres with GEE_DATABASE_URL."""

import pkgutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path

from filelock import FileLock
from sqlalchemy import (
    Connection,
    Engine,
    MetaData,
    QueuePool,
    Table,
    create_engine,
    exc,
    insert,
    inspect,
    select,
)

from reconciler.diagnostics import Conflict, DatabaseUnavailable, GeeError
from reconciler.runtime import state
from reconciler.runtime.state import binding
from reconciler.runtime.state.engines import postgres_engines, sqlite_engines
from reconciler.runtime.state.location import BINDING, MARKER, SQLITE_FILE, has_had_state
from reconciler.runtime.state.outages import retried
from reconciler.runtime.state.schema import VERSION, metadata, schema_version

_WRITE_LOCK = "SELECT pg_advisory_xact_lock(6776165)"
_VERSION_AND_TOKEN = "SELECT (SELECT version FROM schema_version), (SELECT token FROM binding)"
_TURN_SECONDS = 30
# These describe a database and its processes. Every other table holds the fleet's records.
_OWN_TABLES = ("schema_version", "binding", "hosts", "changes")
_WAY_BACK = (
    "`gee restore FILE` puts a backup back, and `gee restore --empty` starts afresh; both pause every Gee"
)


class NewerDatabase(DatabaseUnavailable):
    """A newer gee has upgraded it, so this one would misread it."""


class StateNotHere(DatabaseUnavailable):
    """The home's state is lost, damaged or in another database. Going on would forget pauses and spend."""


class Database:
    def __init__(
        self, home: Path, url: str | None, read_only: bool, knows_dead: Callable[[str, int], bool]
    ) -> None:
        self.engine, self._reader = postgres_engines(url) if url else sqlite_engines(home / SQLITE_FILE)
        self._home, self._read_only, self.knows_dead = home, read_only, knows_dead
        self._file = None if url else home / SQLITE_FILE
        self._exists = False
        self._opened_inode: int | None = None
        self._turn = threading.Lock()

    @property
    def label(self) -> str:
        """Where the state is, without any password."""
        if self._file:
            return str(self._file)
        url = self.engine.url
        return f"Postgres database '{url.database}' at {url.host or 'a local socket'}"

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection that cannot write, and waits for no writer."""
        self._keep_up()
        with self.failures(), self._connect_reader() if self._exists else _empty() as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Like `read`, but every query sees the state as it was at the first."""
        with self.read() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except exc.IntegrityError:
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = getattr(error, "orig", "all of this process's connections are busy")
            message = f"cannot use the runtime state in {self.label}: {' '.join(str(cause).split())}"
            if getattr(cause, "sqlite_errorcode", 0) & 0xFF in (
                sqlite3.SQLITE_CORRUPT,
                sqlite3.SQLITE_NOTADB,
            ):
                raise StateNotHere(message, _WAY_BACK) from error
            raise DatabaseUnavailable(
                message, "check the database and its disk; nothing runs or is spent until it answers"
            ) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that runs alone, so whatever it reads is still true when it commits.

        Keep it short, and never open one inside another.
        """
        if self._read_only:
            raise RuntimeError("the runtime state was opened read-only")
        self._keep_up()
        with ExitStack() as stack:
            yield self._begin(stack)

    @contextmanager
    def taken_over(self) -> Iterator[Connection]:
        """A transaction that makes an unused Postgres database this home's, wherever its state was."""
        with self._alone() as connection:
            self._refuse_newer(stored := _stored_version(connection))
            if stored and (binding.token(connection) or _holds_records(connection)):
                raise Conflict(
                    f"{self.label} already holds other state", "restore into a new, empty database"
                )
            if stored is None:
                self._create_tables(connection)
            elif stored < VERSION:
                from reconciler.runtime.state.migrations import upgrade

                upgrade.migrate(connection, stored)
            yield connection
            binding.propose(connection, self._home)
        self.prepare()

    def check_intact(self) -> None:
        """Read all of a SQLite file, since a query finds only the damage that is in its way."""
        if self._file:
            with self.read() as connection:
                verdict = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
            if verdict != "ok":
                raise StateNotHere(f"the runtime state in {self.label} is damaged", _WAY_BACK)

    def close(self) -> None:
        self.engine.dispose()
        self._reader.dispose()

    def prepare(self) -> None:
        """Create or upgrade it if that is needed. One that is current is only read."""
        # The home is looked at first, since whoever creates the database marks the home afterwards.
        expected, moved = self._exists or has_had_state(self._home), (self._home / BINDING).exists()
        if self._file and moved:
            raise self._bound_elsewhere()
        absent = self._file and _inode(self._file) is None
        with self.failures(), nullcontext() if absent else self._reader.connect() as connection:
            stored = _stored_version(connection) if connection else None
            self._refuse_newer(stored)
            unused, unbound = stored is None, not self._file
            if connection and stored and not self._file:
                bound = self._check_binding(connection)
                unused = not (bound or _holds_records(connection))
                unbound = not bound or binding.is_unconfirmed(connection, self._home)
            elif moved:
                raise self._bound_elsewhere()
        if unused:
            self._refuse_empty_start(expected)
        if stored is None and self._read_only:
            return
        if stored != VERSION:
            with self._in_wal_mode(self._file) if self._file else nullcontext():
                self._create() if stored is None else self._upgrade()
        elif self._file and not self._read_only and not self._is_in_wal_mode():
            with self._in_wal_mode(self._file):  # It was restored from a dump.
                pass
        if not self._read_only:
            self._mark_home(unbound)
        self._exists, self._opened_inode = True, _inode(self._file) if self._file else None

    def _keep_up(self) -> None:
        """Open connections would go on using a SQLite file that has been removed, emptied or replaced."""
        if not self._exists:
            self.prepare()
        elif self._file and (self._opened_inode is None or self._opened_inode != _inode(self._file)):
            self._opened_inode = None
            self.close()
            self.prepare()

    @retried
    def _connect_reader(self) -> Connection:
        with self.failures():
            return self._reader.connect()

    @retried
    def _begin(self, stack: ExitStack) -> Connection:
        return stack.enter_context(self._checked())

    @contextmanager
    def _checked(self) -> Iterator[Connection]:
        with self._alone() as connection:
            version, token = connection.exec_driver_sql(_VERSION_AND_TOKEN).one()
            self._refuse_newer(version)
            # A restore may have moved the fleet to another database since this process began.
            if not self._file and not binding.holds(self._home, token):
                raise self._bound_elsewhere()
            yield connection

    @contextmanager
    def _alone(self) -> Iterator[Connection]:
        with (
            nullcontext() if self._file else self._in_turn(),
            self.failures(),
            self.engine.connect() as connection,
        ):
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                # Another host may have moved the fleet to Postgres since this process began.
                if (self._home / BINDING).exists():
                    raise self._bound_elsewhere()
            else:
                connection.exec_driver_sql(_WRITE_LOCK)
            yield connection
            connection.commit()

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        """This process's writers queue here, so that they do not each hold a connection while they wait."""
        if not self._turn.acquire(timeout=_TURN_SECONDS):
            raise DatabaseUnavailable(
                f"cannot use the runtime state in {self.label}: no turn to write came in {_TURN_SECONDS} s",
                "check the database; nothing runs or is spent until it answers",
            )
        try:
            yield
        finally:
            self._turn.release()

    def _refuse_newer(self, stored: int | None) -> None:
        if stored is not None and stored > VERSION:
            raise NewerDatabase(
                f"the runtime state in {self.label} has format {stored}, from a newer gee; "
                f"this gee reads up to format {VERSION}",
                "upgrade gee on this host, and restart its daemon if it has one",
            )

    def _bound_elsewhere(self) -> StateNotHere:
        return StateNotHere(
            f"the runtime state of {self._home} is in a Postgres database that this command was not given",
            f"set GEE_DATABASE_URL as on its daemons. If that database is lost, {_WAY_BACK}",
        )

    def _check_binding(self, connection: Connection) -> bool:
        """Whether the home and the database are bound to each other. Raises if either is bound elsewhere."""
        if binding.is_bound(connection, self._home):
            return True
        if not binding.token(connection) and not (self._home / BINDING).exists():
            return False
        connection.exec_driver_sql(_WRITE_LOCK)  # Another process may be binding the two just now.
        if binding.is_bound(connection, self._home):
            return True
        if (self._home / BINDING).exists():
            raise self._bound_elsewhere()
        raise Conflict(
            "the database at GEE_DATABASE_URL belongs to another home", "give each home its own database"
        )

    def _refuse_empty_start(self, expected: bool) -> None:
        """This database has nothing in it. That is only right if the home has no state anywhere."""
        home, earlier = self._home, None
        if not self._file and _inode(home / SQLITE_FILE):
            local = Database(home, None, True, self.knows_dead)
            with closing(local), local.failures(), local._reader.connect() as connection:
                earlier = _holds_records(connection) if _stored_version(connection) else None
        if earlier:
            raise StateNotHere(
                f"the runtime state of {home} is in {home / SQLITE_FILE}, and {self.label} is empty",
                "to move it, stop the daemon, run `gee backup FILE` without GEE_DATABASE_URL, "
                "then `gee restore FILE` with it",
            )
        if expected and earlier is None:
            raise StateNotHere(
                f"{home} has had runtime state, but {self.label} is missing or empty; "
                "without it, pauses would lift and finished work would run again",
                _WAY_BACK,
            )

    def _mark_home(self, unbound: bool) -> None:
        if unbound:
            with self._alone() as connection:
                if not self._check_binding(connection):
                    binding.propose(connection, self._home)
            with self._alone() as connection:
                binding.confirm(connection, self._home)
        if not (self._home / MARKER).exists():
            (self._home / MARKER).touch()

    def _is_in_wal_mode(self) -> bool:
        with self.failures(), self._reader.connect() as connection:
            return connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"

    @contextmanager
    def _in_wal_mode(self, file: Path) -> Iterator[None]:
        file.parent.mkdir(parents=True, exist_ok=True)
        # Changing the journal mode does not wait for other writers, so processes take turns.
        with FileLock(file.with_suffix(".wal-lock")):
            if not file.exists():
                file.touch(mode=0o600)
            with self.failures(), self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            yield

    def _create(self) -> None:
        all_tables()  # Importing takes a while, which other writers should not wait for.
        with self._alone() as connection:
            stored = _stored_version(connection)
            if stored is None:
                self._create_tables(connection)
        if stored not in (None, VERSION):  # another version of gee got there first
            self._upgrade()

    def _create_tables(self, connection: Connection) -> None:
        encoding = "UTF8" if self._file else connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise GeeError(
                f"{self.label} has the encoding {encoding}, which cannot hold all that a model may write",
                "make one with `createdb --encoding UTF8 --template template0`",
            )
        all_tables().create_all(connection)
        connection.execute(insert(schema_version).values(version=VERSION))

    def _upgrade(self) -> None:
        """One transaction, so a kill leaves the old format or the new one, and nothing between."""
        from reconciler.runtime.state.migrations import upgrade  # Alembic is slow to import

        with self._alone() as connection:
            stored = connection.execute(select(schema_version)).scalar_one()
            self._refuse_newer(stored)
            if stored < VERSION:
                upgrade.refuse_while_in_use(connection, self._home, shared_time(connection), self.knows_dead)
                if self._file:
                    upgrade.keep_copy(self._home, stored)
                upgrade.migrate(connection, stored)


def shared_time(connection: Connection) -> float:
    """The one clock that all hosts agree on, for leases."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())").scalar_one())


def open_database(
    home: Path,
    url: str | None = None,
    read_only: bool = False,
    knows_dead: Callable[[str, int], bool] = lambda host, pid: False,
) -> Database:
    """An older format is upgraded, even with `read_only`. `knows_dead` spares that the wait for a lease."""
    database = Database(home, url, read_only, knows_dead)
    try:
        database.prepare()
    except BaseException:
        database.close()
        raise
    return database


def all_tables() -> MetaData:
    """Each table is declared in the module of this package that uses it."""
    for module in pkgutil.iter_modules(state.__path__):
        import_module(f"{state.__name__}.{module.name}")
    return metadata


def record_tables() -> list[Table]:
    """What a backup holds."""
    return [table for table in all_tables().sorted_tables if table.name not in _OWN_TABLES]


def _holds_records(connection: Connection) -> bool:
    """In any format."""
    present = set(inspect(connection).get_table_names())
    names = (table.name for table in record_tables() if table.name in present)
    return any(connection.exec_driver_sql(f'SELECT 1 FROM "{name}" LIMIT 1').first() for name in names)


def _inode(file: Path) -> int | None:
    """None if it is missing or empty."""
    try:
        found = file.stat()
    except FileNotFoundError:
        return None
    return found.st_ino if found.st_size else None


def _stored_version(connection: Connection) -> int | None:
    present = inspect(connection).has_table(schema_version.name)
    return connection.scalar(select(schema_version)) if present else None


@contextmanager
def _empty() -> Iterator[Connection]:
    """What a reader sees where nothing has run yet."""
    with _in_memory().connect() as connection:
        if not connection.info.get("has_tables"):
            all_tables().create_all(connection, checkfirst=False)
            connection.exec_driver_sql("PRAGMA query_only=ON")
            connection.info["has_tables"] = True
        yield connection


@cache
def _in_memory() -> Engine:
    """Its connections are kept, since making the tables takes longer than most reads."""
    return create_engine(
        "sqlite://", poolclass=QueuePool, max_overflow=-1, connect_args={"check_same_thread": False}
    )
