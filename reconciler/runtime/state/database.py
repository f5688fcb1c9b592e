"""The connection to runtime state: SQLite in the home, or Postgres with GEE_DATABASE_URL."""

import pkgutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, exc, insert, inspect, make_url, select

from reconciler.diagnostics import GeeError
from reconciler.runtime import state
from reconciler.runtime.state import binding
from reconciler.runtime.state.location import SQLITE_FILE
from reconciler.runtime.state.schema import VERSION, metadata, schema_version

_WRITE_LOCK = 0x676565
# A frozen host must not keep the write lock, and a silent server must not keep a caller.
_POSTGRES_OPTIONS = {
    "options": "-c idle_in_transaction_session_timeout=10000 -c lock_timeout=30000",
    "connect_timeout": 10,
    "tcp_user_timeout": 15000,
}


class DatabaseUnavailable(GeeError):
    """Nothing may be spent or done until it is back."""


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @property
    def label(self) -> str:
        """Where the state is, without any password."""
        url = self.engine.url
        if self.engine.dialect.name == "sqlite":
            return str(url.database)
        return f"Postgres database '{url.database}' at {url.host or 'a local socket'}"

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.failures(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except exc.IntegrityError:
            raise
        except exc.DBAPIError as error:
            raise DatabaseUnavailable(
                f"cannot use the runtime state in {self.label}: {str(error.orig).strip()}",
                "check the database and its disk; nothing runs or is spent until it answers",
            ) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that runs alone, so whatever it reads is still true when it commits.

        Keep it short, and never open one inside another.
        """
        with self.read() as connection:
            if self.engine.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            yield connection
            connection.commit()

    def close(self) -> None:
        self.engine.dispose()


def shared_time(connection: Connection) -> float:
    """The one clock that all hosts agree on, for leases."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())").scalar_one())


def open_database(home: Path, url: str | None = None) -> Database:
    database = _postgres(url) if url else _sqlite(home / SQLITE_FILE)
    try:
        _prepare(database, home)
    except GeeError:
        database.close()
        raise
    return database


def _sqlite(path: Path) -> Database:
    url = URL.create("sqlite", database=str(path))
    database = Database(create_engine(url, connect_args={"timeout": 30}, max_overflow=-1))
    path.parent.mkdir(parents=True, exist_ok=True)
    # Changing the journal mode does not wait for other connections, so processes take turns.
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            path.touch(mode=0o600)
        with database.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    return database


def _postgres(address: str) -> Database:
    try:
        url = make_url(address.strip())
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise GeeError("GEE_DATABASE_URL is not a Postgres address", "write postgresql://USER@HOST/DATABASE")
    try:
        url = url.set(drivername="postgresql+psycopg")
        engine = create_engine(url, pool_pre_ping=True, max_overflow=-1, connect_args=_POSTGRES_OPTIONS)
    except ImportError as error:
        raise GeeError(
            "GEE_DATABASE_URL needs the Postgres driver", "pip install 'gee-reconciler[cluster]'"
        ) from error
    return Database(engine)


def _prepare(database: Database, home: Path) -> None:
    for module in pkgutil.iter_modules(state.__path__):
        import_module(f"{state.__name__}.{module.name}")
    with database.write() as connection:
        present = set(inspect(connection).get_table_names())
        stored = connection.scalar(select(schema_version)) if schema_version.name in present else None
        if stored not in (None, VERSION):
            raise GeeError(
                f"the runtime state in {database.label} has format {stored}; this gee reads {VERSION}",
                "use the version of gee that wrote it",
            )
        missing = [table for name, table in metadata.tables.items() if name not in present]
        metadata.create_all(connection, missing, checkfirst=False)
        if stored is None:
            connection.execute(insert(schema_version).values(version=VERSION))
        binding.check(connection, home)
