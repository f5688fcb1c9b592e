"""What the first release stored still opens. Never make format-1/ again: add the next beside it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import inspect

from reconciler.runtime.host import open_host
from reconciler.runtime.state import pulls
from reconciler.runtime.state.schema import metadata
from tests.support.homes import actions
from tests.support.model import say
from tests.support.project import gee

FORMAT_1 = Path(__file__).with_name("format-1")


def thaw(project, name):
    frozen = json.loads((FORMAT_1 / name).read_text())
    project.write("manifests/fleet.yaml", frozen["manifests"].encode())
    for relative, text in frozen["home"].items():
        path = project.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.mkdir() if text is None else path.write_text(text)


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
    """If this fails, a table has changed: that needs a new version, and a way up from this one."""
    with open_host(project.home) as host, host.database.read() as connection:
        for name, table in metadata.tables.items():
            stored = {column["name"]: column["nullable"] for column in inspect(connection).get_columns(name)}
            assert stored == {column.name: column.nullable for column in table.columns}, name
