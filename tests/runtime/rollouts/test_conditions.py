"""When an earlier version may no longer run, and which work counts for a side."""

import re

import pytest

from reconciler import api
from reconciler.runtime.features.triggers.queue import MOST_FAILURES
from reconciler.runtime.rollouts.rule import verdict
from reconciler.runtime.state.rollouts import Side
from tests.runtime.rollouts.test_rollouts import DONE, brief, fixer, last_prompt, prompts, standing
from tests.support.activations import fleet, run
from tests.support.model import by_turn, call, error
from tests.support.project import limits, resource

HOOK = resource("Trigger", "alerts", event="webhook", assign="all")
PRICED = {"id": "in-house", "usd_per_mtok": {"input": 0.01, "output": 0.01}}


@pytest.fixture(autouse=True)
def answering(model):
    model.script(then=DONE)


def denying(group, name):
    return {"permissions": {group: {"mode": "exclude", "items": [name]}}}


def with_main_model(prompt, **alias):
    return fixer(prompt, model="main"), fleet(models={"main": alias})


def figure(project, name):
    return [side[name] for side in standing(project)["sides"]]


def fail_an_event(project, model, clock):
    api.trigger("alerts", "Disk full")
    model.script(error(400), then=DONE)
    run(project, code=2)
    clock.advance(hours=1)


@pytest.mark.parametrize(
    ("group", "spec"),
    [
        ("skills", {"files": {"skills/scout/SKILL.md": "Look around."}}),
        ("agents", {"supporting_agents": [{"name": "scout", "system_prompt": "Look around."}]}),
    ],
)
def test_a_version_cannot_run_if_what_only_it_has_is_denied(project, group, spec):
    project.apply(fixer("A", **spec))
    project.apply(fixer("B", guardrails=denying(group, "scout")))
    assert f"denies its {group.removesuffix('s')} scout" in standing(project)["problem"]
    assert figure(project, "share") == [100, 0]


def test_a_versions_model_is_not_asked_of_another_server(project, model):
    project.apply(*with_main_model("A", id="opus"))
    project.apply(*with_main_model("B", **PRICED, base_url=model.env["ANTHROPIC_BASE_URL"]))
    assert "no longer has its model claude-opus" in standing(project)["problem"]
    assert figure(project, "share") == [100, 0]


def test_a_version_cannot_run_once_its_model_has_no_price(project, model):
    project.apply(*with_main_model("A", **PRICED))
    project.apply(*with_main_model("B", id="sonnet"))
    assert "version 1 cannot run" in standing(project)["problem"]
    assert prompts(project, model, 2) == "BB"


def test_a_versions_model_is_not_charged_at_the_price_of_its_successor(project):
    project.apply(*with_main_model("A", id="opus"))
    run(project)
    before = api.usage(since="1d").total_usd
    project.apply(*with_main_model("B", **PRICED))
    api.rollout_undo("fixer")
    run(project)
    assert api.usage(since="1d").total_usd == pytest.approx(2 * before, rel=0.2)


def test_an_undone_version_gets_the_work_and_its_outcomes_if_the_other_cannot_run(project, model):
    project.apply(fixer("A", model="opus"))
    project.apply(fixer("B"))
    api.rollout_undo("fixer")
    project.apply(fixer("B", guardrails=denying("models", "opus")))
    assert "though it was undone" in standing(project)["problem"]
    assert (prompts(project, model, 1), api.activations()[-1].version) == ("B", 2)


def test_a_canary_is_not_undone_in_favour_of_a_version_that_cannot_run(project, model):
    project.apply(fixer("A", model="opus"))
    project.apply(fixer("B"))
    assert prompts(project, model, 10) == "AAAAABBBBB"
    project.apply(fixer("B", guardrails=denying("models", "opus")))
    for activation in api.activations():
        api.rate(activation.id, "good" if activation.version == 1 else "bad")
    assert brief(project) == ("canary", 2, 1)
    project.apply(fixer("B"))
    assert brief(project) == ("undone", 2, 1)


def test_a_retry_is_the_new_versions_work_if_its_own_cannot_run(project, model, clock):
    project.apply(fixer("A", model="opus"), HOOK)
    fail_an_event(project, model, clock)
    project.apply(fixer("B", guardrails=denying("models", "opus")), HOOK)
    run(project)
    assert (last_prompt(model), api.activations()[-1].version) == ("B", 2)


def test_a_retry_keeps_its_version_through_two_promotions(project, model, clock):
    short = fleet(retention={"revisions": 2})
    project.apply(fixer("A"), HOOK, short)
    fail_an_event(project, model, clock)
    for prompt in "BC":
        project.apply(fixer(prompt), HOOK, short)
        api.rollout_promote("fixer")
    run(project)
    assert (last_prompt(model), api.activations()[-1].version) == ("A", 1)


def test_a_correction_does_not_revive_an_undone_version_for_work_that_waits(project, model):
    model.script(then=by_turn(call("Remember", text="A fact"), DONE))
    for prompt in "AB":
        project.apply(fixer(prompt, level="supervised"))
    api.rollout_promote("fixer")
    run(project)
    api.rollout_undo("fixer")
    project.apply(fixer("C", level="supervised"))
    (approval,) = api.approvals()
    project.gee("approve", approval.id).expect()
    assert set(re.findall(r"Prompt (\w+)", model.requests[-1].text)) == {"B", "C"}


def test_a_version_that_always_fails_does_not_keep_all_the_work(project, model, clock):
    for prompt in "AB":
        project.apply(fixer(prompt))
    model.script(then=error(400))
    for _ in range(MOST_FAILURES + 1):
        run(project, code=2)
        clock.advance(hours=1)
    *tries, following = (activation.version for activation in api.activations())
    assert set(tries) == {1, 2} - {following}


def test_chats_get_the_canary_and_are_not_compared(project, model):
    for prompt in "AB":
        project.apply(fixer(prompt))
    for session in ("first", "second"):
        api.chat("fixer", "Hello", session=session)
        assert last_prompt(model) == "B"
    assert figure(project, "pieces") == [0, 0]


@pytest.mark.parametrize(("period", "rejected"), [("activation", 1), ("day", 0)])
def test_only_an_activations_own_cap_counts_against_it_and_a_rating_wins(project, period, rejected):
    project.apply(fixer("A", guardrails=limits(**{f"max_cost_usd_per_{period}": 0.0001})))
    stopped = project.gee("run", "fixer", "-o", "json").json
    assert (stopped["status"], figure(project, "rejected")) == ("stopped", [rejected])
    api.rate(stopped["id"], "good")
    assert [figure(project, name) for name in ("accepted", "rejected", "at_limit")] == [[1], [0], [0]]


def test_a_side_has_no_work_of_another_gee_whose_version_has_the_same_number(project):
    project.apply(fixer("A"), fixer("A", name="other"))
    api.rate(run(project)["id"], "good")
    api.rate(run(project, name="other")["id"], "bad")
    assert (figure(project, "accepted"), figure(project, "rejected")) == ([1], [0])


def test_a_canary_that_only_looks_worse_is_promoted_once_both_sides_have_enough():
    assert verdict(Side(20, 10), Side(96, 24), 30) == "promote"
