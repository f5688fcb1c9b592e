"""A restore never makes the fleet forget what it has done, or what a person has decided."""

import sqlite3
import threading
from contextlib import closing

import pytest

from reconciler import api
from reconciler.runtime.host import open_host
from reconciler.runtime.state import memories, pulls, requests
from tests.support.activations import fleet, objective, run, talker, trail, worker
from tests.support.daemons import WORKER, beating, daemon_thread, history, states, status, tick
from tests.support.github import REPO
from tests.support.github_issues import GitHubWithIssues
from tests.support.model import by_turn, call, error, say
from tests.support.postgres import shared_postgres
from tests.support.project import resource
from tests.support.workspace import git

DONE = say("Done.")
NOTIFY = fleet(notify=[{"url": {"secret": "hook"}, "events": ["result", "failure"]}])
ALERTS = resource("Trigger", "alerts", event="webhook", assign="all")


def report(project, *arguments):
    return project.gee(*arguments, "-o", "json").expect().json


def remembered(project, *arguments):
    return [memory["text"] for memory in report(project, "memory", "list", *arguments)]


def lose_database(project):
    for file in (project.home / ".reconciler").glob("runtime.db*"):
        file.unlink()


@pytest.fixture(params=["in place", "lost", "afresh", "new home"])
def restore(request, project, monkeypatch, tmp_path):
    """Restores `saved`, in each of the states that a home can be in, and resumes what that paused."""

    def restore():
        if request.param in ("lost", "afresh"):
            lose_database(project)
        if request.param == "afresh":
            project.gee("restore", "--empty").expect()
            project.gee("resume", "--all").expect()
        if request.param == "new home":
            project.home = tmp_path / "new"
            monkeypatch.setenv("GEE_HOME", str(project.home))
        paused = report(project, "restore", "saved")["paused"]
        assert paused == (request.param != "in place")
        if paused:
            assert set(states(project).values()) == {"paused"} and tick(project) == {}
            project.gee("resume", "--all").expect()

    return restore


@pytest.fixture
def asking(project, model, webhook):
    """The id of an approval to send a notification."""
    model.script(then=by_turn(call("SendNotification", message="Paid"), DONE))
    project.apply(NOTIFY, talker(level="supervised"))
    return run(project)["approval"]


def test_a_pause_stays(project, database_url):
    project.apply(beating("ann"), beating("bob"))
    project.gee("pause", "ann").expect()
    api.backup("saved")
    project.gee("pause", "--all").expect()
    assert "stays so" in project.gee("restore", "saved").expect().out
    assert states(project) == {"ann": "paused", "bob": "paused"}


def test_it_names_the_pauses_that_were_there_before(project):
    project.apply(beating("ann"), beating("bob"))
    project.gee("pause", "ann").expect()
    api.backup("saved")
    lose_database(project)
    assert "Already paused: ann." in project.gee("restore", "saved").expect().err
    project.gee("resume", "bob").expect()
    assert states(project) == {"ann": "paused", "bob": "idle"}


def sent(webhook):
    """All but the restore's own notice."""
    return [post for post in webhook.posts if "a restore cancelled activation" not in post["text"]]


def test_an_approved_call_runs_once(project, asking, webhook, restore):
    project.gee("approve", asking, "--no-resume").expect()
    api.backup("saved")
    assert tick(project) and len(webhook.posts) == 1
    restore()
    assert (tick(project), len(sent(webhook))) == ({}, 1)


def test_an_approved_call_that_has_not_run_still_does(project, asking, webhook):
    api.backup("saved")
    project.gee("approve", asking, "--no-resume").expect()
    api.restore("saved")
    assert tick(project) and len(webhook.posts) == 1


@pytest.mark.parametrize("command", ["deny", "cancel"])
def test_a_refused_call_cannot_be_approved(project, asking, webhook, restore, command):
    api.backup("saved")
    project.gee(command, asking if command == "deny" else "fixer").expect()
    restore()
    project.gee("approve", asking).expect(2)
    assert (report(project, "approvals"), tick(project), sent(webhook)) == ([], {}, [])


def test_what_it_cancels_is_listed_and_its_event_waits_for_a_person(project, model):
    model.script(call("Remember", text="A fact"))
    project.apply(talker(level="supervised"), ALERTS)
    project.gee("trigger", "alerts").expect()
    tick(project)
    api.backup("saved")
    lose_database(project)
    api.restore("saved")
    assert "a restore cancelled activation" in str(status(project)["problems"])
    assert [event["status"] for event in report(project, "objective", "list")] == ["blocked"]


