"""A role reaches the Gees of its own entry, and no others that the same person can see."""

import pytest

from tests.server.conftest import MINE, two_teams
from tests.support.activations import fleet, talker, trail


@pytest.mark.parametrize("decision", ["approve", "deny"])
def test_an_approver_of_one_team_cannot_decide_for_another_that_they_can_view(
    project, served, lived_in, decision
):
    project.apply(
        *two_teams(
            [{"role": "approver", "users": ["kim"], "gees": MINE}, {"role": "viewer", "users": ["kim"]}]
        )
    )
    kim, theirs = served.signed_in("kim"), lived_in["hidden"]["approval"]
    for prefix in ("/api/v1", ""):
        refused = kim.post(f"{prefix}/approvals/{theirs}/{decision}")
        assert refused.status_code == 403 and "needs the role approver over hidden" in refused.text
    assert kim.get(f"/api/v1/approvals/{theirs}").json()["status"] == "pending"
    assert kim.post(f"/api/v1/approvals/{lived_in['shown']['approval']}/{decision}").status_code == 200


@pytest.mark.parametrize(("more", "refusal"), [([], 404), ([{"role": "viewer", "users": ["kim"]}], 403)])
def test_a_role_over_one_replica_covers_no_other(project, served, more, refusal):
    access = [{"role": "operator", "users": ["kim"], "gees": {"gees": ["pool-1"]}}, *more]
    project.apply(talker("pool", replicas=2), fleet(access=access))
    kim = served.signed_in("kim")
    for name in ("pool", "pool-2"):
        for action in ("pause", "resume", "cancel"):
            assert kim.post(f"/api/v1/{action}/{name}").status_code == refusal, (action, name)
        assert kim.post("/api/v1/objectives", json={"title": "Work", "assign": [name]}).status_code == refusal
        for path in ("status", "activations"):
            assert kim.get(f"/api/v1/{path}?gee={name}").status_code == (200 if more else 404), (path, name)
    assert not trail(project)
    assert kim.post("/api/v1/pause/pool-1").json() == [{"name": "pool-1", "paused": True}]
    drawn = kim.get("/api/v1/graph?gees=pool").raise_for_status().text
    assert "pool-1" in drawn and ("pool-2" in drawn) == bool(more)
