"""Postgres restarts, runs short of connections or has an odd encoding, and hosts die or keep bad time."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import Engine, event

from reconciler.daemon import cluster
from reconciler.daemon.cluster import ClusterExecutor
from reconciler.daemon.dispatch import Dispatcher
from reconciler.daemon.executors import Worker
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.starting import Job
from reconciler.runtime.state import changes, hosts
from reconciler.runtime.state.database import open_database
from reconciler.runtime.state.hosts import Presence
from tests.support.activations import admitted, run, talker
from tests.support.daemons import beating, history
from tests.support.gitea import eventually
from tests.support.model import call, say
from tests.support.stored_homes import query

DONE = say("Done.")
pytestmark = pytest.mark.usefixtures("postgres")


def test_an_activation_waits_for_a_restart_and_goes_on(project, model, postgres):
    away = threading.Event()
    model.script(call("Remember", text="Once.").but(hold=away), then=DONE)
    project.apply(talker())
    with ThreadPoolExecutor() as threads:
        ended = threads.submit(run, project)
        model.wait_for_requests(1)
        postgres.stop()
        try:
            away.set()
            time.sleep(1)
        finally:
            postgres.start()
        assert ended.result(60)["status"] == "done"
    assert project.gee("memory", "list").out.count("Once.") == 1 and len(model.requests) == 2


@pytest.mark.parametrize(
    "statement", ["INSERT INTO charges", "UPDATE charges", "INSERT INTO events", "INSERT INTO memories"]
)
def test_a_transaction_that_is_cut_off_is_made_again(project, model, postgres, statement):
    def cut(connection, cursor, text, *_):
        if text.startswith(statement) and model.requests and not cuts:
            cuts.append(text)
            postgres.execute(f"SELECT pg_terminate_backend({cursor.connection.info.backend_pid}, 10000)")

    model.script(call("Remember", text="Once."), then=DONE)
    project.apply(talker())
    cuts = []
    event.listen(Engine, "before_cursor_execute", cut)
    try:
        assert run(project)["status"] == "done"
    finally:
        event.remove(Engine, "before_cursor_execute", cut)
    assert cuts and project.gee("memory", "list").out.count("Once.") == 1 and len(model.requests) == 2


def test_many_threads_share_a_few_connections(tmp_path):
    url, together = os.environ["GEE_DATABASE_URL"], threading.Barrier(150)
    mine = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"

    def work(_):
        together.wait()
        with database.write() as connection:
            changes.note(connection)
        with database.read() as connection:
            return connection.exec_driver_sql(mine).scalar()

    with closing(open_database(tmp_path, url)) as database, ThreadPoolExecutor(150) as threads:
        assert max(threads.map(work, range(150))) <= 8
    assert query(tmp_path, url, "SELECT number FROM changes") == [(150,)]


def test_sql_ascii_works_and_an_encoding_that_cannot_is_named(project, model, postgres, monkeypatch):
    model.script(call("Remember", text="é 😀"), then=DONE)
    project.apply(talker())
    for encoding in ("LATIN1", "SQL_ASCII"):
        postgres.execute(f"CREATE DATABASE {encoding} ENCODING '{encoding}' TEMPLATE template0")
    monkeypatch.setenv("GEE_DATABASE_URL", postgres.url("latin1"))
    assert "has the encoding LATIN1" in project.gee("run", "fixer").expect(2).err
    monkeypatch.setenv("GEE_DATABASE_URL", postgres.url("sql_ascii"))
    assert run(project)["status"] == "done" and "é 😀" in project.gee("memory", "list").out


def announce(host, *names):
    """Hosts that take no job, with leases that outlast the test."""
    now = host.clock.now()
    with host.database.write() as connection:
        for name in names:
            hosts.announce(connection, Presence(name, 1, "0", "running", now, now), 3600)


def test_gees_do_not_wait_for_the_lease_of_a_dead_host(project, model):
    model.script(then=DONE)
    project.apply(*(beating(f"gee-{number}") for number in range(3)))
    with open_host(project.home) as host, closing(worker := Worker(host)):
        host.holder = host.holder._replace(lease_seconds=3600)
        with closing(ClusterExecutor(host, worker)) as executor:
            announce(host, "dead", "dead-too")
            dispatcher = Dispatcher(host, executor)
            eventually(lambda: dispatcher.poll() or len(history(project)) == 3, "all three to start", 20)


@pytest.mark.parametrize("skew", [-3600, 3600])
def test_the_age_of_a_job_follows_the_clock_of_the_database(project, monkeypatch, skew):
    project.apply(talker())
    with open_host(project.home) as host, closing(ClusterExecutor(host, Worker(host))) as executor:
        admitted(host)  # So that this host is the busier.
        announce(host, "other")
        executor.queued()
        executor.submit(Job("uid", "fixer", host.clock.now()))
        monkeypatch.setattr(time, "time", lambda real=time.time: real() + skew)
        for patience, expected in ((60, {"uid"}), (-1, set())):
            monkeypatch.setattr(cluster, "_TAKE_SECONDS", patience, raising=False)
            assert set(executor.queued()) == expected


def test_only_a_job_that_another_host_could_run_is_handed_back(project, model, monkeypatch):
    monkeypatch.setattr(cluster, "_TAKE_SECONDS", 60, raising=False)
    project.apply(talker("idle"), beating("needy", credentials={"TOKEN": {"secret": "absent"}}))
    with open_host(project.home) as host, closing(ClusterExecutor(host, Worker(host))) as executor:
        announce(host, "sender")
        uids = {name: gee.uid for name, gee in host.fleet().gees.items()} | {"gone": "uid"}
        for name, uid in uids.items():
            executor._take(Job(uid, name, host.clock.now()), "sender")
        assert set(executor.queued()) == {uids["needy"]}
