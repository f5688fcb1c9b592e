"""Upgrading the database, on SQLite and on Postgres."""

import os
import signal
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from itertools import count

import pytest

from reconciler.daemon.process import DaemonProcess as DaemonLock
from reconciler.diagnostics import GeeError
from reconciler.runtime.state import events, schedule_state
from reconciler.runtime.state.database import open_database
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.schema import VERSION
from tests.support.daemons import DaemonProcess, beating
from tests.support.gitea import eventually
from tests.support.stored_homes import execute, format_1_database, query, thaw_lived_in

pytestmark = pytest.mark.slow

COPY = ".reconciler/runtime.format-1.db"
# For each number that it reads, a child opens the database and is killed at that line of the upgrade, if any.
UPGRADER = """
import linecache, os, re, signal, sys
from pathlib import Path
import psycopg, sqlalchemy.dialects.postgresql, sqlalchemy.dialects.sqlite
from reconciler.runtime.state.database import all_tables, open_database
from reconciler.runtime.state.migrations import format_2, format_3, format_4, upgrade

def trace(frame, event, _):
    global lines
    code = frame.f_code
    if "/state/migrations/" in code.co_filename or code.co_name in ("_upgrade", "_alone", "_in_wal_mode"):
        # In a format's steps, only a line that reaches the database can leave it otherwise than the last did.
        source = linecache.getline(code.co_filename, frame.f_lineno)
        acts = "/format_" not in code.co_filename or re.search(r"\\b(op|batch)\\.|execute\\(", source)
        if event == "line" and acts and (lines := lines - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

all_tables()
print("ready", flush=True)
for lines in map(int, sys.stdin):
    if os.fork() == 0:
        sys.settrace(trace)
        open_database(Path(sys.argv[1]), sys.argv[2] or None).close()
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.fixture
def old(tmp_path, database_url):
    format_1_database(tmp_path, database_url)
    return tmp_path, database_url


def upgrader(home, url):
    command = [sys.executable, "-c", UPGRADER, home, url or ""]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)


def version(home, url):
    ((stored,),) = query(home, url, "SELECT version FROM schema_version")
    return stored


def contents(home, url):
    """What an upgrade changes, and some of what it must not."""
    listing = "tablename FROM pg_tables WHERE schemaname = 'public'" if url else "sql FROM sqlite_master"
    wanted = (
        listing,
        "* FROM schema_version",
        "* FROM standings",
        "id, gee_uid, at, category, text FROM memories",
    )
    return [sorted(map(str, query(home, url, f"SELECT {each}"))) for each in wanted]


def dump(file):
    with closing(sqlite3.connect(file)) as connection:
        return list(connection.iterdump())


def caps(home, url):
    with closing(open_database(home, url)) as database, database.read() as connection:
        return {(one.cap_label, one.cap_micros) for one in schedule_state.everyone(connection).values()}


STORED_CAPS = {(None, None), ("max_cost_usd_per_day", 2000), ("Team/red", 1000)}


def test_the_cap_that_stopped_a_gee_is_read_from_its_reason_once(old):
    rows = [
        ("stopped", "the daily pool of Fleet is $1,234,567.50, of which $0 is left"),
        ("stopped", "max_cost_usd_per_day is $20, of which $1,000 is left"),
        ("stopped", "max_cost_usd_per_activation is $5, of which $0 is left"),
        ("failed", "max_cost_usd_per_day is $7, said the model"),
    ]
    for uid, (status, reason) in enumerate(rows):
        values = f"'{uid}', '', '', NULL, NULL, NULL, '{status}', '{reason}', 0, ''"
        execute(*old, f"INSERT INTO standings VALUES ({values})")
    assert caps(*old) == STORED_CAPS | {("Fleet", 1_234_567_500_000), ("max_cost_usd_per_day", 20_000_000)}


def test_the_denials_of_old_activations_are_counted(old):
    ((activation,),) = query(*old, "SELECT min(id) FROM activations")
    execute(*old, "DELETE FROM events")
    for kind, summary, detail in [
        ("call", "Bash ls: denied", '{"verdict": "denied"}'),
        ("call", "Bash echo: denied: allowed", '{"verdict": "allowed"}'),
        ("call", "Bash rm: refused", '{"verdict": "refused"}'),
        ("host", "example.com: refused", '{"allowed": false}'),
    ]:
        columns = "at, gee_uid, gee_name, activation_id, revision, kind, summary, detail"
        values = f"0, 'uid', 'ann', '{activation}', 1, '{kind}', '{summary}', '{detail}'"
        execute(*old, f"INSERT INTO events ({columns}) VALUES ({values})")
    open_database(*old).close()
    assert query(*old, "SELECT id, denied FROM activations WHERE denied > 0") == [(activation, 2)]


def test_no_event_id_is_used_again(old):
    ((last,),) = query(*old, "SELECT max(id) FROM events")
    execute(*old, "DELETE FROM events")
    with closing(open_database(*old)) as database, database.write() as connection:
        row = {"at": datetime.now(UTC), "kind": "start", "summary": "", "detail": {}}
        connection.execute(events.events.insert().values(**row, **Source("uid", "ann", "", 1)._asdict()))
    assert query(*old, "SELECT id FROM events") == [(last + 1,)]


def test_a_private_copy_is_kept_with_what_was_only_in_the_log(tmp_path):
    format_1_database(tmp_path, None)
    file = tmp_path / ".reconciler/runtime.db"
    (tmp_path / COPY).with_suffix(".partial").write_text("left by a kill")
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript("UPDATE memories SET text = 'Only in the log'")
        assert b"Only in the log" not in file.read_bytes()
        before = dump(file)
        open_database(tmp_path).close()
    assert [path.name for path in file.parent.glob("*format*")] == ["runtime.format-1.db"]
    assert stat.S_IMODE((tmp_path / COPY).stat().st_mode) == 0o600
    assert dump(tmp_path / COPY) == before != dump(file)


def test_nothing_is_upgraded_if_no_copy_can_be_kept(tmp_path):
    format_1_database(tmp_path, None)
    (tmp_path / COPY).mkdir()
    with pytest.raises(GeeError, match="cannot keep a copy"):
        open_database(tmp_path)
    assert version(tmp_path, None) == 1


def test_a_kill_at_any_line_leaves_the_old_format_or_the_new(old):
    home, url = old
    before = contents(*old)
    whole = url or dump(home / ".reconciler/runtime.db")
    with upgrader(*old) as process:
        assert process.stdout.readline() == "ready\n"
        for line in count(1):
            print(line, file=process.stdin)
            assert int(process.stdout.readline()) == -signal.SIGKILL
            assert not (home / COPY).exists() or dump(home / COPY) == whole
            if version(*old) == VERSION:
                break
            assert contents(*old) == before
    assert line > 40 and (url or (home / COPY).exists())
    assert caps(*old) == STORED_CAPS and contents(*old)[-1] == before[-1]


def test_processes_that_upgrade_at_once_all_succeed(old):
    home, url = old
    with ExitStack() as stack:
        processes = [stack.enter_context(upgrader(*old)) for _ in range(3)]
        assert [process.stdout.readline() for process in processes] == ["ready\n"] * 3
        for process in processes:
            print(-1, file=process.stdin)
        assert [process.stdout.readline() for process in processes] == ["0\n"] * 3
    assert version(*old) == VERSION and caps(*old) == STORED_CAPS
    assert url or 'INSERT INTO "schema_version" VALUES(1);' in dump(home / COPY)


def refusal(project, url):
    said = {project.gee(*command).expect(2).err for command in (["status"], ["pause", "asker"])}
    assert version(project.home, url) == 1 and not (project.home / COPY).exists()
    (message,) = said
    return message


def test_it_waits_for_an_older_daemon_on_any_host(project, database_url):
    thaw_lived_in(project, database_url)
    row = f"'build-2', 4021, '0.1.0', 'running', 0, 0, {time.time() + 3600}"
    execute(project.home, database_url, f"INSERT INTO hosts VALUES ({row})")
    said = refusal(project, database_url)
    assert "older daemon is running on build-2" in said and "`gee daemon stop`" in said
    project.gee("daemon", "stop").expect(0)
    project.gee("diff", "--verbose").expect(0)

    execute(project.home, database_url, "UPDATE hosts SET lease_until = 1")
    with DaemonLock(project.home, "build-3").claimed():  # it is starting, or frozen
        assert "older daemon is running on build-3" in refusal(project, database_url)
    project.gee("status").expect(0)
    assert version(project.home, database_url) == VERSION


def test_it_waits_for_an_older_activation_unless_its_process_is_gone(project, database_url, monkeypatch):
    monkeypatch.setenv("GEE_HOST_NAME", "build-1")
    thaw_lived_in(project, database_url)
    running = f"status = 'running', pid = {os.getpid()}, lease_until = {time.time() + 3600}"
    execute(project.home, database_url, f"UPDATE activations SET {running} WHERE gee_name = 'talker'")
    said = refusal(project, database_url)
    assert f"running talker on build-1, as process {os.getpid()}" in said and "let it finish" in said

    with subprocess.Popen(["true"]) as gone:
        pass
    execute(project.home, database_url, f"UPDATE activations SET pid = {gone.pid}")
    project.gee("status").expect(0)


def test_a_daemon_stops_writing_once_a_newer_gee_has_upgraded_the_database(project, database_url, model):
    project.apply(beating(level="none"))
    with DaemonProcess(project, GEE_LEASE_SECONDS="3") as daemon:
        eventually(lambda: project.gee("daemon", "status", "-o", "json").json["hosts"], "it to announce")
        execute(project.home, database_url, f"UPDATE schema_version SET version = {VERSION + 1}")
        daemon.says("from a newer gee")
        execute(project.home, database_url, "DELETE FROM hosts")
        project.apply(beating(autonomous={"heartbeat_interval_seconds": 1}))
        for command in (["status"], ["run", "fixer"], ["logs"]):
            said = project.gee(*command).expect(2).err
            assert f"has format {VERSION + 1}, from a newer gee" in said and "upgrade gee" in said
        daemon.stop()
    assert not model.requests
    for table in ("hosts", "activations"):
        assert query(project.home, database_url, f"SELECT * FROM {table}") == []
