"""SQLAlchemy's engines for each kind of database: one that writes, and one that cannot."""

import select
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url

from reconciler.diagnostics import GeeError, Unavailable, install_extra

# For each engine, however many activations run. Postgres allows 100 by default, for all hosts together.
POOL_SIZE = 4
# A frozen host must not keep the write lock, and a silent server must not keep a caller.
_SERVER_OPTIONS = "-c idle_in_transaction_session_timeout=10000 -c lock_timeout=30000"
_CLIENT_OPTIONS = {
    "connect_timeout": "10",
    "tcp_user_timeout": "15000",
    # One that waits for an answer sends nothing, so only these notice that the server is gone.
    "keepalives_idle": "5",
    "keepalives_interval": "3",
}


def sqlite_engines(file: Path) -> tuple[Engine, Engine]:
    # With `mode=rw`, connecting does not make a new, empty file in place of one that was removed.
    url = URL.create("sqlite", database=file.absolute().as_uri(), query={"mode": "rw", "uri": "true"})
    writer, reader = (create_engine(url, connect_args={"timeout": 30}, max_overflow=-1) for _ in range(2))
    event.listen(reader, "connect", lambda connection, _: connection.execute("PRAGMA query_only=ON"))
    return writer, reader


def postgres_engines(address: str) -> tuple[Engine, Engine]:
    """Each has its own pool, so that readers cannot keep a lease from being renewed."""
    return _postgres(address), _postgres(address).execution_options(postgresql_readonly=True)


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
        # With no client encoding, the driver gives bytes for the text of a SQL_ASCII database.
        query = {**_CLIENT_OPTIONS, **url.query, "options": options, "client_encoding": "utf8"}
        engine = create_engine(
            url.set(drivername="postgresql+psycopg", query=query),
            pool_size=POOL_SIZE,
            max_overflow=0,
            # At a stricter level, a writer would see the state as it was before it got the lock.
            isolation_level="READ COMMITTED",
        )
    except (exc.ArgumentError, ValueError):
        raise misspelt from None
    except ImportError as error:
        raise Unavailable("GEE_DATABASE_URL needs the Postgres driver", install_extra("cluster")) from error
    event.listen(engine, "checkout", _replace_if_closed)
    return engine


def _replace_if_closed(connection: Any, *_: object) -> None:
    """An idle connection has something to read only once it has ended. A ping would cost a round trip."""
    if connection.closed:
        raise exc.DisconnectionError
    waiting = select.poll()
    waiting.register(connection.fileno(), select.POLLIN)
    if waiting.poll(0):
        raise exc.DisconnectionError
