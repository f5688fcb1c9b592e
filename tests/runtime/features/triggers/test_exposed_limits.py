"""An exposed activation stays confined across an apply, a swarm's retry and its Gee's other work."""

import pytest

from reconciler.resolve.authority.withholding import Exposure
from reconciler.runtime.activation.admission import admit
from reconciler.runtime.activation.execution import execute
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.context.watcher import Watcher
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.host import open_host
from reconciler.runtime.state import pulls
from tests.support.activations import objective, run, talker, worker
from tests.support.model import call, error, say
from tests.support.project import resource

DONE = say("Done.")
HOSTILE, PRIVATE = "hostile-7d1f0c", "private-52be9a"
FORM = resource("Trigger", "form", event="webhook", assign={"gees": ["fixer"]}, **{"from": "anyone"})


def submit(project, key="first"):
    project.gee("trigger", "form", "--key", key).expect()


@pytest.mark.parametrize(
    ("facts", "exposure"),
    [
        ({"repo": "shop"}, None),
        ({"repo": "shop", "strangers_text": True}, Exposure()),
        ({"repo": "shop", "strangers_code": True}, Exposure(strangers_code=True)),
        ({"repo": "shop", "by_stranger": True}, Exposure(by_stranger=True)),
        ({"by_stranger": True}, Exposure(by_stranger=True, any_repo=True)),
    ],
)
def test_how_an_event_is_exposed(facts, exposure):
    assert Event(kind="command" if "repo" in facts else "webhook", **facts).exposure == exposure


def test_an_apply_during_it_gives_nothing_back(project, model):
    project.apply(talker(), talker("deployer"), FORM)
    submit(project)
    project.declare(talker(role="Changed"), talker("deployer"), FORM)

    def apply_and_send(request):
        project.process("apply").expect()
        return call("SendMessage", to="deployer", text=HOSTILE)

    model.script(apply_and_send, then=DONE)
    assert run(project)["status"] == "waiting"


def test_a_swarm_that_broke_off_is_taken_up_by_no_activation_of_the_other_kind(project, model):
    clusters = [
        {"name": "design", "agent_type": "architect"},
        {"name": "build", "agent_type": "code", "depends_on": ["design"]},
    ]
    project.apply(talker(swarms=[{"name": "crew", "clusters": clusters}]), FORM)
    model.route(lambda request: request.system.startswith("You plan for a swarm"), say("Build it."))

    def break_off_after(design):
        model.requests.clear()
        model.script(call("Task", swarm="crew", mission="Look"), say(design), error(400), then=DONE)
        run(project)
        assert "The cluster crew/build failed" in model.requests[-1].last_result
        return "\n".join(request.text for request in model.requests)

    break_off_after(PRIVATE)
    submit(project)
    heard = break_off_after(HOSTILE)
    assert HOSTILE in heard and PRIVATE not in heard


def test_saying_a_kept_memory_again_does_not_take_it_out_of_use(project, model):
    project.apply(talker(), FORM)
    for key in ("first", "second"):
        submit(project, key)
        model.script(call("Remember", text="A fact"), DONE)
        run(project)
        if key == "first":
            project.gee("memory", "keep", "1").expect()
    assert [memory["id"] for memory in project.gee("memory", "list", "-o", "json").json] == [1]


def test_its_result_is_not_taken_for_that_of_an_objective_that_a_merge_closed_meanwhile(project, model):
    project.apply(talker(), FORM, objective("first"), objective("second", depends_on=["first"]))
    submit(project)

    def merge_and_answer(request):
        with open_host(project.home) as host, host.database.write() as connection:
            (first,) = objectives.open_for(connection, host.fleet(), host.fleet().gee("fixer"))
            objectives.set_status(connection, first, "done", "fixer", host.clock.now())
        return say(HOSTILE)

    model.script(merge_and_answer, DONE)
    run(project), run(project)
    assert "id: second" in model.requests[-1].system and HOSTILE not in model.requests[-1].text


def test_another_events_pull_request_and_its_feedback_reach_no_other_activation(project, model, sandbox):
    project.apply(worker(), FORM)
    with open_host(project.home) as host, host.database.write() as connection:
        uid, branch = host.fleet().gee("fixer").uid, f"gee/fixer/{HOSTILE}.exposed"
        pull = pulls.add(connection, pulls.Pull(uid, "fixer", "repo", branch, "other", "Fix", exposed=True))
        pulls.change(connection, pull, state="open", number=1, url="https://forge.invalid/1")
    submit(project)
    model.script(then=DONE)
    run(project)
    assert "Deal with the event" in model.requests[-1].opening and HOSTILE not in model.requests[-1].text

    with open_host(project.home) as host, host.database.write() as connection:
        pulls.add_feedback(connection, pull, "check", {"kind": "check", "log": HOSTILE})
    with open_host(project.home) as host:
        fleet = host.fleet()
        execute(host, admit(host, fleet, fleet.gee("fixer"), Wake("heartbeat")), Watcher())
    assert "heartbeat" in model.requests[-1].opening and HOSTILE not in model.requests[-1].text
