"""Models that think: room for it, the notes between calls, and thinking that is bound to the prompt."""

import pytest

from tests.support.activations import objective, run, talker, trail, verdicts, worker
from tests.support.model import UNBOUND, call, error, free, say
from tests.support.project import tools

NOTE = call("UpdateObjective", objective="fix-it", note="Still at it.").but(thinking="Hm")
DONE = say("Done.")


@pytest.fixture(autouse=True)
def applied(project, model, clock):
    project.apply(talker(), objective())


def thoughts(request):
    return request.text.count('"signature"')


def helped(description, **spec):
    agent = {"name": "scout", "description": description, "system_prompt": "Look."}
    return talker(supporting_agents=[agent], **spec)


@pytest.mark.parametrize(
    ("tokens", "code", "tried"),
    [
        (20_000, 0, [(16_000, None), (64_000, None)]),
        (100_000, 0, [(16_000, None), (64_000, None), (64_000, "low")]),
        (10**6, 2, [(16_000, None), (64_000, None), (64_000, "low")]),
    ],
)
def test_thinking_that_fills_the_reply_gets_more_room_and_then_less_effort(
    project, model, tokens, code, tried
):
    model.script(then=DONE.but(thinking_tokens=tokens))
    run(project, code=code)
    assert [(request["max_tokens"], request.effort) for request in model.requests] == tried


def test_side_calls_have_room_to_think(project, model):
    model.aside("priming", free("Steady.").but(thinking_tokens=15_000))
    model.script(DONE)
    run(project)
    assert "<prime>Steady." in model.requests[0].opening


def test_the_notes_between_calls_are_shown_and_logged_but_not_the_reasoning(project, model):
    model.script(NOTE.but(note="I will note it."), DONE)
    assert project.gee("run", "fixer").expect().out == "I will note it.\nDone.\n"
    assert "I will note it." in [entry["text"] for entry in trail(project, "model")]


def test_a_model_that_has_no_thinking_settings_is_sent_none(project, model):
    project.apply(talker(model_clamp="claude-haiku-4-5"), objective())
    model.script(DONE)
    run(project)
    assert ["thinking" in request for request in (*model.requests, *model.asked("priming"))] == [False, False]


def test_a_gateway_that_refuses_the_thinking_settings_is_asked_without_them(project, model):
    model.route(lambda request: request.betas, error(400, "Unexpected value for the `anthropic-beta` header"))
    model.script(NOTE, DONE)
    assert run(project)["result"] == "Done."
    assert ["thinking" in request for request in model.requests] == [True, False, False]


def test_an_apply_in_mid_run_changes_neither_the_tools_nor_the_prompt(project, model):
    def reword(_):
        project.process("apply").expect()
        return NOTE

    project.apply(helped("Finds things."), objective())
    project.declare(helped("Finds other things."), objective())
    model.script(NOTE, reword, DONE)
    run(project)
    first, _, last = model.requests
    assert (last["tools"], last.system, thoughts(last)) == (first["tools"], first.system, 2)


def test_a_wait_for_approval_keeps_the_thinking_but_the_new_revision_judges(project, model, database_url):
    project.apply(helped("Finds things.", level="supervised"), objective())
    model.script(NOTE, DONE)
    waiting = run(project)["approval"]
    guardrails = {**tools("exclude", "UpdateObjective"), "never_do": ["Touch the ledger"]}
    project.apply(helped("Finds other things.", level="supervised", guardrails=guardrails), objective())
    project.gee("approve", waiting).expect()
    first, last = model.requests
    assert (last["tools"], last.system, thoughts(last)) == (first["tools"], first.system, 1)
    assert verdicts(project) == ["denied"]
    assert "Touch the ledger" in last["messages"][-1]["content"][0]["text"]


def test_a_supporting_agent_keeps_its_thinking_across_a_wait(project, model, sandbox):
    agent = {"name": "scout", "description": "Finds things.", "system_prompt": "Look."}
    project.apply(worker(level="semi-autonomous", supporting_agents=[agent]), objective())
    task = call("Task", tasks=[{"agent": "scout", "prompt": "Go."}]).but(thinking="Hm")
    model.script(task, call("Bash", command="true").but(thinking="Hm"), say("Found."), DONE)
    project.gee("approve", run(project)["approval"]).expect()
    assert list(map(thoughts, model.requests)) == [0, 0, 1, 1]


def test_thinking_that_the_api_refuses_is_dropped_once(project, model):
    model.script(NOTE, error(400, UNBOUND), DONE, NOTE, then=error(400, UNBOUND))
    assert run(project)["result"] == "Done."
    assert run(project, code=2)["status"] == "failed"
    assert list(map(thoughts, model.requests)) == [0, 1, 0, 0, 1, 0]
