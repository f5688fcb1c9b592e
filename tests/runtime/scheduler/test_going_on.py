"""Work is neither repeated nor dropped, through a kill, a limit or a rename."""

import threading

import pytest

from reconciler import api
from reconciler.runtime.activation import execution
from reconciler.runtime.host import open_host
from reconciler.runtime.state import activations, objectives
from tests.support.activations import objective, output_folder, run, talker
from tests.support.daemons import DaemonProcess, daemon_thread, history, status, tick
from tests.support.gitea import eventually
from tests.support.model import by_turn, call, say
from tests.support.project import limits, resource

DONE = say("Done.")
NOTE = call("UpdateObjective", objective="fix-it", note="Begun.")


def worker(**caps):
    return talker(autonomous={"worker_mode": True}, guardrails=limits(**caps))


@pytest.fixture
def reflecting(project, model):
    """Its reflection never ends."""
    hold = threading.Event()
    model.script(then=DONE)
    model.aside("reflection", say("Nothing.").but(hold=hold))
    project.apply(talker(autonomous={"delivery_channels": ["file"]}), objective())
    yield lambda: eventually(lambda: model.asked("reflection"), "the reflection")
    hold.set()


def test_a_kill_during_reflection_leaves_the_work_done(project, reflecting, monkeypatch):
    monkeypatch.setenv("GEE_HOST_NAME", "alpha")
    with DaemonProcess(project, arguments=["tick"]):
        reflecting()
    assert status(project)["last_result"]["status"] == "done"
    assert tick(project) == {} and len(list(output_folder(project).iterdir())) == 1
    assert [(one.status, one.result) for one in history(project)] == [("done", "Done.")]


def test_so_does_stopping_the_daemon_at_once(project, reflecting):
    with daemon_thread(project) as shutdown:
        reflecting()
        shutdown.interrupting = True
    assert [one.status for one in history(project)] == ["done"]


def test_a_result_is_called_undelivered_only_if_its_process_ends_first(project, model, monkeypatch):
    seen = []

    def deliver(running, result):
        with running.host.database.read() as connection:
            ended = activations.get(connection, running.id).cut_short("killed", running.host.clock.now())
        seen.extend([api.activations()[0], ended])
        return ""

    monkeypatch.setattr(execution, "deliver", deliver)
    model.script(then=DONE)
    project.apply(talker(autonomous={"delivery_channels": ["file"]}))
    assert run(project, "-m", "Work")["reason"] == ""
    healthy, killed = seen
    assert (healthy.status, healthy.reason) == ("running", "")
    assert (killed.status, killed.result) == ("done", "Done.") and "while delivering" in killed.reason


def test_resume_sets_a_worker_going_that_stopped_at_a_limit(project, model, clock):
    model.script(then=by_turn(NOTE, NOTE, DONE))
    project.apply(worker(max_api_calls_per_activation=2), objective())
    assert (len(tick(project)), tick(project)) == (1, {})
    assert "`gee resume fixer`" in status(project)["reason"]
    project.apply(worker(), objective())
    project.gee("resume", "fixer").expect()
    assert tick(project) == {"fixer": "objective"}
    project.gee("resume", "fixer").expect()
    assert tick(project) == {} and [one.status for one in history(project)] == ["stopped", "done"]


@pytest.mark.parametrize("lifted_by", ["an apply", "midnight"])
def test_a_worker_goes_on_once_its_daily_cap_allows(project, model, clock, lifted_by):
    model.script(NOTE.but(input_tokens=1_000_000), then=DONE)
    project.apply(worker(max_cost_usd_per_day=1), objective())
    assert (len(tick(project)), tick(project), status(project)["state"]) == (1, {}, "limited")
    if lifted_by == "midnight":
        clock.advance(days=1)
    else:
        project.apply(worker(max_cost_usd_per_day=50), objective())
    assert (tick(project), tick(project)) == ({"fixer": "objective"}, {})


@pytest.mark.parametrize("kind", ["Team", "Endeavor"])
def test_an_assignment_follows_its_group_and_not_the_name(project, model, kind):
    model.script(then=DONE)
    gees = talker(), talker("other")
    project.apply(*gees, resource(kind, "red", gees=["fixer"]))
    project.gee("objective", "create", "Sweep", "--assign", f"{kind.lower()}:red").expect()
    blue = resource(kind, "blue", {"renamed_from": "red"}, gees=["fixer"])
    project.apply(*gees, blue)
    project.apply(*gees, resource(kind, "blue", gees=["fixer"]), resource(kind, "red", gees=["other"]))
    assert tick(project) == {"fixer": "objective"}


def test_so_does_one_that_was_stored_by_name(project, model):
    model.script(then=DONE)
    project.apply(talker(), resource("Team", "red", gees=["fixer"]))
    by_name = {"all": False, "gees": [], "teams": ["red"], "endeavors": []}
    with open_host(project.home) as host, host.database.write() as connection:
        objectives.put_created(connection, objectives.Created("1", "sweep", {"title": "Sweep"}, by_name))
    for old, new in (("red", "blue"), ("blue", "green")):
        project.apply(talker(), resource("Team", new, {"renamed_from": old}, gees=["fixer"]))
        project.gee("objective", "update", "sweep", "--status", "open").expect()
        assert tick(project) == {"fixer": "objective"}


def test_a_waiting_call_follows_its_gee_and_its_objective(project, model):
    model.script(call("UpdateObjective", objective="fix-it", status="done"), DONE)
    project.apply(talker(level="supervised"), objective())
    approval = run(project)["approval"]
    mender, mend = talker("mender", level="supervised"), objective("mend-it")
    mender["metadata"]["renamed_from"], mend["metadata"]["renamed_from"] = "fixer", "fix-it"
    project.apply(mender, mend)
    assert [one["gee"] for one in project.gee("approvals", "-o", "json").json] == ["mender"]
    assert "Approved for mender" in project.gee("approve", approval).expect().err
    assert project.gee("objective", "-o", "json").json[0]["status"] == "done"
