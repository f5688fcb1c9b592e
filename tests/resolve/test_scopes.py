import pytest

from tests.support.findings import explained, the_error, warnings
from tests.support.project import gee, limits, resource, team, tools


def scoped(own=None, of_team=None, of_endeavor=None, of_guardrail=None, **spec):
    """The analyst in one scope of each kind, and a stranger's scopes that must not reach it."""
    strict = {"never_do": ["Exist"], **tools("none"), **limits(max_cost_usd_per_day=0)}
    return (
        gee("analyst", guardrails=own, **spec),
        team("data", gees=["analyst"], guardrails=of_team),
        resource("Endeavor", "launch", teams=["data"], guardrails=of_endeavor),
        resource("Guardrail", "policy", applies_to="all", **(of_guardrail or {})),
        gee("stranger", teams=["other"]),
        team("other", guardrails=strict),
        resource("Guardrail", "narrow", applies_to={"gees": ["stranger"]}, **strict),
    )


def test_a_gee_with_only_a_name_is_bounded_and_does_nothing_by_itself(project):
    analyst = explained(project, gee("analyst"))
    assert analyst["guardrails"]["resource_limits"] == {
        "max_cost_usd_per_activation": 5,
        "max_cost_usd_per_day": 20,
        "max_activations_per_hour": 12,
        "max_seconds_per_activation": 1800,
    }
    autonomous = analyst["autonomous"]
    assert (autonomous["level"], autonomous["pr_workflow"]) == ("none", "off")
    assert autonomous["max_actions_per_activation"] == 50
    assert analyst["runtime"] == {
        "timezone": "UTC",
        "missed_runs": "once",
        "sandbox": "sealed",
        "reflection": "on",
        "image": None,
    }
    assert (analyst["siblings"], analyst["pools"]) == ([], {"Fleet": 200})


@pytest.mark.parametrize("field", ["never_do", "always_do", "protected_paths"])
def test_rules_add_up(project, field):
    documents = scoped({field: ["d", "a"]}, {field: ["b"]}, {field: ["c", "a"]}, {field: ["e"]})
    assert explained(project, *documents)["guardrails"][field] == ["a", "b", "c", "d", "e"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((9, 8, 7, 6), 6),
        ((9, 0, 7, None), 0),
        ((100, None, None, None), 100),
        ((None, 100, 100, 100), 20),
        ((100, 50, None, None), 50),
    ],
)
def test_the_lowest_limit_wins_and_only_the_gee_can_raise_a_default(project, values, expected):
    analyst = explained(project, *scoped(*(limits(max_cost_usd_per_day=value) for value in values)))
    assert analyst["guardrails"]["resource_limits"]["max_cost_usd_per_day"] == expected


@pytest.mark.parametrize(
    ("setting", "own", "teams", "expected"),
    [
        (8, None, None, 8),
        (None, 8, None, 8),
        (8, 6, None, 6),
        (2, 6, None, 2),
        (8, None, 1, 1),
        (0, None, 1, 0),
    ],
)
def test_the_two_cost_fields_are_one_limit(project, setting, own, teams, expected):
    scopes = (limits(max_cost_usd_per_activation=value) for value in (own, teams))
    analyst = explained(project, *scoped(*scopes, autonomous={"max_cost_per_activation_usd": setting}))
    assert analyst["autonomous"]["max_cost_per_activation_usd"] == expected
    assert analyst["guardrails"]["resource_limits"]["max_cost_usd_per_activation"] == expected


@pytest.mark.parametrize(
    ("own", "teams", "expected"),
    [
        (("only", "Read", "Git"), ("only", "Git", "Glob"), ("only", "Git")),
        (("only", "Read", "Git"), ("exclude", "Git"), ("only", "Read")),
        (("exclude", "Git"), ("exclude", "Bash"), ("exclude", "Bash", "Git")),
        (("all",), ("only", "Read"), ("only", "Read")),
        (("all",), ("only",), ("none",)),
        (("none",), ("all",), ("none",)),
        (("exclude",), ("all",), ("all",)),
    ],
)
def test_permissions_intersect(project, own, teams, expected):
    analyst = explained(project, *scoped(tools(*own), tools(*teams)))
    assert analyst["guardrails"]["permissions"]["tools"] == tools(*expected)["permissions"]["tools"]


def test_lists_with_nothing_in_common_leave_no_tools(project):
    documents = (
        gee("a", guardrails=tools("only", "Git")),
        team("t", gees=["a"], guardrails=tools("only", "Read")),
    )
    assert "has no tools left" in warnings(project, *documents)[0]
    for tool in ("Git", "Read"):
        project.gee("can-i", "a", tool, "-f", "manifests").expect(1)


def test_filters_narrow_the_permissions(project):
    filters = {
        "agents": {"available": ["coder", "reviewer", "admin"], "disabled": ["admin"]},
        "skills": {"bundled": ["commit"], "disabled": ["deploy"]},
        "mcp": {"enabled": []},
    }
    of_team = {"permissions": {"agents": {"mode": "exclude", "items": ["coder"]}}}
    assert explained(project, *scoped(None, of_team, **filters))["guardrails"]["permissions"] == {
        "tools": {"mode": "all", "items": []},
        "agents": {"mode": "only", "items": ["reviewer"]},
        "skills": {"mode": "only", "items": ["commit"]},
        "mcp_servers": {"mode": "none", "items": []},
    }