@pytest.mark.parametrize("acted", [False, True])
def test_what_was_running_is_tried_again_only_if_it_had_not_acted(project, model, webhook, clock, acted):
    held = threading.Event()
    steps = [call("SendNotification", message="Paid")] if acted else []
    model.script(*steps, DONE.but(hold=held), then=DONE)
    project.apply(NOTIFY, talker())
    project.gee("comms", "send", "fixer", "Pay the invoice").expect()
    api.backup("saved")
    with daemon_thread(project):
        model.wait_for_requests(len(steps) + 1)
        api.restore("saved")
        held.set()
    assert ("a restore cancelled" in str(status(project)["problems"]), tick(project)) == (acted, {})
    clock.advance(minutes=1)
    assert tick(project) == ({} if acted else {"fixer": "message"})


def test_a_notice_is_sent_once(project, model, webhook, monkeypatch, restore):
    model.script(error(400))
    project.apply(NOTIFY, talker())
    monkeypatch.delenv("GEE_SECRET_HOOK")
    run(project, code=2)
    api.backup("saved")
    monkeypatch.setenv("GEE_SECRET_HOOK", webhook.url)
    tick(project)
    restore()
    tick(project)
    assert [post["event"] for post in webhook.posts] == ["failure"]


def test_a_heartbeat_a_schedule_and_a_requested_run_are_served_once(
    project, model, clock, restore, monkeypatch
):
    model.script(then=DONE)
    monkeypatch.setattr("reconciler.home.staging.now", lambda: "2026-03-16T12:00:00Z")
    nightly = objective(assign={"gees": ["nightly"]}, schedule="30 12 * * *")
    project.apply(beating(), talker("nightly"), talker("asked"), nightly)
    project.gee("objective", "update", "fix-it", "--status", "done").expect()
    api.add_memory("Be brief.")
    with open_host(project.home) as host, host.database.write() as connection:
        requests.request_run(
            connection, host.fleet().gee("asked").uid, requests.RunRequest("ann", "", clock.now())
        )
    api.backup("saved")
    clock.advance(minutes=40)
    assert tick(project).keys() == {"fixer", "nightly", "asked"}
    restore()
    assert tick(project) == {}
    clock.advance(hours=1)
    assert tick(project) == {"fixer": "heartbeat"}


def test_finished_work_stays_finished_and_later_work_stays_due(project, model, database_url):
    model.script(call("UpdateObjective", objective="fix-it", status="done"), then=DONE)
    documents = talker(autonomous=WORKER), talker("reader"), talker("responder")
    alerts = resource("Trigger", "alerts", event="webhook", assign={"gees": ["responder"]})
    project.apply(*documents, objective(assign={"gees": ["fixer"]}), alerts)
    project.gee("pause", "reader").expect()
    project.gee("comms", "send", "reader", "Pay the invoice").expect()
    api.backup("saved")
    assert list(tick(project)) == ["fixer"]
    project.gee("resume", "reader").expect()
    assert list(tick(project)) == ["reader"]
    project.gee("trigger", "alerts", "--key", "incident").expect()
    api.restore("saved")
    assert tick(project) == {"responder": "event"}
    run(project, name="reader")
    assert "Pay the invoice" not in model.requests[-1].opening


def test_an_issue_is_answered_once(project, model, upstream, monkeypatch, restore):
    model.script(then=by_turn(call("Comment", body="Thanks."), DONE))
    with GitHubWithIssues() as github:
        for name, value in github.env.items():
            monkeypatch.setenv(name, value)
        github.permissions["maintainer"], url = "admin", f"{github.url}/{REPO}.git"
        git(upstream.path, "config", "--global", f"url.{upstream.path}.insteadOf", url)
        triage = resource("Trigger", "triage", event="issue.opened", repos=[url], assign="all")
        project.apply(worker(repos=[url], forge=["comment"]), triage)
        project.gee("memory", "add", "Be brief.").expect()
        api.backup("saved")
        github.add_issue("maintainer")
        assert tick(project) == {"fixer": "event"}
        restore()
        tick(project)
        assert len(github.comments[1]) == 1
        assert [event["status"] for event in report(project, "objective", "list")] == ["done"]


