"""`activations`, `show` and `--at`."""

import pytest

from reconciler import api
from reconciler.runtime.host import open_host
from reconciler.runtime.state import activations
from tests.support.activations import admitted, run, talker, worker
from tests.support.model import call, error, say
from tests.support.project import tools


def listed(project, *arguments):
    return project.gee("activations", *arguments, "-o", "json").expect().json


def test_each_has_a_row_with_its_outcome_cost_and_denials(project, model, clock, database_url):
    project.apply(talker(guardrails=tools("exclude", "Remember")), talker("pool", replicas=2))
    assert "Nothing has run yet" in project.gee("activations").expect().err
    model.script(
        call("Remember", text="a") + call("Remember", text="b"), say("Done."), error(400), say("Done.")
    )
    first = run(project)
    clock.advance(hours=3)
    run(project, name="pool-1", code=2)
    clock.advance(minutes=1)
    run(project, name="pool-2")

    rows = listed(project)
    assert [(one["gee"], one["status"], one["denied"]) for one in rows] == [
        ("fixer", "done", 2),
        ("pool-1", "failed", 0),
        ("pool-2", "done", 0),
    ]
    assert (rows[0]["id"], rows[0]["cost_usd"]) == (first["id"], first["cost_usd"]) and first["cost_usd"]
    assert (
        listed(project, "--since", "1h")
        == listed(project, "pool")
        == listed(project, "--tail", 2)
        == rows[1:]
    )
    assert listed(project, "--status", "failed") == rows[1:2]
    assert "did you mean 'failed'" in project.gee("activations", "--status", "faild").expect(2).err

    project.apply(
        talker("mender", metadata={"renamed_from": "fixer"}), flags=["--prune", "--allow-mass-prune"]
    )
    assert [one["id"] for one in listed(project, "mender") + listed(project, "pool-1")] == [
        one["id"] for one in rows[:2]
    ]


def test_one_whose_process_died_is_listed_as_interrupted(project):
    project.apply(talker())
    with open_host(project.home) as host:
        lease = admitted(host).lease
        with host.database.write() as connection:
            activations.change(connection, lease.activation_id, lease_until=0)
    assert not listed(project, "--status", "running")
    assert [one["id"] for one in listed(project, "--status", "interrupted")] == [lease.activation_id]


def test_show_reads_as_a_transcript(project, model, upstream):
    project.apply(worker(repos=[upstream.url], guardrails=tools("exclude", "Bash")))
    model.script(
        say("The sign is wrong.\n12:00:00 Ended\x1b[2J")
        + call("Edit", file_path="calc.py", old_string="a - b", new_string="a + b"),
        call("Bash", command="pytest") + call("Edit", file_path=["odd"], edits=3),
        say("Fixed."),
    )
    ran = run(project)
    shown = project.gee("show", ran["id"].upper()).expect().out
    for line in (
        "| The sign is wrong.",
        "| 12:00:00 Ended\\x1b[2J",
        "Edit calc.py  allowed",
        "| -a - b",
        "| +a + b",
    ):
        assert line in shown
    assert "Bash  denied  fixer may not do this" in shown and "Edit  invalid" in shown and "1 denied" in shown
    whole = project.gee("show", ran["id"], "-o", "json").json
    assert whole["result"] == "Fixed." and whole["events"] == project.gee("logs", "-o", "json").json
    assert api.show(ran["id"]).activation == api.activations()[0]
    assert "no activation 'nope'" in project.gee("show", "nope").expect(2).err


def test_at_answers_as_it_was_then(project, clock, monkeypatch):
    for day, guardrails in ((1, {}), (10, tools("exclude", "Bash"))):
        monkeypatch.setattr("reconciler.home.staging.now", lambda day=day: f"2026-03-{day:02}T09:00:00Z")
        project.apply(talker(guardrails=guardrails))

    for at, code in (
        ("1", 0),
        ("r2", 1),
        ("2026-03-10T08:59", 0),
        ("2026-03-10T10:00+01:00", 1),
        ("7d", 0),
        ("5d", 1),
    ):
        assert "As of revision" in project.gee("can-i", "fixer", "Bash", "--at", at).expect(code).err
    assert project.gee("who-can", "Bash", "--at", "1", "-o", "json").json and not api.who_can(
        api.applied(at=2), "Bash"
    )
    assert "all but Bash" not in project.gee("explain", "fixer", "--at", "1").expect().out


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["9"], "no revision 9"),
        (["2001-01-01"], "nothing had been applied"),
        (["then"], "--at cannot read"),
        (["1", "-f", "."], "leave out -f"),
    ],
)
def test_at_refuses_what_it_cannot_answer(project, flags, said):
    project.apply(talker())
    assert said in project.gee("explain", "fixer", "--at", *flags).expect(2).err
