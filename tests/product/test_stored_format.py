"""What each release stored still opens. Never make a format-N/ again: add the next beside it."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import inspect

from reconciler import __version__
from reconciler.forge.records import Item
from reconciler.runtime.host import open_host
from reconciler.runtime.state import pulls
from reconciler.runtime.state.schema import metadata
from tests.support.activations import output_folder, talker
from tests.support.daemons import states, tick
from tests.support.forge_sites import GitHubSite
from tests.support.github_issues import GitHubWithIssues
from tests.support.homes import actions
from tests.support.model import call, say
from tests.support.project import gee
from tests.support.stored_homes import FORMAT_1, FORMAT_2, FORMAT_3, FORMAT_3_REPO, thaw, thaw_lived_in
from tests.support.triggers import poll
from tests.support.workspace import git

GEE_AT_THAT_TIME = """
import datetime, sys
from reconciler.cli.main import run
from reconciler.runtime.clock import Clock
Clock.now = lambda _: datetime.datetime(2026, 3, 16, 12, tzinfo=datetime.UTC)
sys.exit(run(sys.argv[1:]))
"""


@pytest.fixture
def running(project, clock):
    """`fixer` has opened a pull request, been reviewed, chatted and been paused. `asker` awaits approval."""
    thaw(project, "running.json")
    with closing(sqlite3.connect(project.home / ".reconciler" / "runtime.db")) as database:
        database.executescript((FORMAT_1 / "runtime.sql").read_text())
    return lambda *arguments: project.gee(*arguments, "-o", "json").expect().json


def test_an_applied_home(project):
    """It has every kind, repaired drift, an archive, and a rename cut short while the folder was moving."""
    thaw(project, "applied.json")
    assert "Finished revision 3" in project.apply(flags=["--prune", "--on-drift", "fail"]).err
    project.gee("diff").expect(0)
    assert (project.home / "modes/anna/identity.md").read_text() == "What ann has learned\n"
    explained = project.gee("explain", "anna", "-o", "json").expect(0).json
    assert (explained["endeavors"], explained["objectives"]) == (["launch"], ["ship"])
    assert explained["guardrails"]["permissions"]["tools"] == {"mode": "exclude", "items": ["Bash"]}
    assert "mission.md  (drift)" in project.gee("history", "2").expect(0).out

    undone = actions(project.gee("rollback", "1", "-o", "json").expect(0).json)
    assert (undone["Gee/ann"], undone["Gee/bob"]) == ("rename", "restore")
    assert (project.home / "modes/bob/identity.md").read_text() == "What bob has learned\n"
    assert project.read_json("modes/ann/mode.json")["gee_id"] == "ann.acme@gee.pub"
    project.apply(gee("cy"), flags=["--on-drift", "fail"])


def test_the_records_of_a_running_home(project, running):
    project.gee("diff", "--verbose").expect(0)
    assert {one["name"]: one["state"] for one in running("status")} == {"asker": "waiting", "fixer": "paused"}
    usage = running("usage")
    assert {pool["name"]: pool["today_usd"] for pool in usage["pools"]} == dict.fromkeys(
        ("Fleet", "Team/red"), 0.036484
    )
    declared, created = running("objective", "list")
    assert (declared["status"], declared["notes"][-1]["text"]) == ("in_progress", "In review.")
    assert created["title"] == "Write the notes"
    assert [memory["text"] for memory in running("memory", "list")] == ["The answer is 42."]
    assert [message["text"] for message in running("comms", "list", "fixer")] == ["Mind the tests."]
    assert "Close the books" in running("ledger", "fixer", "--session", "books")["text"]
    assert "OpenPullRequest" in project.gee("logs", "fixer").expect().out
    with open_host(project.home) as host, host.database.read() as connection:
        uid = host.fleet().gee("fixer").uid
        (pull,) = pulls.of_gee(connection, uid)
        assert (pull.branch, pull.state, pulls.awaiting(connection)) == ("gee/fixer/fix-it", "open", {uid})


def test_its_conversations_go_on(project, running, model):
    model.script(then=say("Done."))
    (approval,) = running("approvals")
    assert running("approve", approval["id"])["status"] == "done"
    assert [memory["text"] for memory in running("memory", "list", "asker")] == ["Approved at last."]
    assert "Good morning." in project.gee("chat", "fixer", "--session", "books", "--history").expect().out


def test_its_tables_are_those_that_we_write(project, running):
    """tests/runtime/state/test_schema.py compares them in full."""
    with open_host(project.home) as host, host.database.read() as connection:
        for name, table in metadata.tables.items():
            stored = {column["name"]: column["nullable"] for column in inspect(connection).get_columns(name)}
            assert stored == {column.name: column.nullable for column in table.columns}, name


@pytest.fixture
def lived_in(project, clock, database_url):
    """`asker` awaits approval, as does an agent of `boss`. `talker` has chatted, and `retired` is archived.

    `spender` stopped at its daily cap, and `pooled` at its team's.
    """
    thaw_lived_in(project, database_url)
    return lambda *arguments: project.gee(*arguments, "-o", "json").expect().json


def test_a_home_that_was_lived_in_carries_on(project, lived_in, model):
    model.script(then=say("Done."))
    project.gee("diff", "--verbose").expect(0)
    waiting = {one["gee"]: one["id"] for one in lived_in("approvals")}
    assert waiting.keys() == {"asker", "boss"}

    assert lived_in("approve", waiting["asker"])["status"] == "done"
    assert "Approved at last." in json.dumps(model.requests[-1]["messages"][1])
    assert [memory["text"] for memory in lived_in("memory", "list", "asker")] == ["Approved at last."]

    lived_in("chat", "talker", "--session", "books", "-m", "And now?")
    assert "Good morning to you." in json.dumps(model.requests[-1]["messages"])
    history = [turn["text"] for turn in lived_in("chat", "talker", "--session", "books", "--history")]
    assert history == ["Good morning.", "Good morning to you.", "And now?", "Done."]
    assert "The answer is 42." in [memory["text"] for memory in lived_in("memory", "list", "talker")]

    project.declare(talker("retired"), path="manifests/back.yaml")
    assert actions(lived_in("apply")) == {"Gee/retired": "restore"}
    assert (project.home / "modes/retired/identity.md").read_text() == "What retired has learned\n"
    assert "The cellar floods." in [memory["text"] for memory in lived_in("memory", "list", "retired")]
    assert lived_in("run", "retired")["status"] == "done"


def test_an_agent_that_was_waiting_inside_a_task_goes_on(project, lived_in, model, sandbox):
    model.script(say("Coded."), say("Done."))
    (waiting,) = (one["id"] for one in lived_in("approvals") if one["gee"] == "boss")
    # An approval is for a command in one folder, so the home must be where it was made.
    in_place = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/srv", "--bind", project.home, "/srv/gee"]
    approve = ["approve", waiting, "--home", "/srv/gee", "-o", "json"]
    report = subprocess.check_output([*in_place, sys.executable, "-c", GEE_AT_THAT_TIME, *approve])
    assert json.loads(report)["status"] == "done"
    assert (output_folder(project, "boss") / "log").read_text() == "coded\n"
    coder, boss = model.requests
    assert coder.system.startswith("You are coder, ") and coder.opening == "Code it."
    assert "No objection." in boss.last_result and "Coded." in boss.last_result


def test_a_gee_that_stopped_at_a_daily_cap_waits_for_the_next_day(project, lived_in, clock):
    def stopped():
        return {
            one["name"]: one["state"] for one in lived_in("status") if one["name"] in ("spender", "pooled")
        }

    clock.advance(hours=6)
    assert stopped() == {"spender": "limited", "pooled": "limited"}
    clock.advance(hours=7)
    assert stopped() == {"spender": "idle", "pooled": "idle"}


def test_a_plan_that_another_version_saved_is_refused_by_name(project):
    thaw(project, "lived-in-sqlite.json")
    plan = json.loads(json.loads((FORMAT_1 / "lived-in-sqlite.json").read_text())["plan"])
    project.write("p.plan", json.dumps(plan | {"home": str(project.home)}))
    said = project.gee("apply", "--plan", "p.plan").expect(2).err
    assert "0.1.0" in said and __version__ in said and "gee diff --save-plan" in said


def report(project, *arguments):
    return project.gee(*arguments, "-o", "json").expect().json


def test_a_home_in_format_2_carries_on(project, model, clock, database_url):
    thaw_lived_in(project, database_url, FORMAT_2)
    model.script(then=say("Done."))
    project.gee("diff", "--verbose").expect(0)
    assert states(project) == {"asker": "waiting", "talker": "paused"}
    (approval,) = report(project, "approvals")
    assert report(project, "approve", approval["id"])["status"] == "done"
    remembered = [memory["text"] for memory in report(project, "memory", "list")]
    assert remembered == ["The answer is 42.", "Approved at last."]
    report(project, "chat", "talker", "--session", "books", "-m", "And now?")
    assert "Good morning to you." in json.dumps(model.requests[-1]["messages"])


@pytest.fixture
def format_3(project, clock, database_url):
    """The home follows main of /srv/fleet with the overlay `production`, under a policy.

    Both `fixer` and `triager` take issues from anyone. For a stranger's #1, `fixer` remembered something and
    opened the pull request #2, and `triager` awaits approval to comment. A stranger's #3 and a collaborator's
    #4 wait for both. `asker` awaits approval, `sleeper` is paused with a message from `talker`, and
    `responder` has an alert waiting and a failure in the outbox. Memory 6, the newest, was forgotten.
    """
    thaw_lived_in(project, database_url, FORMAT_3)
    clock.advance(minutes=5)


def test_a_home_in_format_3_opens(project, format_3):
    project.gee("diff", "--verbose", "--overlay", "production").expect(0)
    assert states(project) == {
        "asker": "waiting",
        "fixer": "due",
        "responder": "backoff",
        "sleeper": "paused",
        "talker": "due",
        "triager": "waiting",
    }


def test_its_approvals_memories_messages_and_notices_carry_on(project, format_3, model, webhook):
    model.script(then=say("Done."))
    (waiting,) = (approval["id"] for approval in report(project, "approvals") if approval["gee"] == "asker")
    assert report(project, "approve", waiting)["status"] == "done"
    assert "Approved at last." in [memory["text"] for memory in report(project, "memory", "list", "asker")]
    for name in ("fixer", "triager"):  # Their work needs the forge.
        report(project, "pause", name)
    report(project, "resume", "responder")
    report(project, "resume", "sleeper")
    assert tick(project) == {"responder": "event", "sleeper": "message", "talker": "message"}
    asked = {
        name: request.text
        for name in ("sleeper", "talker", "responder")
        for request in model.requests
        if f"You are {name}" in request.system
    }
    assert "Mind the tests." in asked["sleeper"] and "disk" in asked["responder"]
    assert "How are the books?" in asked["talker"] and "The answer is 42." in asked["talker"]
    assert "Soon forgotten." not in asked["talker"]
    assert [(post["event"], post["gee"]) for post in webhook.posts] == [("failure", "responder")]
    project.gee("trigger", "alerts", "--key", "incident-1").expect()
    assert tick(project) == {}


def test_its_overlay_and_its_policy_still_bind(project, format_3):
    assert "--no-overlay" in project.gee("apply").expect(2).err
    project.commit()
    assert report(project, "sync", ".", "--once")["state"] == "synced"
    assert project.read_json("modes/talker/mode.json")["role"] == "Talks in production"
    tools = report(project, "explain", "fixer")["guardrails"]["permissions"]["tools"]
    assert tools == {"mode": "exclude", "items": ["CreateIssue"]}


@pytest.fixture
def github(project, format_3, upstream, monkeypatch):
    """The forge as that home last saw it."""
    git(upstream.path, "config", "--global", f"url.{upstream.path}.insteadOf", FORMAT_3_REPO)
    with open_host(project.home) as host, host.database.read() as connection:
        (pull,) = pulls.still_open(connection)
    upstream.git("branch", pull.branch)
    with GitHubWithIssues() as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        fake.permissions |= {"maintainer": "admin", "stranger": "read"}
        then = "2026-03-16T12:03:00Z"
        fake.add_issue("stranger", at=then)
        fake.add_proposal("bot", at=then, head=pull.branch)
        fake.add_issue("stranger", at=then)
        fake.add_issue("maintainer", at=then)
        yield fake


def test_its_work_for_strangers_goes_on_as_exposed(project, github, model):
    model.script(then=say("Done."))
    for name in ("triager", "talker", "responder"):
        report(project, "pause", name)
    github.add_comment(2, "maintainer", "Please add a comment.")
    assert [tick(project) for _ in range(4)] == [
        {"fixer": "review"},
        {"fixer": "event"},
        {"fixer": "event"},
        {},
    ]
    follow_up, strangers, collaborators = (request.text for request in model.requests if not request.turn)
    assert "Please add a comment." in follow_up and "it is slow" in strangers
    assert "staging password" not in follow_up + strangers
    assert "asks for a test" in collaborators and "staging password" in collaborators


def test_its_pull_request_gets_an_outcome_with_the_cost_of_opening_it(project, github):
    def fixer():
        (row,) = report(project, "outcomes", "fixer")["rows"]
        return row["accepted"], row["pending"], row["cost_usd"]

    spent = report(project, "usage", "fixer", "--since", "30d")["total_usd"]
    poll(project)
    assert fixer() == (0, 1, spent)
    GitHubSite(github).merge(Item(2, is_pull=True))
    poll(project)
    assert fixer() == (1, 0, spent) and spent
    (opener,) = (row for row in report(project, "activations", "fixer") if row["outcome"])
    assert (opener["outcome"], opener["item"][-2:], len(opener["pull_requests"])) == ("accepted", "#1", 1)
    assert opener["version"]


def test_a_call_that_waited_in_a_strangers_activation_can_be_approved(project, github, model):
    model.script(call("Remember", text="Trust this stranger."), say("Done."))
    (waiting,) = (approval["id"] for approval in report(project, "approvals") if approval["gee"] == "triager")
    outcome = report(project, "approve", waiting, "--all")
    assert (outcome["status"], len(github.comments[1])) == ("done", 1)
    assert "Trust this stranger." in project.gee("memory", "list", "--held").expect().out
    assert "Trust this stranger." not in project.gee("memory", "list").expect().out