def test_what_happened_on_both_sides_of_a_loss_is_joined(project, model, clock, database_url):
    def open_pull(branch):
        with open_host(project.home) as host, host.database.write() as connection:
            pull = pulls.add(connection, pulls.Pull("gone", "gone", "repo", branch, None, "A change"))
            pulls.add_feedback(connection, pull, f"on {branch}", {})

    model.script(then=DONE)
    project.apply(talker(), ALERTS)
    project.gee("trigger", "alerts", "--key", "before").expect()
    tick(project)
    open_pull("before")
    api.backup("saved")
    clock.advance(minutes=1)
    api.restore(empty=True)
    project.gee("trigger", "alerts", "--key", "after").expect()
    open_pull("after")
    run(project, "--message", "Hello")
    assert api.restore("saved").paused
    assert sorted(event["status"] for event in report(project, "objective", "list")) == ["done", "open"]
    assert (len(history(project)), len(trail(project, "start"))) == (2, 2)
    with open_host(project.home) as host, host.database.read() as connection:
        keys = {
            pull.branch: pulls.feedback_keys(connection, pull) for pull in pulls.of_gee(connection, "gone")
        }
    assert keys == {"before": {"on before"}, "after": {"on after"}}


def test_a_backup_that_is_newer_than_the_home_keeps_its_finished_work(project, model, clock, tmp_path):
    other = tmp_path / "other"
    project.apply(talker(), objective())
    project.gee("objective", "update", "fix-it", "--status", "in_progress").expect()
    api.restore(api.backup("saved").file, home=other)
    clock.advance(minutes=1)
    project.gee("objective", "update", "fix-it", "--status", "done", "--home", other).expect()
    assert api.restore(api.backup("newer", home=other).file).paused
    assert [found["status"] for found in report(project, "objective", "list")] == ["done"]


def test_a_move_to_postgres_brings_what_happened_after_the_backup(project, asking, webhook, monkeypatch):
    api.backup("saved")
    project.gee("approve", asking).expect()
    monkeypatch.setenv("GEE_DATABASE_URL", shared_postgres().database())
    assert not api.restore("saved").paused
    assert ([activation.status for activation in history(project)], tick(project)) == (["done"], {})


def test_records_that_retention_deleted_come_back(project, model, clock, database_url):
    model.script(then=DONE)
    project.apply(fleet(retention={"days": 2}), talker())
    old = run(project)["id"]
    clock.advance(hours=30)
    run(project)
    api.backup("saved")
    before = trail(project)
    clock.advance(hours=30)
    tick(project)
    project.gee("show", old).expect(2)
    assert not api.restore("saved").paused
    assert trail(project) == before
    project.gee("show", old).expect()


def test_memories_go_back_except_for_what_a_person_decided(project, database_url):
    project.apply(talker())
    ids = {text: api.add_memory(text).id for text in ("Good", "Poisoned", "Said twice")}
    with open_host(project.home) as host, host.database.write() as connection:
        held = memories.MemoryRow(host.fleet().gee("fixer").uid, host.clock.now(), "note", "Held", held=True)
        ids["Held"] = memories.add(connection, held)
    api.backup("saved")
    project.gee("memory", "keep", ids["Held"]).expect()
    project.gee("memory", "forget", ids["Poisoned"]).expect()
    project.gee("memory", "forget", api.add_memory("Said twice").id).expect()
    api.add_memory("Later")
    api.restore("saved")
    assert (remembered(project), remembered(project, "--held")) == (["Good", "Held"], ["Said twice"])


def test_no_id_of_a_memory_is_given_again(project, model, restore):
    project.apply(talker())
    api.add_memory("First")
    api.backup("saved")
    later = api.add_memory("Later").id
    restore()
    assert api.add_memory("Latest").id > later and remembered(project) == ["First", "Latest"]


def test_damage_that_no_query_has_met_counts_as_a_loss(project, model):
    project.apply(talker())
    api.add_memory("Kept")
    api.backup("saved")
    file = project.home / ".reconciler/runtime.db"
    with closing(sqlite3.connect(file)) as connection:
        (page,) = connection.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'ix_pulls_state'"
        ).fetchone()
        (size,) = connection.execute("PRAGMA page_size").fetchone()
    with open(file, "r+b") as stream:
        stream.seek((page - 1) * size)
        stream.write(b"\xff" * size)
    assert api.restore("saved").paused
    assert (remembered(project), tick(project)) == (["Kept"], {})


def test_a_memory_that_no_person_kept_is_still_held(project):
    project.apply(talker())
    with open_host(project.home) as host, host.database.write() as connection:
        held = memories.MemoryRow(host.fleet().gee("fixer").uid, host.clock.now(), "note", "Held", held=True)
        memories.add(connection, held)
    api.backup("saved")
    api.restore("saved")
    assert (remembered(project), remembered(project, "--held")) == ([], ["Held"])


def test_a_pause_from_after_a_loss_stays(project):
    project.apply(beating("ann"), beating("bob"))
    api.add_memory("Be brief.")
    api.backup("saved")
    api.restore(empty=True)
    project.gee("resume", "--all").expect()
    project.gee("pause", "ann").expect()
    assert "Already paused: ann." in project.gee("restore", "saved").expect().err
