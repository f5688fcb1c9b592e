"""Objectives, from git and from the command line."""

import pytest

from tests.support.activations import objective, run, talker
from tests.support.model import call, say
from tests.support.project import team


def listed(project):
    return {one["id"]: one for one in project.gee("objective", "-o", "json").expect().json}


def prompt(project, name="fixer"):
    return project.gee("run", name, "--dry-run").expect().out


def test_an_objective_made_here_reaches_its_assignees_and_survives_a_prune(project):
    project.apply(talker(), talker("other"), team("dev", gees=["fixer"]))
    create = ("objective", "create", "Analyse Q1 sales!", "--priority", "high", "--assign", "team:dev")
    assert [project.gee(*create).expect().out for _ in range(2)] == [
        "analyse-q1-sales\n",
        "analyse-q1-sales-2\n",
    ]
    project.gee("objective", "update", "analyse-q1-sales-2", "--status", "cancelled").expect()
    assert (
        "March was restated" in project.gee("objective", "log", "analyse-q1-sales", "March was restated").out
    )
    project.apply(flags=["--prune"])
    assert "March was restated" in prompt(project) and "sales-2" not in prompt(project)
    assert "Q1" not in prompt(project, "other")

    project.gee("objective", "update", "analyse-q1-sales", "--assign", "other", "--priority", "low").expect()
    assert "priority: low" in prompt(project, "other") and "Q1" not in prompt(project)
    assert "cancelled" in project.gee("objective").expect().out


def test_an_apply_never_reopens_finished_work_and_an_idle_worker_calls_no_model(project, model):
    gee = talker(autonomous={"worker_mode": True})
    project.apply(gee, objective())
    model.script(call("UpdateObjective", objective="fix-it", status="done"), say("Done."))
    run(project)
    project.apply(gee, objective(description="Reworded."))
    assert run(project)["status"] == "idle"
    assert len(model.requests) == 2


def test_one_assignee_claims_it_and_no_other_can_touch_it(project, model):
    project.apply(talker(), talker("other"), objective(claim="one"))
    model.script(say("Mine."), call("UpdateObjective", objective="fix-it", status="done"), say("Done."))
    run(project)
    run(project, name="other")
    assert "'fix-it' is not open for you" in model.requests[-1].last_result
    assert listed(project)["fix-it"]["claimed_by"] == "fixer"
    project.gee("objective", "update", "fix-it", "--status", "open").expect()
    assert "Fix it" in prompt(project, "other")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["create", " "], "the title is empty"),
        (["create", "Work", "--assign", "fixr"], "did you mean 'fixer'?"),
        (["update", "fix-ti", "--status", "done"], "did you mean 'fix-it'?"),
        (["update", "fix-it"], "nothing to change"),
        (["update", "fix-it", "--priority", "low", "--status", "done"], "declared in git"),
        (["update", "old", "--status", "open"], "closed in its manifest"),
    ],
)
def test_a_mistake_is_a_clear_error_and_changes_nothing(project, arguments, said):
    project.apply(talker(), objective(), objective("old", closed="done"))
    before = listed(project)
    assert said in project.gee("objective", *arguments).expect(2).err
    assert listed(project) == before
