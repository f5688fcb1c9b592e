"""The connection to runtime state: SQLite in the home, or Postgres with GEE_DATABASE_URL."""

import pkgutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, exc, insert, inspect, make_url, select

from reconciler.diagnostics import GeeError, install_extra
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


class DatabaseUnavailable(GeeError):
    """Nothing may be spent or done until it is back."""


class Database:
    def __init__(self, engine: Engine, home: Path) -> None:
        self.engine, self._home = engine, home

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
                f"cannot use the runtime state in {self.label}: {' '.join(str(error.orig).split())}",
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
                # Another host may have moved the fleet to Postgres since this process began.
                if (self._home / BINDING).exists():
                    raise DatabaseUnavailable(*binding.bound_elsewhere(self._home))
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
    database = Database(_postgres(url), home) if url else _sqlite(home)
    try:
        _prepare(database, home)
    except GeeError:
        database.close()
        raise
    return database


def _sqlite(home: Path) -> Database:
    path = home / SQLITE_FILE
    url = URL.create("sqlite", database=str(path))
    database = Database(create_engine(url, connect_args={"timeout": 30}, max_overflow=-1), home)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Changing the journal mode does not wait for other connections, so processes take turns.
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            path.touch(mode=0o600)
        with database.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    return database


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
        raise GeeError("GEE_DATABASE_URL needs the Postgres driver", install_extra("cluster")) from error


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
