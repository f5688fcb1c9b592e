"""Whose sessions a person may see and end, and what a repeated or stale form does."""

import re

import pytest

from reconciler import api
from reconciler.actor import Actor
from reconciler.server.sessions import Sessions
from tests.server.conftest import ACCESS, two_teams
from tests.support.activations import fleet, talker, trail
from tests.support.daemons import states
from tests.support.project import team


def form_on(client, path, target):
    """The hidden fields of the page's form that posts there."""
    form = re.search(rf'(?s)action="{target}".*?</form>', client.get(path).text)[0]
    return dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', form))


def test_only_an_operator_of_the_whole_fleet_sees_and_ends_the_sessions_of_others(project, served):
    project.apply(*two_teams([*ACCESS, {"role": "operator", "users": ["admin"]}]))
    operator, admin = served.signed_in("someone", "ops"), served.signed_in("admin")
    auditors = served.signed_in("auditor"), served.signed_in("auditor")

    def answers():
        return [client.get("/api/v1/daemons").status_code for client in (*auditors, operator)]

    assert "auditor" in admin.get("/sessions").text
    assert "auditor" not in operator.get("/sessions").raise_for_status().text
    assert operator.post("/sessions/end", data={"person": "auditor"}).status_code == 403
    assert answers() == [200, 200, 200]
    assert admin.post("/sessions/end", data={"person": "auditor"}).status_code == 303
    assert answers() == [401, 401, 200]


@pytest.mark.parametrize(("second", "forms_still_work"), [("kim", True), ("lee", False)])
def test_a_new_sign_in_ends_the_last_and_keeps_only_the_same_persons_forms(second, forms_still_work):
    sessions = Sessions()
    cookie = sessions.begin(Actor("kim"))
    earlier = sessions.find(cookie)
    later = sessions.find(sessions.begin(Actor(second), earlier))
    assert sessions.find(cookie) is None
    assert (later.csrf == earlier.csrf) == (later.submissions is earlier.submissions) == forms_still_work


def test_each_form_of_a_page_acts_once(project, served):
    project.apply(fleet(access=[{"role": "operator", "users": ["kim"]}]), talker())
    kim = served.signed_in("kim")
    fields = form_on(kim, "/gees/fixer", "/gees/fixer/pause")
    assert kim.post("/gees/fixer/run", data=fields).status_code == 303
    assert kim.post("/gees/fixer/pause", data=fields).status_code == 303
    assert states(project) == {"fixer": "paused"}

    project.gee("resume", "fixer").expect()
    before = trail(project)
    assert "Paused fixer." in kim.post("/gees/fixer/pause", data=fields, follow_redirects=True).text
    assert trail(project) == before and states(project) == {"fixer": "due"}


@pytest.mark.parametrize(("path", "target"), [("/gees/fixer", ["fixer"]), ("/teams/red", ["--team", "red"])])
def test_a_stale_page_does_not_end_a_newer_pause(project, served, path, target):
    project.apply(talker(), team("red", gees=["fixer"]))
    owner, resume = served.with_token(), f"{path}/resume"
    project.gee("pause", *target).expect()
    stale = form_on(owner, path, resume)
    project.gee("resume", *target).expect()
    project.gee("pause", *target).expect()
    assert owner.post(resume, data=stale).status_code == 409 and states(project) == {"fixer": "paused"}
    assert owner.post(resume, data=form_on(owner, path, resume)).status_code == 303
    assert states(project) == {"fixer": "idle"}


def test_a_rollout_is_decided_only_by_an_operator_of_every_replica(project, served):
    access = [
        {"role": "operator", "users": ["kim"], "gees": {"gees": ["fixer-1"]}},
        {"role": "viewer", "users": ["kim"]},
    ]
    for instructions in ("Try.", "Try harder."):
        project.apply(fleet(access=access), talker(replicas=2, rollout={}, instructions=instructions))
    kim = served.signed_in("kim")
    assert "Only an operator of fixer can" in kim.get("/rollouts/fixer").text
    for target in ("/rollouts/fixer/promote", "/rollouts/fixer/undo"):
        seen = form_on(served.with_token(), "/rollouts/fixer", target)
        assert kim.post(target, data=seen).status_code == 403
    assert api.rollout_status("fixer")[0].state == "canary"
