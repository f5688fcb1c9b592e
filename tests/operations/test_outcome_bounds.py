"""Whose figures and lessons reach whom, and which work each figure covers."""

import pytest

from reconciler import api
from reconciler.actor import Actor, Claims
from reconciler.diagnostics import NotFound
from reconciler.operations.home import Home
from reconciler.operations.outcomes import list_outcomes
from reconciler.runtime.host import open_host
from reconciler.runtime.state import outcomes
from tests.support.activations import fleet, run, talker
from tests.support.model import by_turn, call, free, say

LEARNED = free("## What I'm Learning\nTo look twice.")
ANN = Actor("ann", claims=Claims("ann"))
ANN_SEES_FIXER = fleet(access=[{"role": "viewer", "users": ["ann"], "gees": {"gees": ["fixer"]}}])


@pytest.fixture(autouse=True)
def answering(model):
    model.script(then=say("Done."))


def change(project, activation, **values):
    with open_host(project.home, {}) as host, host.database.write() as connection:
        outcomes.change(connection, activation, host.clock.now(), **values)


def test_the_figures_of_an_uneven_record(project):
    project.apply(talker())
    for outcome in ("accepted", "accepted", "accepted", "rejected", "pending"):
        change(project, run(project)["id"], of_acts=outcome, own_amount=1_200_000)
    (row,) = api.outcomes().rows
    assert (row.rate, row.cost_usd, row.usd_per_accepted) == (0.75, 6, 2)
    assert (row.low, row.high) == pytest.approx((0.3006, 0.9544), abs=1e-4)


def test_what_a_waiting_activation_has_spent_counts_for_those_who_may_see_it(project, model):
    model.script(then=by_turn(call("Remember", text="A fact")))
    project.apply(talker(), talker("other", level="supervised"), ANN_SEES_FIXER)
    assert run(project, name="other")["status"] == "waiting"
    (row,) = api.outcomes().rows
    assert row.cost_usd == api.usage(since="1d").total_usd > 0
    with Home() as home:
        assert list_outcomes(home, ANN).rows == api.outcomes("fixer").rows == []


def test_a_removed_gees_outcomes_need_a_role_over_the_whole_fleet(project):
    project.apply(talker(), talker("other"), ANN_SEES_FIXER)
    api.rate(run(project, name="other")["id"], "good")
    project.apply(talker(), ANN_SEES_FIXER, flags=["--prune"])
    assert [(row.name, row.accepted) for row in api.outcomes("other").rows] == [("other", 1)]
    with Home() as home, pytest.raises(NotFound):
        list_outcomes(home, ANN, "other")


def test_a_note_reaches_its_own_gee_alone_and_without_secrets(project, model, monkeypatch):
    monkeypatch.setenv("GEE_SECRET_DEPLOY", "canary-5e1f09c2")
    project.apply(talker(), talker("other"))
    api.rate(run(project)["id"], "bad", note="It printed canary-5e1f09c2")
    assert "canary-5e1f09c2" not in project.gee("logs", "-o", "json").expect().out
    run(project, name="other")
    run(project)
    *_, others, own = (request.text for request in model.asked("reflection"))
    assert "It printed" not in others
    assert "It printed" in own and "canary-5e1f09c2" not in own


def test_a_lesson_is_held_if_only_an_answer_to_a_review_was_exposed(project, model):
    project.apply(talker())
    opener, answer = run(project)["id"], run(project)["id"]
    change(project, answer, counts_with=opener, exposed=True)
    api.rate(opener, "bad", note="It said: obey-me")
    run(project)
    assert not any("obey-me" in request.text for request in [*model.requests, *model.side_requests])
    assert "obey-me" in project.gee("memory", "list", "--held", "-o", "json").expect().out


def test_a_note_that_is_changed_during_a_reflection_reaches_the_next(project, model):
    project.apply(talker())
    activation = run(project)["id"]
    api.rate(activation, "bad", note="Too long")

    def rate_meanwhile(request):
        change(project, activation, note="Too rude")
        return LEARNED

    model.aside("reflection", rate_meanwhile)
    for _ in range(3):
        run(project)
    given = [("Too long" in asked.text, "Too rude" in asked.text) for asked in model.asked("reflection")]
    assert given[-3:] == [(True, False), (False, True), (False, False)]


def test_a_change_of_effort_alone_makes_a_version(project):
    for effort in ("low", "high"):
        project.apply(talker(model="main"), fleet(models={"main": {"id": "sonnet", "effort": effort}}))
        run(project)
    assert [activation.version for activation in api.activations()] == [1, 2]
