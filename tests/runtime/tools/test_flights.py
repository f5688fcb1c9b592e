"""Flights and swarms, through the commands and through Task."""

import json
import threading

import pytest

from tests.support.activations import run, talker, trail, worker
from tests.support.daemons import DaemonProcess
from tests.support.model import by_turn, call, error, say
from tests.support.project import limits

SURVEY = {
    "name": "survey",
    "agent_type": "explore",
    "count": 3,
    "task_template": 'Look into {mission}. Answer as {"found": ...}',
    "synthesis_enabled": True,
}
FEATURE = {
    "name": "feature",
    "clusters": [
        {"name": "build", "agent_type": "code", "depends_on": ["design"]},
        {"name": "design", "agent_type": "architect", "task_template": "Design {mission}"},
    ],
}


def by(agent):
    return lambda request: request.system.startswith(f"You are {agent},")


def planning(request):
    return request.system.startswith("You plan for a swarm")


def asked(model, matches):
    return [one for one in model.requests if matches(one)]


def test_a_template_of_gee_codes_is_imported_and_runs_unchanged(project, model, sandbox):
    folder = project.home / "modes" / "scout"
    (folder / "flights").mkdir(parents=True)
    (folder / "mode.json").write_text('{"name": "scout", "autonomous": {"level": "autonomous"}}')
    (folder / "flights" / "survey.json").write_text(json.dumps(SURVEY))
    (folder / "flights" / "newer.json").write_text(
        json.dumps(SURVEY | {"name": "newer", "count": 2, "icon": "x"})
    )
    project.gee("import", "--to", "manifests").expect()
    assert "agent_type: explore" in (project.root / "manifests/gees/scout.yaml").read_text()
    project.gee("apply", "-f", "manifests", "--adopt").expect()
    assert project.read_json("modes/scout/flights/survey.json") == SURVEY

    model.route(by("explore"), say("In dates.py."))
    model.route(by("synthesis"), say("All say dates.py."))
    shown = project.gee("flight", "scout", "survey", "date parsing").expect()
    assert shown.out == "All say dates.py.\n" and len(model.requests) == 4
    assert [one["state"] for one in trail(project, "progress")] == ["running", "synthesizing", "completed"]
    assert "survey: completed, 3 of 3 agents answered" in shown.err
    first = asked(model, by("explore"))[0]
    assert first.opening.startswith('Look into date parsing. Answer as {"found": ...}')
    assert set(first.tools) == {"Read", "Glob", "Grep"}
    project.gee("flight", "scout", "newer", "x").expect()
    assert len(asked(model, by("explore"))) == 5


def test_a_gee_starts_a_flight_through_task_within_its_own_limits(project, model):
    project.apply(talker(flights=[SURVEY | {"synthesis_enabled": False}]))
    model.route(by("explore"), say("Here."))
    model.script(call("Task", flight="survey", mission="x"), say("Done."))
    assert run(project)["model_calls"] >= 5 and model.requests[-1].last_result.count("Here.") == 3
    project.apply(talker(flights=[SURVEY], guardrails=limits(max_api_calls_per_activation=2)))
    stopped = project.gee("flight", "fixer", "survey", "x", "-o", "json").expect(2).json
    assert (stopped["status"], stopped["model_calls"]) == ("stopped", 2)


@pytest.mark.parametrize(
    ("spec", "name", "said"),
    [
        ({}, "survy", "did you mean 'survey'"),
        ({"agents": {"disabled": ["explore"]}}, "survey", "cannot start the flight"),
        ({"flights": [SURVEY | {"agent_type": "artist"}]}, "survey", "no agent named artist"),
    ],
)
def test_a_flight_that_cannot_run_spends_nothing(project, model, spec, name, said):
    project.apply(talker(**{"flights": [SURVEY], **spec}))
    assert said in project.gee("flight", "fixer", name, "x").expect(2).err
    assert not model.requests


@pytest.mark.parametrize(
    ("needs", "said"), [(["build"], "in a cycle"), (["desing"], "'desing', which is no cluster")]
)
def test_a_swarm_that_cannot_be_ordered_is_an_error(project, needs, said):
    build, design = FEATURE["clusters"]
    project.declare(talker(swarms=[FEATURE | {"clusters": [build, design | {"depends_on": needs}]}]))
    assert said in project.gee("validate", "-f", "manifests").expect(2).err


def test_a_failed_cluster_fails_the_swarm_and_only_it_runs_again(project, model):
    project.apply(talker(swarms=[FEATURE]))
    model.route(by("architect"), say("Use a writer."))
    model.route(planning, say("Write it."))
    model.script(error(400), say("Built."))
    assert "feature/build failed" in project.gee("swarm", "fixer", "feature", "CSV").expect(2).err
    assert "Built." in project.gee("swarm", "fixer", "feature", "CSV").expect().out
    assert len(asked(model, by("architect"))) == 1
    model.script(say("Built again."))
    project.gee("swarm", "fixer", "feature", "CSV").expect()
    assert len(asked(model, by("architect"))) == 2


def test_a_swarm_survives_a_kill_and_an_approval(project, model, sandbox, database_url):
    project.apply(worker(level="semi-autonomous", swarms=[FEATURE]))
    model.route(by("architect"), say("Use a writer."))
    model.route(planning, say("Write the exporter."))
    model.script(say("Stalls").but(hold=threading.Event()))
    process = DaemonProcess(project, "swarm", ("swarm", "fixer", "feature", "CSV"), GEE_HOST_NAME="")
    try:
        model.wait_for_requests(3)
    finally:
        process.kill()

    model.script(then=by_turn(call("Bash", command="echo built"), say("Built.")))
    waiting = project.gee("swarm", "fixer", "feature", "CSV", "-o", "json").expect().json
    assert waiting["status"] == "waiting"
    shown = project.gee("approve", waiting["approval"]).expect().out
    assert "# design\nUse a writer.\n\n# build\nBuilt." in shown
    assert (len(asked(model, by("architect"))), len(asked(model, planning))) == (1, 2)
    last = model.requests[-1]
    assert (
        "Write the exporter." in last.opening
        and "Use a writer." in last.opening
        and "built" in last.last_result
    )


def test_a_template_among_its_files_does_not_give_the_gee_task(project, model):
    project.apply(talker(files={"flights/survey.json": json.dumps(SURVEY)}))
    model.script(say("Done."))
    run(project)
    assert "Task" not in model.requests[0].tools


def test_it_says_where_the_changes_of_a_started_swarm_are(project, model, upstream):
    build = {"name": "build", "agent_type": "code", "task_template": "Build {mission}"}
    project.apply(worker(repos=[upstream.url], swarms=[{"name": "feature", "clusters": [build]}]))
    model.script(call("Bash", command="echo 1 >> calc.py && git commit -qam Build"), say("Built."))
    assert "nothing was pushed" in project.gee("swarm", "fixer", "feature", "it").expect().err
