"""A name that comes back brings a deleted Gee's memories and messages with it."""

import pytest

from tests.support.project import gee, resource, team

ROLES = [{"role": "viewer", "groups": [name], "gees": {"teams": [name]}} for name in ("red", "blue")]


def fleet(*gees, access=()):
    return resource("Fleet", "acme", access=list(access)), team("red"), team("blue"), gee("other"), *gees


def plans(project, *versions):
    """Of the last version after the others: against the home, and against git alone."""
    for documents in versions[:-1]:
        project.apply(*documents, flags=["--prune"])
        project.commit()
    project.declare(*versions[-1])
    return project.diff(flags=["--prune"]), project.diff(flags=["--base", "HEAD"])


def handovers(plan):
    return {
        entry["gee"]: entry["verdict"]
        for entry in plan["authority"]
        if any("changes hands" in reason["what"] for reason in entry["reasons"])
    }


RED, BLUE = {"teams": ["red"]}, {"teams": ["blue"]}


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        (RED, BLUE, {"bot": "wider"}),
        (RED, {"teams": ["red", "blue"]}, {"bot": "wider"}),
        (RED, {}, {"bot": "wider"}),
        ({"metadata": {"labels": {"by": "a"}}}, {"metadata": {"labels": {"by": "b"}}}, {"bot": "wider"}),
        (RED | {"replicas": 1}, BLUE | {"replicas": 2}, {"bot-1": "wider"}),
        (RED, RED | {"role": "Back again"}, {}),
        ({"teams": ["red", "blue"]}, RED, {}),
    ],
)
def test_a_deleted_gee_s_history_changes_hands(project, was, now, expected):
    later = fleet(gee("unrelated"))
    in_home, in_git = plans(project, fleet(gee("bot", **was)), fleet(), later, (*later, gee("bot", **now)))
    assert handovers(in_home) == expected
    said = [entry["reasons"][0] for entry in in_home["authority"] if entry["gee"] in expected]
    assert in_git["fleet_authority"] == said


def test_people_who_would_read_it_widen_the_whole_fleet(project):
    versions = (
        fleet(gee("bot", **RED), access=ROLES),
        fleet(access=ROLES),
        fleet(gee("bot", **BLUE), access=ROLES),
    )
    for plan in plans(project, *versions):
        assert plan["fleet_authority"][-1]["what"] == "viewer of bot: group blue"
    project.gee("apply", "--fail-on-widening", "--allow-widening", "bot").expect(3)
    project.gee("purge", "bot").expect(0)
    assert handovers(project.diff()) == {}
    project.gee("apply", "--fail-on-widening", "--allow-widening", "bot").expect(0)


def test_a_name_that_a_rename_left_free_has_no_history(project):
    renamed = gee("helper", metadata={"renamed_from": "bot"}, **RED)
    versions = fleet(gee("bot", **RED)), fleet(renamed), fleet(gee("helper", **RED), gee("bot", **BLUE))
    for plan in plans(project, *versions):
        assert (handovers(plan), plan["fleet_authority"]) == ({}, [])


@pytest.mark.parametrize(("teams", "expected"), [(BLUE, {"helper": "wider"}), (RED, {})])
def test_a_rename_into_another_team_changes_hands(project, teams, expected):
    renamed = gee("helper", metadata={"renamed_from": "bot"}, **teams)
    for plan in plans(project, fleet(gee("bot", **RED)), fleet(renamed)):
        assert handovers(plan) == expected


@pytest.mark.parametrize(("file", "expected"), [("blue", {"bot": "wider"}), ("red", {})])
def test_one_change_can_delete_a_gee_and_declare_another_in_its_place(project, file, expected):
    project.declare(gee("bot", **RED), path="manifests/red.yaml")
    project.apply(*fleet())
    project.commit()
    (project.root / "manifests/red.yaml").unlink()
    project.declare(gee("bot", **BLUE), path=f"manifests/{file}.yaml")
    assert [handovers(project.diff(flags=flags)) for flags in ([], ["--base", "HEAD"])] == [expected] * 2
