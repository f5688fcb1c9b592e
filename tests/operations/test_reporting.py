"""Delivery, notifications, `logs` and `doctor`."""

import json

import pytest

from reconciler.runtime.clock import Clock
from reconciler.runtime.host import open_host
from reconciler.runtime.state import events, memories
from reconciler.runtime.state.payloads import Warned
from tests.support.activations import fleet, objective, output_folder, run, talker, trail, worker
from tests.support.model import call, error, say
from tests.support.project import limits

HOOKED = fleet(notify=[{"url": {"secret": "hook"}}])
NOTE = call("UpdateObjective", objective="fix-it", note="Begun.")


def test_a_result_goes_to_each_channel_and_one_that_fails_stops_nothing(project, model, webhook):
    project.apply(HOOKED, talker(autonomous={"delivery_channels": ["sms", "file", "memory", "webhook"]}))
    model.script(then=say("Sales rose <!channel>"))
    assert "not delivered to sms" in project.gee("run", "fixer").expect().err
    assert [file.read_text() for file in output_folder(project).iterdir()] == ["Sales rose <!channel>\n"]
    assert webhook.posts[0]["text"] == "fixer has finished:\nSales rose &lt;!channel&gt;"
    with open_host(project.home) as host, host.database.read() as connection:
        (memory,) = memories.owned_by(connection, [host.fleet().gee("fixer").uid], 5)
    assert memory.text == "Sales rose <!channel>"

    webhook.status = 500
    assert "the webhook in secret 'hook': it answered 500" in project.gee("run", "fixer").expect().err


def test_people_hear_of_approvals_failures_and_budgets(project, model, webhook):
    broke = talker("broke", guardrails=limits(max_cost_usd_per_day=0))
    project.apply(HOOKED, talker(level="supervised"), broke, objective())
    model.script(NOTE, error(401))
    waiting = run(project)["approval"]
    project.gee("approve", waiting).expect(2)
    run(project, name="broke", code=2)
    assert [post["event"] for post in webhook.posts] == ["approval", "failure", "budget"]
    assert f"gee approve {waiting}" in webhook.posts[0]["text"]


def test_logs_hold_each_call_with_its_verdict_approver_cost_and_revision(project, model, clock):
    project.apply(talker(level="supervised"), talker("other"), objective())
    model.script(NOTE, then=say("Done."))
    report = project.gee("approve", run(project)["approval"], "-o", "json").expect().json
    entries = [entry for entry in trail(project) if entry["kind"] != "warning"]
    kinds = "start model model approval approval resume call result model delivery model end"
    assert " ".join(entry["kind"] for entry in entries) == kinds
    assert {(entry["activation"], entry["revision"]) for entry in entries} == {(report["id"], 1)}
    assert sum(entry.get("cost_usd", 0) for entry in entries) == pytest.approx(report["cost_usd"])
    assert entries[6]["input"] == {"objective": "fix-it", "note": "Begun."}
    line = f"r1 call      UpdateObjective fix-it: approved by {report['decided']['by']}"
    assert line in project.gee("logs").expect().out

    clock.advance(hours=2)
    run(project, name="other")
    for flags, names in {
        ("fixer",): {"fixer"},
        ("--activation", report["id"]): {"fixer"},
        ("--since", "1h30m"): {"other"},
        ("--since", "2026-03-16T11:00"): {"fixer", "other"},
        ("--tail", "2"): {"other"},
    }.items():
        assert {entry["gee"] for entry in project.gee("logs", "-o", "json", *flags).expect().json} == names
    assert "such as 30m" in project.gee("logs", "--since", "yesterday").expect(2).err
    assert "did you mean 'fixer'?" in project.gee("logs", "fixr").expect(2).err


def test_logs_follow_prints_each_new_entry_once(project, monkeypatch):
    project.apply(talker())
    summaries = ["second", None, "first"]

    def meanwhile(clock, _):
        if not summaries:
            raise KeyboardInterrupt
        if summary := summaries.pop():
            with open_host(project.home) as host, host.database.write() as connection:
                events.record(
                    connection, events.Source("uid", "fixer", "", 1), clock.now(), Warned(), summary
                )

    monkeypatch.setattr(Clock, "sleep", meanwhile)
    lines = project.gee("logs", "--follow", "-o", "json").expect().out.splitlines()
    assert [json.loads(line)["summary"] for line in lines] == ["first", "second"]


@pytest.mark.parametrize("command", ["run fixer", "approvals", "approve 1", "logs", "usage", "objective"])
def test_a_home_with_nothing_applied_is_a_clear_error_and_stays_empty(project, command):
    assert "gee apply" in project.gee(*command.split()).expect(2).err
    assert not project.home.exists()


def test_doctor_passes_a_good_host_and_names_each_fault(project, model, sandbox, monkeypatch):
    project.gee("doctor").expect()
    project.apply(worker())
    assert "sandbox sealed: bubblewrap starts" in project.gee("doctor").expect().out

    needy = {
        "model": "gpt4o",
        "credentials": {"DB": {"secret": "db"}},
        "autonomous": {"pr_workflow": "draft"},
    }
    project.apply(worker(), talker("needy", **needy))
    (project.home / "modes" / "fixer" / "guardrails.json").write_text("{}")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    findings = project.gee("doctor", "-o", "json").expect(2).json
    faults = {one["name"] for one in findings if one["status"] == "error" and one["remedy"]}
    assert faults == {"API key", "sandbox unconfined", "model gpt4o", "secret db", "forge", "integrity"}
    assert not model.requests
