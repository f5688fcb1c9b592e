"""Access to the console, monthly pools and routed notices, in a review."""

import pytest

from tests.support.activations import fleet
from tests.support.project import gee, team

RED = {"teams": ["red"]}


def entry(role, gees="all", users=("a",), **more):
    return {"role": role, "users": list(users), "gees": gees, **more}


def declared(access=(), red=("one",), **spec):
    return fleet(access=list(access), **spec), team("red", gees=list(red)), gee("one"), gee("two")


@pytest.mark.parametrize(
    ("before", "after", "given"),
    [
        (declared(), declared([entry("viewer", RED)]), ["viewer of Team/red: user a"]),
        (declared([entry("viewer")]), declared([entry("operator")]), ["operator of every Gee: user a"]),
        (declared([entry("viewer", RED)]), declared([entry("viewer")]), ["viewer of every Gee: user a"]),
        (
            declared([entry("viewer")]),
            declared([entry("viewer", groups=["a"])]),
            ["viewer of every Gee: group a"],
        ),
        (
            declared([entry("approver", RED)]),
            declared([entry("approver", RED)], ["one", "two"]),
            ["approver of two: user a"],
        ),
        (
            declared(),
            declared([entry("viewer", {"labels": {"later": "on"}})]),
            ['viewer of Gees labelled {"later": "on"}: user a'],
        ),
        (declared([entry("approver")]), declared([entry("viewer", RED)]), []),
        (
            declared([entry("viewer", users="ab")]),
            declared([entry("viewer", users="b"), entry("viewer")]),
            [],
        ),
        (declared([entry("viewer")]), declared(), []),
    ],
)
def test_giving_access_widens_whatever_gees_are_allowed(project, before, after, given):
    project.apply(*before)
    assert [reason["what"] for reason in project.diff(*after)["fleet_authority"]] == given
    allowed = "--allow-widening", "one", "--allow-widening", "two"
    project.gee("apply", "--fail-on-widening", *allowed).expect(3 if given else 0)


def test_a_selector_of_the_fleet_is_checked_and_follows_a_rename(project):
    project.apply(*declared([entry("viewer", RED)]))
    renamed = team("rose", metadata={"renamed_from": "red"}, gees=["one"])
    assert not project.diff(fleet(access=[entry("viewer", RED)]), renamed, gee("one"), gee("two"))[
        "fleet_authority"
    ]
    assert "Team/red is now Team/rose" in project.gee("validate").expect().err

    project.write(
        "manifests/fleet.yaml",
        """
        apiVersion: gee/v1
        kind: Fleet
        metadata: {name: main}
        spec:
          access:
            - {role: viewer, users: [a], gees: {teams: [nobody]}}
            - {role: approver, users: [a]}
        """,
    )
    assert (
        "fleet.yaml:6:49: error: Fleet/main lists an unknown Team 'nobody'"
        in project.gee("validate").expect(2).err
    )
    project.declare(fleet(access=[{"role": "viewer"}]))
    assert "gives its role to no one" in project.gee("validate").expect(2).err
    project.declare(fleet(notify=[{"url": {"secret": "a"}, "gees": {"labels": {"a": "b"}}}]))
    assert (
        "an entry of `notify` in Fleet/main selects no Gee"
        in project.gee("validate", "--strict").expect(2).err
    )


def reasons(project, *documents):
    found = project.diff(*documents)["authority"]
    return {
        one["gee"]: [(each["effect"], each["what"]) for each in one["reasons"]]
        for one in found
        if one["reasons"]
    }


def test_a_webhook_is_wider_for_the_gees_that_it_comes_to_hear_of(project):
    def hook(gees):
        return [{"url": {"secret": "chat"}, "events": ["result"], "gees": gees}]

    project.apply(*declared(notify=hook(RED)))
    gained = {"two": [("wider", "notify chat of result")]}
    assert reasons(project, *declared(notify=hook("all"))) == gained
    assert reasons(project, *declared(red=["one", "two"], notify=hook(RED))) == gained
    assert reasons(project, *declared(red=[], notify=hook(RED))) == {
        "one": [("narrower", "notify chat of result")]
    }


def test_a_monthly_pool_is_judged_explained_and_imported(project):
    def pooled(cap):
        return team("red", gees=["one"], **({"shared_max_cost_usd_per_month": cap} if cap else {})), gee(
            "one"
        )

    project.apply(*pooled(100))
    assert reasons(project, *pooled(200)) == {"one": [("wider", "monthly pool of Team/red $100 -> $200")]}
    assert reasons(project, *pooled(None)) == {
        "one": [("wider", "monthly pool of Team/red $100 -> no limit")]
    }
    assert project.diff(*pooled(5))["max_usd_per_day"] == {"before": 20, "after": 5}
    explained = project.gee("explain", "one", "-o", "json").json
    assert explained["monthly_pools"] == {"Team/red": 100}
    assert explained["sources"]["/monthly_pools/Team~1red"][0]["resource"] == "Team/red"
    assert project.read_json("teams/red/config.json")["shared_max_cost_usd_per_month"] == 100

    project.apply(*pooled(620))  # All that it can spend in 31 days.
    assert reasons(project, *pooled(None)) == {}


def test_a_label_that_brings_a_gee_under_a_webhook_is_named_as_the_cause(project):
    hook = fleet(notify=[{"url": {"secret": "chat"}, "gees": {"labels": {"a": "b"}}}])
    project.apply(hook, gee("ann"))
    (entry,) = project.diff(hook, gee("ann", metadata={"labels": {"a": "b"}}))["authority"]
    assert [reason["why"] for reason in entry["reasons"]] == ["`notify` now selects it"]
