"""The connection to runtime state: SQLite in the home, or Postgres with GEE_DATABASE_URL."""

import pkgutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path

from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    MetaData,
    NullPool,
    create_engine,
    event,
    exc,
    insert,
    inspect,
    make_url,
    select,
)

from reconciler.diagnostics import GeeError, Unavailable, install_extra
from reconciler.runtime import state
from reconciler.runtime.state import binding
from reconciler.runtime.state.location import BINDING, SQLITE_FILE
from reconciler.runtime.state.schema import VERSION, metadata, schema_version

_WRITE_LOCK = 0x676565
# A frozen host must not keep the write lock, and a silent server must not keep a caller.
_SERVER_OPTIONS = "-c idle_in_transaction_session_timeout=10000 -c lock_timeout=30000"
_CLIENT_OPTIONS = {
    "connect_timeout": "10",
    "tcp_user_timeout": "15000",
    # One that waits for an answer sends nothing, so only these notice that the server is gone.
    "keepalives_idle": "5",
    "keepalives_interval": "3",
}


class DatabaseUnavailable(Unavailable):
    """Nothing may be spent or done until it is back."""


class NewerDatabase(DatabaseUnavailable):
    """A newer gee has upgraded it, so this one would misread it."""


class Database:
    def __init__(
        self, home: Path, url: str | None, read_only: bool, knows_dead: Callable[[str, int], bool]
    ) -> None:
        self.engine, self._reader = _postgres_engines(url) if url else _sqlite_engines(home / SQLITE_FILE)
        self._home, self._read_only, self._knows_dead = home, read_only, knows_dead
        self._file = None if url else home / SQLITE_FILE
        self._exists = False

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
        if not self._exists:
            self.prepare()
        with self.failures(), self._reader.connect() if self._exists else _empty() as connection:
            yield connection

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except exc.IntegrityError:
            raise
        except exc.DBAPIError as error:
            raise DatabaseUnavailable(
                f"cannot use the runtime state in {self.label}: {' '.join(str(error.orig).split())}",
                "check the database and its disk; nothing runs or is spent until it answers",
            ) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that runs alone, so whatever it reads is still true when it commits.

        Keep it short, and never open one inside another.
        """
        if self._read_only:
            raise RuntimeError("the runtime state was opened read-only")
        with self._alone() as connection:
            self._refuse_newer(connection.exec_driver_sql("SELECT version FROM schema_version").scalar())
            yield connection

    def close(self) -> None:
        self.engine.dispose()
        self._reader.dispose()

    def prepare(self) -> None:
        """Create or upgrade it if that is needed. One that is current is only read."""
        absent = self._file and not self._file.exists()
        with self.failures(), nullcontext() if absent else self._reader.connect() as connection:
            stored = _stored_version(connection) if connection else None
            self._refuse_newer(stored)
            self._check_binding(connection if stored else None)
        if stored is None and self._read_only:
            return
        if stored != VERSION:
            with self._in_wal_mode(self._file) if self._file else nullcontext():
                self._create() if stored is None else self._upgrade()
        elif self._file and not self._read_only and not self._is_in_wal_mode():
            with self._in_wal_mode(self._file):  # It was restored from a dump.
                pass
        self._exists = True

    @contextmanager
    def _alone(self) -> Iterator[Connection]:
        with self.failures(), self.engine.connect() as connection:
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                # Another host may have moved the fleet to Postgres since this process began.
                if (self._home / BINDING).exists():
                    raise DatabaseUnavailable(*binding.bound_elsewhere(self._home))
            else:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            yield connection
            connection.commit()

    def _refuse_newer(self, stored: int | None) -> None:
        if stored is not None and stored > VERSION:
            raise NewerDatabase(
                f"the runtime state in {self.label} has format {stored}, from a newer gee; "
                f"this gee reads up to format {VERSION}",
                "upgrade gee on this host, and restart its daemon if it has one",
            )

    def _check_binding(self, connection: Connection | None) -> None:
        if self._file or connection is None:
            if (self._home / BINDING).exists():
                raise DatabaseUnavailable(*binding.bound_elsewhere(self._home))
            return
        try:
            binding.check(connection, self._home)
        except GeeError:
            # A daemon that is binding the two has written the file, and not yet committed.
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            binding.check(connection, self._home)

    def _is_in_wal_mode(self) -> bool:
        with self.failures(), self._reader.connect() as connection:
            return connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"

    @contextmanager
    def _in_wal_mode(self, file: Path) -> Iterator[None]:
        file.parent.mkdir(parents=True, exist_ok=True)
        # Changing the journal mode does not wait for other writers, so processes take turns.
        with FileLock(file.with_suffix(".lock")):
            if not file.exists():
                file.touch(mode=0o600)
            with self.failures(), self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            yield

    def _create(self) -> None:
        tables = all_tables()
        with self._alone() as connection:
            stored = _stored_version(connection)
            if stored is None:
                tables.create_all(connection)
                connection.execute(insert(schema_version).values(version=VERSION))
        if stored not in (None, VERSION):  # another version of gee got there first
            self._upgrade()

    def _upgrade(self) -> None:
        """One transaction, so a kill leaves the old format or the new one, and nothing between."""
        from reconciler.runtime.state.migrations import upgrade  # Alembic is slow to import

        with self._alone() as connection:
            stored = connection.execute(select(schema_version)).scalar_one()
            self._refuse_newer(stored)
            if stored < VERSION:
                upgrade.refuse_while_in_use(connection, self._home, shared_time(connection), self._knows_dead)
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


def _stored_version(connection: Connection) -> int | None:
    present = inspect(connection).has_table(schema_version.name)
    return connection.scalar(select(schema_version)) if present else None


@contextmanager
def _empty() -> Iterator[Connection]:
    """What a reader sees where nothing has run yet."""
    with create_engine("sqlite://", poolclass=NullPool).connect() as connection:
        all_tables().create_all(connection, checkfirst=False)
        connection.exec_driver_sql("PRAGMA query_only=ON")
        yield connection


def _sqlite_engines(file: Path) -> tuple[Engine, Engine]:
    """One that writes, and one that cannot."""
    url = URL.create("sqlite", database=str(file))
    writer, reader = (create_engine(url, connect_args={"timeout": 30}, max_overflow=-1) for _ in range(2))
    event.listen(reader, "connect", lambda connection, _: connection.execute("PRAGMA query_only=ON"))
    return writer, reader


def _postgres_engines(address: str) -> tuple[Engine, Engine]:
    """One that writes, and one that cannot. They share their connections."""
    writer = _postgres(address)
    return writer, writer.execution_options(postgresql_readonly=True)


def _postgres(address: str) -> Engine:
    """No message repeats any of an address that was not understood: it may be part of the password."""
    misspelt = GeeError(
        "GEE_DATABASE_URL is not a Postgres address",
        "write postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for any other @",
    )
    try:
        url = make_url(address.strip())
        if url.get_backend_name() not in ("postgres", "postgresql") or address.count("@") > 1:
            raise misspelt
        options = " ".join((*url.normalized_query.get("options", ()), _SERVER_OPTIONS))
        query = {**_CLIENT_OPTIONS, **url.query, "options": options}
        return create_engine(
            url.set(drivername="postgresql+psycopg", query=query),
            pool_pre_ping=True,
            max_overflow=-1,
            # At a stricter level, a writer would see the state as it was before it got the lock.
            isolation_level="READ COMMITTED",
        )
    except (exc.ArgumentError, ValueError):
        raise misspelt from None
    except ImportError as error:
        raise Unavailable("GEE_DATABASE_URL needs the Postgres driver", install_extra("cluster")) from error
