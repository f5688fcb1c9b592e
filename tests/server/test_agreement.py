"""In every state, the overview, the Gee's page, the API and `gee status` say the same."""

import re
from typing import get_args

import pytest

from reconciler import api
from reconciler.operations import pauses
from reconciler.operations.home import Home
from reconciler.operations.needs import KINDS
from reconciler.operations.objectives import STATUSES
from reconciler.runtime.scheduler.decisions import State
from reconciler.runtime.state import problems, pulls
from tests.server.conftest import two_teams
from tests.support.activations import admitted, fleet, objective, run, talker
from tests.support.daemons import DaemonProcess, beating, states, tick
from tests.support.model import call, error, say
from tests.support.project import limits

NOTE = call("Remember", text="A fact")
# Each Gee's state, and its entries on the list.
EXPECTED = {
    "running": ("running", []),
    "approval": ("waiting", ["approval"]),
    "question": ("waiting", ["question"]),
    "due": ("due", []),
    "paused": ("paused", []),
    "held": ("held", ["held"]),
    "manual": ("manual", []),
    "failed": ("backoff", ["failed"]),
    "limited": ("limited", ["limited"]),
    "stopped": ("idle", ["stopped"]),
    "expired": ("idle", ["expired"]),
    "undone": ("idle", ["rollout"]),
    "problem": ("idle", ["problem"]),
    "blocked": ("idle", ["blocked"]),
    "unfinished": ("idle", ["unfinished"]),
    "review": ("idle", ["review"]),
    "done": ("idle", []),
    "cancelled": ("idle", []),
}
OBJECTIVES = {
    "due": "open",
    "stopped": "open",
    "blocked": "blocked",
    "unfinished": "in_progress",
    "review": "in_progress",
    "done": "done",
    "cancelled": "cancelled",
}
SPECS = {
    "approval": {"level": "supervised"},
    "expired": {"level": "supervised"},
    "question": {"may_ask": True},
    "manual": {"level": "none"},
    "limited": {"guardrails": limits(max_cost_usd_per_day=0.0001)},
    "stopped": {"autonomous": {"max_actions_per_activation": 1}},
    "undone": {"rollout": {}},
}


@pytest.fixture(autouse=True)
def no_missing_sandbox(monkeypatch):
    """Or each Gee would have that as a problem. No script here calls a file or shell tool."""
    monkeypatch.setenv("GEE_ALLOW_UNCONFINED", "1")


def entries(html):
    """Each entry's id and kind."""
    return re.findall(r'id="need-(\w+)" data-kind="(\w+)"', html)


def bring_about_every_state(project, model, clock):
    def declare(**more):
        gees = (
            talker(name, **SPECS.get(name, {}), **(more if name == "undone" else {})) for name in EXPECTED
        )
        project.apply(*gees, *(objective(f"for-{name}", assign={"gees": [name]}) for name in OBJECTIVES))

    def act(name, *steps, code=0):
        model.script(*steps)
        run(project, name=name, code=code)

    declare()
    declare(instructions="Try harder.")
    project.gee("rollout", "undo", "undone").expect()
    act("expired", NOTE)
    clock.advance(days=4)
    act("approval", NOTE)
    act("question", call("AskUserQuestion", question="Which?"))
    act("failed", error(400), code=2)
    act("limited", code=2)
    act("stopped", NOTE, NOTE, code=2)
    for name in ("blocked", "unfinished", "review", "done"):
        update = call("UpdateObjective", objective=f"for-{name}", status=OBJECTIVES[name], note="So far.")
        act(name, update, say("That is all."))
    project.gee("objective", "update", "for-cancelled", "--status", "cancelled").expect()
    project.gee("pause", "paused").expect()
    (project.home / "modes/held/guardrails.json").unlink()
    with Home() as home:
        host, applied = home.writer(), home.fleet()
        admitted(host, "running")
        with host.database.write() as connection:
            uid, goal = applied.gee("review").uid, applied.objectives["for-review"].uid
            pull = pulls.Pull(uid, "review", "r", "b", goal, "Add", state="open", url="https://forge.test/1")
            pulls.add(connection, pull)
            problems.put(
                connection,
                problems.Problem(applied.gee("problem").uid, "repo r", "no checkout", "", clock.now()),
            )


def test_every_view_agrees_in_every_state(project, model, clock, served):
    assert {state for state, _ in EXPECTED.values()} == {*get_args(State), "due"}
    assert set(OBJECTIVES.values()) == set(STATUSES)
    assert {kind for _, kinds in EXPECTED.values() for kind in kinds} == {*KINDS} - {
        "daemon",
        "sync",
        "paused",
    }
    bring_about_every_state(project, model, clock)
    client = served.with_token()

    listed, text = project.gee("attention", "-o", "json").expect().json, project.gee("status").expect().out
    assert listed == client.get("/api/v1/attention").json() == [need.as_json() for need in api.status().needs]
    assert entries(client.get("/").text) == [(need["id"], need["kind"]) for need in listed]
    assert all(need["cause"] and need["remedy"] for need in listed)
    assert states(project) == {name: state for name, (state, _) in EXPECTED.items()}
    table = client.get("/gees").text
    for name, (state, kinds) in EXPECTED.items():
        page = client.get(f"/gees/{name}").text
        own = [need for need in listed if need["gee"] == name or need["objective"] == f"for-{name}"]
        assert [need["kind"] for need in own] == kinds, name
        assert entries(page) == [(need["id"], need["kind"]) for need in own], name
        assert re.search(rf"<h1>{name} <span[^>]*>{state}<", page), name
        assert re.search(rf'/gees/{name}">.*\n *<td><span[^>]*>{state}<', table), name
        assert re.search(rf"(?m)^{name} +{state} ", text), name
        assert all(re.search(rf"(?m)^{need['kind']} .*\({need['id']}\)$", text) for need in own), name
    by_command = {
        found["id"]: found["status"] for found in project.gee("objective", "list", "-o", "json").json
    }
    for name, expected in OBJECTIVES.items():
        badge = re.search(r'"facts"><span[^>]*>([\w ]+)<', client.get(f"/objectives/for-{name}").text)[1]
        assert by_command[f"for-{name}"] == badge.replace(" ", "_") == expected

    for kind, action in (("rollout", "promote"), ("blocked", "reopen"), ("unfinished", "run")):
        (need,) = (need for need in listed if need["kind"] == kind)
        answers = [client.post(f"/attention/{need['id']}", data={"do": action}).status_code for _ in range(2)]
        assert answers == [303, 404], kind


