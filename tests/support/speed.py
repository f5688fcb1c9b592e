"""A pytest plugin that spares the tests work which cannot change a result.

One worker runs thousands of commands, where a user's process runs one. Processes that a test starts flush
and collect as a user's do.
"""

import gc
import os
import sqlite3
import sys
from contextlib import ExitStack, suppress
from functools import cache

import pytest
from sqlalchemy import Engine, Pool, create_mock_engine, event, inspect
from sqlalchemy.util import LRUCache

from reconciler.runtime.state.schema import metadata
from tests.support.forks import fork_server

gc.set_threshold(100_000, 50, 100)


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers():
    """Tests spend a third of their time waiting for servers and leases, so each core gets two workers."""
    workers = yield
    return workers if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ else 2 * workers


def pytest_configure(config):
    """All workers share one. Only on Linux do the system's libraries survive a fork."""
    if config.getoption("numprocesses", None) and sys.platform == "linux":
        stack = ExitStack()
        config.add_cleanup(stack.close)
        stack.enter_context(fork_server())


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    """What outlives a test is mostly imported libraries, which need not be searched for cycles again."""
    try:
        return (yield)
    finally:
        gc.collect()
        gc.freeze()


@pytest.fixture(autouse=True)
def libraries_stay_frozen(monkeypatch):
    """A daemon or a console in this process would search the whole worker for cycles at each revision."""
    monkeypatch.setattr(gc, "unfreeze", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """Only a power cut could show the difference."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    monkeypatch.setattr(os, "sync", lambda: None)


class CompiledStatements:
    """SQLAlchemy's cache of SQL, for all engines. Each command makes its own, and would compile afresh."""

    def __init__(self):
        self._compiled = LRUCache(3000)

    def get(self, key):
        return self._compiled.get(self._for_any_engine(key))

    def __setitem__(self, key, compiled):
        self._compiled[self._for_any_engine(key)] = compiled

    @staticmethod
    def _for_any_engine(key):
        dialect, *statement = key
        return type(dialect), dialect.server_version_info, *statement


_statements = CompiledStatements()


@event.listens_for(Engine, "engine_connect")
def _share_compiled_statements(connection):
    connection.execution_options(compiled_cache=_statements)


@event.listens_for(Pool, "connect")
def _skip_flushing(connection, _):
    if isinstance(connection, sqlite3.Connection):
        # This reads the file, and it is for gee to find that one is damaged.
        with suppress(sqlite3.DatabaseError):
            connection.execute("PRAGMA synchronous=OFF")


_create_all = metadata.create_all


@cache
def _definitions(driver):
    statements = []
    engine = create_mock_engine(f"{driver}://", lambda statement, *_: statements.append(statement))
    _create_all(engine, checkfirst=False)
    return [str(statement.compile(dialect=engine.dialect)) for statement in statements]


def _create_from_known_definitions(connection, **options):
    """Thousands of tests start with a new database, whose tables would be spelt out afresh for each."""
    if inspect(connection).get_table_names():
        return _create_all(connection, **options)
    for statement in _definitions(connection.engine.url.drivername):
        connection.exec_driver_sql(statement)
    return None


metadata.create_all = _create_from_known_definitions
