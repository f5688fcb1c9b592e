"""Opening and reading the state write nothing, and wait for no writer."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.runtime.host import open_host
from reconciler.runtime.state import changes, memories
from reconciler.runtime.state.database import open_database
from tests.support.activations import run, talker
from tests.support.model import say
from tests.support.stored_homes import execute, query


def remembered(database):
    with database.read() as connection:
        return [memory.text for memory in memories.owned_by(connection, ["uid"], 5)]


def remember(connection):
    memories.add(connection, memories.MemoryRow("uid", datetime.now(UTC), "fact", "Kept."))


@pytest.mark.parametrize("read_only", [False, True])
def test_it_opens_and_reads_while_another_holds_the_write_lock(tmp_path, database, database_url, read_only):
    with database.write() as connection:
        remember(connection)
        other = open_database(tmp_path, database_url, read_only)
        assert remembered(other) == []
    assert remembered(other) == ["Kept."]
    other.close()


def test_a_reader_cannot_write_and_leaves_the_connection_fit_for_a_writer(tmp_path, database, database_url):
    with pytest.raises(DatabaseUnavailable, match=r"read-?only"), database.read() as connection:
        changes.note(connection)
    with database.write() as connection:
        remember(connection)
    reader = open_database(tmp_path, database_url, read_only=True)
    with closing(reader), pytest.raises(RuntimeError, match="read-only"), reader.write():
        pass


def test_a_reader_creates_nothing_and_notices_the_database_when_it_appears(tmp_path, database_url):
    with closing(open_database(tmp_path, database_url, read_only=True)) as reader:
        assert remembered(reader) == []
        with pytest.raises(DatabaseUnavailable, match="readonly"), reader.read() as connection:
            remember(connection)
        assert list(tmp_path.iterdir()) == []
        if database_url:
            assert query(tmp_path, database_url, "SELECT * FROM pg_tables WHERE schemaname = 'public'") == []
        with closing(open_database(tmp_path, database_url)) as writer, writer.write() as connection:
            remember(connection)
        assert remembered(reader) == ["Kept."]


@pytest.mark.parametrize("read_only", [False, True])
def test_a_home_that_is_bound_elsewhere_does_not_read_as_empty(tmp_path, database_url, read_only):
    (tmp_path / ".reconciler").mkdir()
    (tmp_path / ".reconciler/database").write_text("token\n")
    with pytest.raises(GeeError, match="a Postgres database that this command was not given"):
        open_database(tmp_path, database_url, read_only)
    assert [path.name for path in (tmp_path / ".reconciler").iterdir()] == ["database"]


def test_alembic_is_imported_only_to_upgrade(tmp_path):
    program = f"""
import pathlib, sys
from reconciler.runtime.state.database import open_database
for _ in range(2):
    open_database(pathlib.Path({str(tmp_path)!r})).close()
print("alembic" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_a_database_that_lost_its_journal_mode_gets_it_back(tmp_path):
    open_database(tmp_path).close()
    execute(tmp_path, None, "PRAGMA journal_mode=DELETE")
    for read_only, mode in ((True, "delete"), (False, "wal")):
        open_database(tmp_path, None, read_only).close()
        assert query(tmp_path, None, "PRAGMA journal_mode") == [(mode,)]


READS = (
    *("status", "logs", "usage", "approvals", "doctor", "daemon status", "objective list", "memory list"),
    *("comms list", "identity show fixer", "identity subconscious fixer", "run fixer --dry-run", "history"),
)


def test_no_command_that_reads_waits_for_a_writer(project, model, database_url):
    project.apply(talker())
    model.script(say("Done."))
    run(project)
    with open_host(project.home) as host, host.database.write() as connection:
        remember(connection)
        for command in READS:
            result = project.gee(*command.split())
            assert result.code == 0 or (command == "doctor" and "ok      runtime state" in result.out), (
                command
            )


def test_any_thread_reads_a_home_where_nothing_has_run(tmp_path):
    with closing(open_database(tmp_path, read_only=True)) as reader, ThreadPoolExecutor(1) as other:
        for _ in range(6):  # The pool hands out each of its connections in turn.
            assert remembered(reader) == []
        assert other.submit(remembered, reader).result() == []