def test_blocked_children_are_listed_with_their_repository(project, served):
    urls = [f"https://github.com/acme/{name}" for name in ("shop", "docs")]
    project.apply(
        talker(repos=urls, autonomous={"pr_workflow": "full"}), objective(for_each={"repos": "all"})
    )
    child = project.gee("objective", "list", "--parent", "fix-it", "-o", "json").json[0]
    project.gee("objective", "update", child["id"], "--status", "blocked").expect()
    (need,) = api.attention("fixer")
    assert (need.kind, need.objective, need.actions) == ("blocked", child["id"], ["reopen", "acknowledge"])
    assert child["repo"] in need.cause
    api.add_objective_note(child["id"], "It needs a token.")
    for status in ("open", "blocked"):
        api.update_objective(child["id"], status=status)
    assert "<small>It needs a token.</small>" in served.with_token().get("/objectives/fix-it").text


def test_an_acknowledgement_lapses_and_needs_the_role(project, model, clock, database_url, served):
    project.apply(*two_teams())
    for name in ("shown", "hidden"):
        model.script(error(400))
        run(project, name=name, code=2)
    project.gee("objective", "update", "common", "--status", "blocked").expect()
    ids = {need.gee or need.kind: need.id for need in api.attention()}
    operator = served.signed_in("someone", "ops")
    answers = {
        name: operator.post(f"/api/v1/attention/{id}/acknowledge").status_code for name, id in ids.items()
    }
    assert answers == {"daemon": 403, "blocked": 403, "hidden": 404, "shown": 200}
    assert not any(need["actions"] for need in served.signed_in("viewer").get("/api/v1/attention").json())

    assert "Acknowledged" in project.gee("acknowledge", ids["hidden"]).expect().out
    assert "2 acknowledged" in project.gee("status").out and "failed" not in project.gee("attention").out
    assert "acknowledged by someone" in project.gee("attention", "--all").out
    clock.advance(days=7)
    assert {need.id for need in api.attention()} == set(ids.values())


def test_a_decision_cannot_be_acknowledged(project, model):
    project.apply(talker(level="supervised"))
    model.script(NOTE)
    assert "waits for a decision" in project.gee("acknowledge", run(project)["approval"]).expect(2).err


@pytest.mark.parametrize(("gee", "notices"), [(talker(), 1), (beating(), 0)])
def test_people_are_told_once_of_work_that_nothing_will_wake(project, model, webhook, gee, notices):
    project.apply(fleet(notify=[{"url": {"secret": "hook"}, "events": ["attention"]}]), gee, objective())
    model.script(say("Half done."))
    tick(project)
    tick(project)
    told = [post["text"] for post in webhook.posts]
    assert told == [f"fixer: {need.cause}\n{need.remedy}" for need in api.attention("fixer")]
    assert len(told) == notices


def test_an_objective_that_waits_for_a_cancelled_one_is_listed(project, served):
    later = objective("later", title="Later", assign={"gees": ["shown"]}, depends_on=["hidden-goal"])
    nightly = objective("nightly", schedule="0 3 * * *"), objective("report", depends_on=["nightly"])
    project.apply(*two_teams(), later, *nightly)

    def listed():
        return [(need.objective, need.cause) for need in api.attention() if need.objective]

    assert listed() == []
    for name in ("hidden-goal", "nightly"):
        api.update_objective(name, status="cancelled")
    assert listed() == [("later", "Later waits for hidden-goal, which was cancelled")]
    viewer = served.signed_in("viewer")
    for path in ("/attention", "/gees/shown", "/objectives/later"):
        assert "waits for another objective" in (text := viewer.get(path).text) and "hidden-goal" not in text
    api.update_objective("hidden-goal", status="open")
    assert listed() == []


def test_an_acknowledged_absence_does_not_hide_the_next_daemons_end(project, model):
    project.apply(talker())
    (absence,) = api.attention()
    api.acknowledge(absence.id)
    assert api.attention() == []
    with DaemonProcess(project) as daemon:
        daemon.says("revision")
        daemon.stop()
    assert [need.kind for need in api.attention()] == ["daemon"]


@pytest.mark.parametrize("target", [{"everyone": True}, {"gee": "fixer"}])
def test_a_pause_set_while_a_resume_is_on_its_way_stays(project, served, monkeypatch, target):
    project.apply(talker())
    api.pause(**target)
    client, find_target = served.with_token(), pauses._target
    page, path = ("/gees/fixer", "/gees/fixer/resume") if "gee" in target else ("/", "/resume")
    seen = re.search(r'name="seen" value="(.*?)"', client.get(page).text)[1]

    def after_a_colleague(*arguments):
        monkeypatch.setattr(pauses, "_target", find_target)
        api.resume(**target)
        api.pause(**target)
        return find_target(*arguments)

    monkeypatch.setattr(pauses, "_target", after_a_colleague)
    assert client.post(path, data={"seen": seen}).status_code == 409
    assert states(project) == {"fixer": "paused"}
