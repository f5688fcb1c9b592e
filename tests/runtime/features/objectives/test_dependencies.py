"""Objectives that wait for each other."""

import pytest

from tests.support.activations import objective, talker
from tests.support.daemons import tick
from tests.support.model import call, say

SURVEY = objective("survey", title="Survey", assign={"gees": ["scout"]})
BUILD = objective("build", title="Build", assign={"gees": ["fixer"]}, depends_on=["survey"])


def test_an_objective_waits_for_another_and_is_shown_its_result(project, model):
    project.apply(talker(), talker("scout"), SURVEY, BUILD)
    assert "waits for survey" in project.gee("objective", "list").expect().out
    done = call("UpdateObjective", objective="survey", status="done", note="Three callers.")
    model.script(done, say("They are all in dates.py."), then=say("Begun."))
    assert [*tick(project), *tick(project)] == ["scout", "fixer"]
    shown = model.requests[-1].system
    assert "Three callers." in shown and "They are all in dates.py." in shown


def test_a_cancelled_objective_releases_nothing(project, model):
    project.apply(talker(), talker("scout"), SURVEY, BUILD)
    project.gee("objective", "update", "survey", "--status", "cancelled").expect()
    assert tick(project) == {}
    project.gee("objective", "update", "survey", "--status", "done").expect()
    model.script(say("Begun."))
    assert tick(project) == {"fixer": "objective"}


@pytest.mark.parametrize(("needs", "said"), [("build", "in a cycle"), ("biuld", "did you mean 'build'")])
def test_a_cycle_or_an_unknown_name_is_an_error(project, needs, said):
    project.declare(talker(), objective("survey", depends_on=[needs]), BUILD)
    assert said in project.gee("validate", "-f", "manifests").expect(2).err
