"""`reconciler.api` gives what the commands give."""

import json

import pytest

from reconciler import api
from tests.support.activations import objective, talker, verdicts
from tests.support.model import call, say
from tests.support.project import gee, team, tools


def as_printed(value):
    return json.loads(json.dumps(value))


def test_plan_apply_and_read(project):
    project.declare(gee("ann", teams=["red"]), gee("bob"), team("red", guardrails=tools("exclude", "Git")))
    manifests = api.load(project.root / "manifests")
    assert api.validate(manifests)[0].severity == "warning"
    assert as_printed(api.plan(api.load()).as_json()) == project.diff()
    assert api.apply(api.load(), commit="abc").revision.commit == "abc"
    assert api.apply(manifests).revision is None and not api.plan(manifests, project.home).changes
    for fleet in (api.applied(), api.resolve(api.load())):
        assert api.can_i(fleet, "ann", "Git") == project.gee("can-i", "ann", "Git", "-o", "json").json
        assert api.who_can(fleet, "Git") == project.gee("who-can", "Git", "-o", "json").json
        assert api.explain(fleet, "ann")["teams"] == ["red"]
    assert api.get(api.applied(), "gees") == project.gee("get", "gees", "-o", "json").json
    assert as_printed(api.schema()) == project.gee("schema").json


def test_errors_are_raised_with_their_places(project):
    project.declare(gee("ann", teams=["nowhere"], rol="Typo"), gee("bob", teams=["nowhere"]))
    with pytest.raises(api.GeeError) as raised:
        api.apply(api.load())
    assert [found.location.file for found in raised.value.diagnostics][:2] == ["manifests/fleet.yaml"] * 2
    project.declare(gee("ann"))
    with pytest.raises(api.WideningRefused):
        api.apply(api.load(), fail_on_widening=True)
    assert not project.home.exists()
    api.apply(api.load(), fail_on_widening=True, allow_widening=["ann"])


def test_a_string_is_one_name_and_not_its_letters(project):
    project.declare(gee("a"), gee("b"), gee("ab"))
    with pytest.raises(api.WideningRefused, match="for a, b\n"):
        api.apply(api.load(), fail_on_widening=True, allow_widening="ab")
    api.apply(api.load())
    assert [change.key.name for change in api.delete("gee/ab").plan.changes] == ["ab"]
    assert api.rollback().revision.number == 3
    assert [one.command for one in api.history()] == ["apply", "delete", "rollback"]


def test_running_approving_and_watching(project, model):
    project.apply(talker(level="supervised"))
    model.script(call("Remember", text="Tea at four."), say("Noted."))
    waiting = api.run("fixer", "Remember this.")
    assert api.approvals() == [waiting.approval] and api.status("fixer").gees[0].state == "waiting"
    assert api.approve(waiting.approval.id).run.result == "Noted."
    api.pause("fixer")
    api.create_objective("Tidy up", assign="fixer")

    def printed(*command):
        return project.gee(*command, "-o", "json").expect().json

    assert api.status().as_json() == printed("status")
    assert api.usage().as_json() == printed("usage")
    for views, command in [
        (api.logs(), ["logs"]),
        (api.memories(), ["memory", "list"]),
        (api.objectives(), ["objective", "list"]),
        (api.approvals(everything=True), ["approvals", "--all"]),
    ]:
        assert views and [view.as_json() for view in views] == printed(*command)


def test_an_observer_answers_for_the_owner_of_the_process(project, model):
    class Cautious(api.Observer):
        def ask(self, call):
            return "deny"

    project.apply(talker(level="supervised"))
    model.script(call("Remember", text="Tea at four."), say("Not noted."))
    assert api.run("fixer", observer=Cautious()).status == "done"
    assert verdicts(project) == ["refused"] and api.memories() == []


def test_errors_have_codes(project, model):
    project.apply(talker(level="supervised"), objective())
    model.script(call("Remember", text="Tea at four."))
    api.run("fixer")
    for code, attempt in [
        ("not_found", lambda: api.run("nobody")),
        ("not_found", lambda: api.approve("nothing")),
        ("not_found", lambda: api.rollback(99)),
        ("conflict", lambda: api.run("fixer")),
        ("forbidden", lambda: api.update_objective("fix-it", priority="low")),
        ("invalid", lambda: api.logs(since="soon")),
        ("invalid", api.pause),
    ]:
        with pytest.raises(api.GeeError) as raised:
            attempt()
        assert raised.value.code == code, raised.value
