"""A daemon on Postgres: an outage, its metrics, and hosts that are set up differently."""

import re
import socket
import threading
from contextlib import closing
from datetime import timedelta

import httpx2
import pytest
from dbos import DBOS, DBOSClient
from prometheus_client.parser import text_string_to_metric_families

from reconciler.daemon import cluster
from reconciler.daemon.cluster import ClusterExecutor
from reconciler.daemon.executors import Worker
from reconciler.diagnostics import DatabaseUnavailable
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.starting import Job
from reconciler.runtime.state import hosts
from reconciler.runtime.state.hosts import Presence
from tests.support.activations import admitted, fleet, objective, talker
from tests.support.daemons import WORKER, DaemonProcess, history
from tests.support.gitea import eventually
from tests.support.model import by_turn, call, say
from tests.support.project import Project

DONE = say("Done.")


def runs(project):
    return [(one.host, one.status) for one in history(project)]


def scrape(daemon):
    port = re.findall(r"metrics on port (\d+)", daemon.log)[0]
    families = text_string_to_metric_families(httpx2.get(f"http://127.0.0.1:{port}/metrics", timeout=60).text)
    samples = (sample for family in families for sample in family.samples)
    return {" ".join([one.name, *one.labels.values()]): one.value for one in samples}


def test_nothing_is_spent_while_the_database_is_away_and_work_goes_on_after(project, model, postgres):
    away = threading.Event()
    model.script(call("UpdateObjective", objective="fix-it", note="Begun.").but(hold=away), then=DONE)
    project.apply(talker(), objective())
    arguments = "daemon", "start", "--foreground", "--metrics", "0"
    with DaemonProcess(project, arguments=arguments, GEE_LEASE_SECONDS="6") as daemon:
        model.wait_for_requests(1)
        before, calls = scrape(daemon), len(model.side_requests)
        postgres.stop()
        try:
            away.set()
            eventually(
                lambda: re.search(r"fixer \w+: cannot use the runtime state", daemon.log), "it to give up"
            )
            daemon.says("scheduling: cannot use the runtime state")
            assert "cannot use the runtime state" in project.gee("status").expect(2).err
            assert (scrape(daemon)["gee_state_up"], len(model.requests), len(model.side_requests)) == (
                0,
                1,
                calls,
            )
        finally:
            postgres.start()
        eventually(lambda: scrape(daemon)["gee_activations_total done"] == 1, "work to go on")
        after = scrape(daemon)
        daemon.stop()
    assert [one.status for one in history(project)] == ["interrupted", "done"]
    watched = "gee_state_up", "gee_gees running", "gee_running_activations alpha", "gee_hosts running"
    assert [[samples[name] for name in watched] for samples in (before, after)] == [
        [1, 1, 1, 1],
        [1, 0, 0, 1],
    ]
    spent = project.gee("usage", "-o", "json").json["total_usd"]
    assert after["gee_spent_today_usd"] == after["gee_pool_spent_usd Fleet"] == spent > 0


@pytest.mark.slow
def test_the_metrics_have_monthly_pools_and_the_state_of_sync(project, model):
    model.script(DONE)
    project.declare(fleet(shared_max_cost_usd_per_month=40), talker(level="none"))
    project.commit()
    project.gee("sync", ".", "--once").expect()
    ran = project.gee("run", "fixer", "-o", "json").json
    spent = ran["cost_usd"]
    project.gee("rate", ran["id"], "bad").expect()
    with DaemonProcess(project, arguments=("daemon", "start", "--foreground", "--metrics", "0")) as daemon:
        daemon.says("metrics on port")
        before = scrape(daemon)
        project.apply(fleet(), talker(level="none"))
        after = scrape(daemon)
    assert (before["gee_pool_month_spent_usd Fleet"], before["gee_pool_month_cap_usd Fleet"]) == (spent, 40)
    assert (before["gee_in_sync"], after["gee_in_sync"], after["gee_sync_state overtaken"]) == (1, 0, 1)
    assert (before["gee_outcomes fixer rejected"], before["gee_outcomes_cost_usd fixer"]) == (1, spent)