def test_ceilings_lower_a_setting_and_never_raise_it(project):
    documents = scoped(
        of_team={"ceilings": {"level": "semi-autonomous", "pr_workflow": "full"}},
        of_endeavor={"ceilings": {"level": "supervised", "sandbox": "networked"}},
        of_guardrail={"ceilings": {"memory_visibility": "system"}},
        autonomous={"level": "autonomous", "pr_workflow": "draft"},
        runtime={"sandbox": "unconfined"},
        memory_visibility="omniscient",
    )
    analyst = explained(project, *documents)
    assert (analyst["autonomous"]["level"], analyst["autonomous"]["pr_workflow"]) == ("supervised", "draft")
    assert (analyst["runtime"]["sandbox"], analyst["memory_visibility"]) == ("networked", "system")


def test_membership_comes_from_both_sides_and_siblings_only_from_teams(project):
    analyst = explained(
        project,
        gee("analyst", teams=["a"], endeavors=["own-side"]),
        *(gee("x", teams=["a"]), gee("y"), gee("z")),
        *(team("a"), team("b", gees=["analyst", "y"])),
        resource("Endeavor", "own-side"),
        resource("Endeavor", "its-side", gees=["analyst", "z"]),
        resource("Endeavor", "by-team", teams=["b"]),
    )
    assert (analyst["teams"], analyst["siblings"]) == (["a", "b"], ["x", "y"])
    assert analyst["endeavors"] == ["by-team", "its-side", "own-side"]


@pytest.mark.parametrize(
    ("selector", "selected"),
    [
        ("all", True),
        ({"gees": ["analyst"]}, True),
        ({"teams": ["data"]}, True),
        ({"endeavors": ["launch"]}, True),
        ({"labels": {"env": "prod", "tier": "1"}}, True),
        ({"gees": ["stranger"], "labels": {"env": "prod"}}, True),
        ({"labels": {"env": "prod", "tier": "2"}}, False),
        ({"labels": {"env": "prod", "zone": "eu"}}, False),
        ({"teams": ["other"]}, False),
        ({"labels": {}}, False),
        ({}, False),
    ],
)
def test_selectors(project, selector, selected):
    analyst = explained(
        project,
        *scoped(metadata={"labels": {"env": "prod", "tier": 1}}),
        resource("Guardrail", "chosen", applies_to=selector, never_do=["Guess"]),
        resource("Objective", "work", title="Work", assign=selector),
    )
    assert (analyst["guardrails"]["never_do"], analyst["objectives"]) == (
        (["Guess"], ["work"]) if selected else ([], [])
    )


def test_objectives_come_by_priority_without_the_closed_or_unassigned(project):
    specs = {
        "a": {"priority": "low"},
        "b": {},
        "c": {"priority": "critical"},
        "d": {"closed": "done"},
        "e": {"closed": "cancelled"},
        "f": {"assign": None},
    }
    objectives = (resource("Objective", n, title=n, **{"assign": "all"} | spec) for n, spec in specs.items())
    assert explained(project, gee("analyst"), *objectives)["objectives"] == ["c", "b", "a"]


def test_repos_are_its_own_and_its_teams(project):
    documents = gee("analyst", repos=["c", "a"]), team("t", gees=["analyst"], repos=["a", {"url": "b"}])
    assert explained(project, *documents, team("other", repos=["d"]))["repos"] == ["a", "b", "c"]


def secrets(secret, *variables):
    return {variable: {"secret": secret} for variable in variables}


def test_the_most_specific_credential_wins(project):
    analyst = explained(
        project,
        gee("analyst", credentials=secrets("own", "A")),
        team("t", gees=["analyst"], credentials=secrets("team", "A", "B")),
        resource("Fleet", "f", credentials=secrets("fleet", "A", "B", "C")),
    )
    assert analyst["credentials"] == {"A": "own", "B": "team", "C": "fleet"}


@pytest.mark.parametrize(
    ("field", "value"),
    [("credentials", lambda word: secrets(word, "A")), ("repos", lambda word: [{"url": "A", "ref": word}])],
)
def test_teams_that_disagree_are_an_error_unless_the_gee_settles_it(project, field, value):
    teams = [team(name, gees=["analyst"], **{field: value(name)}) for name in ("one", "two")]
    assert "Team/one and Team/two disagree on A" in the_error(project, gee("analyst"), *teams)
    assert warnings(project, gee("analyst", **{field: value("own")}), *teams) == []


def test_each_shared_budget_is_a_pool_and_not_the_gees_own_limit(project):
    analyst = explained(
        project,
        gee("analyst"),
        team("t", gees=["analyst"], shared_max_cost_usd_per_day=0),
        resource("Endeavor", "e", teams=["t"], shared_max_cost_usd_per_day=7),
        resource("Fleet", "f", shared_max_cost_usd_per_day=9),
    )
    assert analyst["pools"] == {"Team/t": 0, "Endeavor/e": 7, "Fleet": 9}
    assert analyst["guardrails"]["resource_limits"]["max_cost_usd_per_day"] == 20


@pytest.mark.parametrize(
    "strict",
    [
        limits(max_cost_usd_per_day=1),
        tools("exclude", "Bash"),
        {"ceilings": {"level": "supervised"}},
        {"never_do": ["Guess"]},
        {"call_rules": [{"deny": ["Bash"], "matching": ["git push:*"]}]},
    ],
)
def test_a_gee_does_not_take_the_guardrails_of_one_that_is_nearly_alike(project, strict):
    free = {"autonomous": {"level": "autonomous"}}
    project.apply(gee("ann", **free), gee("bob", guardrails=strict, **free))
    project.declare(gee("ann", **free), gee("bob", **free))
    (bob,) = project.gee("diff", "-o", "json").expect(1).json["authority"]
    assert (bob["gee"], bob["verdict"]) == ("bob", "wider")