@pytest.mark.usefixtures("postgres")
def test_a_gee_runs_where_its_secret_is_and_claims_and_approvals_cross_hosts(project, model, webhook):
    stall = threading.Event()
    model.script(then=DONE.but(hold=stall))
    project.apply(fleet(), talker(credentials={"TOKEN": {"secret": "token"}}, replicas=3))
    with (
        DaemonProcess(project, "alpha", GEE_SECRET_TOKEN="canary") as alpha,
        DaemonProcess(project, "beta") as beta,
    ):
        alpha.says("revision 1")
        beta.says("revision 1")
        project.gee("objective", "create", "Fix it", "--assign", "fixer").expect()
        model.wait_for_requests(3)
        assert re.search(
            r"alpha +running .* fixer-1, fixer-2, fixer-3\nbeta +running", project.gee("status").out
        )
        project.gee("cancel", "fixer").expect()
        eventually(lambda: runs(project) == [("alpha", "cancelled")] * 3, "the three to end")

        # One of four takes the claim and asks. Its host is then lost, and the other makes the call.
        model.script(then=by_turn(call("SendNotification", message="Hello"), DONE))
        hook = fleet(notify=[{"url": {"secret": "hook"}, "events": ["result"]}])
        askers = talker("asker", level="supervised", autonomous=WORKER, replicas=4)
        project.gee("pause", "fixer").expect()
        project.apply(hook, talker(replicas=3), askers, objective(claim="one", assign={"gees": ["asker"]}))
        (approval,) = eventually(lambda: project.gee("approvals", "-o", "json").json, "a question")
        first, second = (alpha, beta) if runs(project)[3][0] == "alpha" else (beta, alpha)
        first.stop()
        project.gee("approve", approval["id"], "--no-resume").expect()
        eventually(lambda: runs(project)[3:] == [(second.name, "done")], "the other host to go on")
    assert [post["text"] for post in webhook.posts] == [f"{approval['gee']} says:\nHello"]


def test_a_shared_home_and_its_database_are_used_with_no_other(project, postgres, monkeypatch, tmp_path):
    project.apply(talker())
    project.gee("pause", "fixer").expect()
    other = Project(project.root, tmp_path / "other")
    other.gee("apply", "--home", other.home).expect()
    assert "belongs to another home" in other.gee("status", "--home", other.home).expect(2).err
    project.gee("status").expect()

    project.declare(talker("mender", metadata={"renamed_from": "fixer"}))
    for url in (postgres.database(), ""):
        monkeypatch.setenv("GEE_DATABASE_URL", url)
        for command in ("status", "apply"):
            assert "set GEE_DATABASE_URL as on its daemons" in project.gee(command).expect(2).err
    assert (project.home / "modes/fixer").is_dir()


def test_a_process_on_sqlite_can_do_nothing_once_the_home_has_moved(project, postgres):
    project.apply(talker())
    with (
        open_host(project.home, {}) as earlier,
        open_host(project.home),
        pytest.raises(DatabaseUnavailable, match="is in a Postgres database"),
    ):
        admitted(earlier)


def test_a_metrics_address_that_cannot_be_used_is_an_error(project, model):
    project.apply(talker())
    assert "--metrics cannot read" in project.gee("daemon", "start", "--metrics", "localhost").expect(2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = project.gee("daemon", "start", "--foreground", "--metrics", taken.getsockname()[1])
    assert "cannot serve metrics at 127.0.0.1" in result.expect(2).err


@pytest.mark.usefixtures("postgres")
def test_a_job_that_is_not_taken_is_given_up_and_old_jobs_and_queues_are_dropped(project, monkeypatch):
    monkeypatch.setattr(cluster, "_TAKE_SECONDS", 60)
    project.apply(talker())
    with open_host(project.home) as host, closing(ClusterExecutor(host, Worker(host))) as executor:
        now = host.clock.now()

        def other_host(lease_seconds):
            with host.database.write() as connection:
                hosts.announce(connection, Presence("other", 1, "0", "running", now, now), lease_seconds)
            return set(executor.queued())

        admitted(host)  # So that this host is the busier.
        assert other_host(60) == set()
        executor.submit(Job("uid", "fixer", now))
        executor.tidy()
        assert (other_host(60), other_host(-1), other_host(60)) == ({"uid"}, set(), {"uid"})
        with monkeypatch.context() as patch:
            patch.setattr(cluster, "_TAKE_SECONDS", -1)
            assert other_host(60) == set()
        monkeypatch.setattr(cluster, "_KEPT", timedelta(seconds=-1))
        for name in ("other", "gone"):
            DBOS.register_queue(f"host-{name}")
        DBOS.delete_queue(f"host-{host.holder.name}")
        executor.tidy()
        assert other_host(60) == set()
        assert {queue.name for queue in DBOS.list_queues()} == {"host-other", f"host-{host.holder.name}"}


@pytest.mark.usefixtures("postgres")
def test_a_host_that_joins_while_another_tidies_keeps_its_queue(project, monkeypatch):
    project.apply(talker())
    with open_host(project.home) as host, closing(ClusterExecutor(host, Worker(host))) as executor:
        now, list_queues = host.clock.now(), DBOSClient.list_queues

        def join():
            with host.database.write() as connection:
                hosts.announce(connection, Presence("new", 1, "0", "running", now, now), 60)
            DBOS.register_queue("host-new")

        joining = threading.Thread(target=join)

        def overtaken(client):
            joining.start()
            joining.join(0.3)
            return list_queues(client)

        monkeypatch.setattr(DBOSClient, "list_queues", overtaken)
        executor.tidy()
        joining.join()
        assert "host-new" in {queue.name for queue in DBOS.list_queues()}
