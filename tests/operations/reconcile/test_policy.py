"""A pinned policy, and each way in which a change might try to lift it."""

import pytest

from reconciler.actor import Actor
from reconciler.operations.access import scope_of
from reconciler.operations.budgets import spend_summary
from reconciler.operations.home import Home
from tests.support.activations import fleet, run, talker
from tests.support.model import say
from tests.support.project import gee, limits, resource, team, tools

FLOOR = resource(
    "Guardrail",
    "floor",
    applies_to="all",
    ceilings={"level": "semi-autonomous"},
    permissions={
        "tools": {"mode": "exclude", "items": ["SendMessage"]},
        "secrets": {"mode": "exclude", "items": ["prod-*"]},
        "models": {"mode": "only", "items": ["sonnet", "haiku"]},
    },
    **limits(max_cost_usd_per_day=7),
)
GREEDY = {"guardrails": limits(max_cost_usd_per_day=900) | tools("all")}


def pin(project, *documents):
    project.declare(*documents or [FLOOR], path="policy.yaml")
    return project.gee("policy", "set", "policy.yaml")


def binds(project, name="fixer"):
    explained = project.gee("explain", name, "-o", "json").expect().json
    in_home = project.read_json(f"modes/{name}/guardrails.json")
    return (
        project.gee("can-i", name, "SendMessage").code == 1
        and in_home["resource_limits"]["max_cost_usd_per_day"] == 7
        and explained["autonomous"]["level"] == "semi-autonomous"
    )


@pytest.fixture
def pinned(project):
    project.apply(talker(**GREEDY))
    pin(project).expect()
    project.apply()


def test_it_binds_at_once_and_explain_names_it(project):
    project.apply(talker(**GREEDY))
    assert "Revision 2" in pin(project).expect().out
    assert "Policy/floor is now pinned" in project.gee("history", "2").expect().out
    assert project.gee("can-i", "fixer", "SendMessage", "-f", "manifests").code == 1
    assert (
        binds(project)
        and "denied by Policy/floor (policy.yaml:" in project.gee("can-i", "fixer", "SendMessage").out
    )
    assert "Policy/floor" in project.gee("explain", "fixer").out
    project.gee("diff").expect(0)

    shown = project.gee("policy", "show").expect()
    project.write("again.yaml", shown.out)
    assert project.gee("policy", "set", "again.yaml", "-o", "json").expect().json["in_force"]

    project.gee("policy", "clear").expect()
    assert "no longer pinned" in project.gee("apply", "--fail-on-widening").expect(3).out and binds(project)
    project.apply()
    assert not binds(project) and project.gee("policy", "show", "-o", "json").json["guardrails"] == []


@pytest.mark.usefixtures("pinned")
def test_no_manifest_overlay_rename_prune_or_accepted_widening_lifts_it(project):
    namesake = resource("Guardrail", "floor", applies_to="all", **tools("all"))
    project.apply(
        talker(**GREEDY), namesake, flags=["--prune", "--fail-on-widening", "--allow-widening", "fixer"]
    )
    assert binds(project)
    project.declare(resource("Guardrail", "floor", applies_to={"gees": []}), path="over/floor.yaml")
    project.gee("apply", "--overlay", "over").expect()
    assert binds(project)
    heir = resource("Guardrail", "other", {"renamed_from": "floor"}, applies_to="all")
    project.apply(
        talker("renamed", metadata={"renamed_from": "fixer"}, **GREEDY),
        talker("new"),
        heir,
        flags=["--prune", "--no-overlay"],
    )
    assert binds(project, "renamed") and binds(project, "new")
    for name in ("policy/floor", "guardrail/floor"):
        project.gee("delete", name).expect(2)
    project.gee("delete", "guardrail/other").expect()
    project.declare(FLOOR | {"kind": "Policy", "spec": {"applies_to": "all"}})
    assert "unknown kind 'Policy'" in project.gee("apply").expect(2).err and binds(project, "new")


def test_no_rollback_or_earlier_plan_lifts_it(project):
    project.apply(talker(mission="First", **GREEDY))
    project.apply(talker(mission="Second", **GREEDY))
    project.declare(talker(mission="Second", **GREEDY), team("red"))
    project.gee("diff", "--save-plan", "early.plan").expect(1)
    pin(project).expect()
    assert "stale" in project.gee("apply", "--plan", "early.plan").expect(2).err
    project.apply(talker(mission="Second", **GREEDY))
    project.gee("rollback").expect()
    assert binds(project) and (project.home / "modes/fixer/mission.md").read_text() == "First\n"
    project.gee("rollback", "2").expect()
    assert binds(project)


def test_sync_takes_it_up_even_while_the_branch_is_broken(project):
    project.declare(talker(**GREEDY))
    project.commit()
    project.gee("sync", ".", "--once").expect()
    project.write("manifests/fleet.yaml", "kind: [")
    project.commit()
    pin(project).expect()
    project.gee("sync", ".", "--once").expect(2)
    assert binds(project)
    project.gee("policy", "clear").expect()
    assert "not in force" in project.gee("sync", ".", "--once").expect(2).err and binds(project)


@pytest.mark.usefixtures("pinned")
@pytest.mark.parametrize(
    ("document", "said"),
    [
        (
            fleet(notify=[{"url": {"secret": "prod-db"}}]),
            "uses the secret prod-db, which Policy/floor denies",
        ),
        (
            resource("Trigger", "t", event="webhook", assign="all", secret={"secret": "prod-db"}),
            "uses the secret",
        ),
        (gee("other", credentials={"DB": {"secret": "prod-db"}}), "which Policy/floor denies"),
        (fleet(models={"sonnet": {"id": "claude-opus-5-5"}}), "uses the model claude-opus-5-5"),
        (
            fleet(models={"sonnet": {"id": "claude-opus-5-5"}, "claude-sonnet-5-5": {"id": "opus"}}),
            "uses the model",
        ),
        (
            fleet(models={"x": {"id": "sonnet", "usd_per_mtok": {"input": 0.01, "output": 500}}}),
            "under the published",
        ),
    ],
)
def test_secrets_aliases_and_prices_do_not_get_round_it(project, document, said):
    project.declare(talker(), document)
    project.gee("validate").expect()
    assert said in project.gee("validate", "--policy", "policy.yaml").expect(2).err
    assert said in project.gee("apply").expect(2).err


@pytest.mark.usefixtures("pinned")
def test_an_inherited_secret_is_withheld_and_a_higher_price_is_allowed(project):
    dear = {"x": {"id": "sonnet", "usd_per_mtok": {"input": 90, "output": 500}}}
    project.apply(talker(), fleet(credentials={"DB": {"secret": "prod-db"}}, models=dear))
    assert project.gee("explain", "fixer", "-o", "json").json["credentials"] == {}


def test_a_review_is_judged_under_it(project):
    project.declare(FLOOR, path="policy.yaml")
    project.declare(talker(guardrails=limits(max_cost_usd_per_day=8)))
    project.commit()
    project.declare(talker(guardrails=limits(max_cost_usd_per_day=900)))
    review = "diff", "--base", "HEAD", "--fail-on-widening"
    project.gee(*review).expect(3)
    project.gee(*review, "--policy", "policy.yaml").expect(1)
    assert "needs --base" in project.gee("diff", "--policy", "policy.yaml").expect(2).err


@pytest.mark.parametrize(
    ("document", "said"),
    [
        (resource("Guardrail", "some", applies_to={"teams": ["red"]}), "applies_to: all"),
        (gee("ann"), "only Guardrails"),
        (fleet(timezone="UTC", shared_max_cost_usd_per_day=5), "cannot set `timezone`"),
        (fleet(), "caps nothing"),
    ],
)
def test_a_file_that_a_pull_request_could_escape_is_refused(project, document, said):
    assert said in pin(project, document).expect(2).err and not project.home.exists()


@pytest.mark.usefixtures("pinned")
def test_a_damaged_policy_never_counts_as_none(project):
    (project.home / ".reconciler/policy.json").write_text("{")
    for command in ("diff", "apply"):
        assert "policy.json is damaged" in project.gee(command).expect(2).err
    pin(project).expect()


def pools(project):
    explained = project.gee("explain", "fixer", "-o", "json").expect().json
    return explained["pools"], explained["monthly_pools"]


def test_a_conflict_is_an_error_and_the_rest_still_binds(project):
    project.apply(talker(model="opus", **GREEDY))
    refused = pin(project, FLOOR, fleet(shared_max_cost_usd_per_day=5)).expect(2)
    assert "an apply would refuse: Gee/fixer uses the model" in refused.err
    assert binds(project) and pools(project) == ({"Fleet": 5}, {})
    assert (
        "rename one"
        in pin(project, FLOOR, fleet(shared_max_cost_usd_per_day=5) | {"metadata": FLOOR["metadata"]})
        .expect(2)
        .err
    )


def test_it_caps_the_fleets_budget_at_once_and_for_good(project, model):
    project.apply(talker(), fleet(shared_max_cost_usd_per_day=500))
    pin(project, fleet(shared_max_cost_usd_per_month=900)).expect()
    assert pools(project) == ({"Fleet": 500}, {"Fleet": 900})
    project.write("again.yaml", project.gee("policy", "show").expect().out)
    assert project.gee("policy", "set", "again.yaml", "-o", "json").expect().json["revision"] is None

    pin(project, fleet(shared_max_cost_usd_per_day=0, shared_max_cost_usd_per_month=900)).expect()
    model.script(say("Done."))
    assert "Fleet" in project.gee("run", "fixer", "-o", "json").json["reason"] and not model.requests
    assert "Policy/main" in project.gee("explain", "fixer").out

    pin(project, fleet(shared_max_cost_usd_per_day=50)).expect()
    assert pools(project) == ({"Fleet": 0}, {"Fleet": 900})
    project.apply(talker(), fleet(shared_max_cost_usd_per_day=9000))
    assert pools(project) == ({"Fleet": 50}, {}) and run(project)["status"] == "done"
    with Home() as home:
        assert spend_summary(scope_of(home, Actor.local()), 1, 1)[1][0].cap_usd == 50
    project.apply(talker(), fleet(shared_max_cost_usd_per_day=10))
    assert pools(project) == ({"Fleet": 10}, {})
    project.declare(talker(), fleet(shared_max_cost_usd_per_day=9000))
    assert "$10 -> $50" in project.gee("diff", "--fail-on-widening").expect(3).out


def test_a_policy_that_both_tightens_and_loosens_only_tightens_until_an_apply(project):
    project.apply(talker(**GREEDY))
    pin(project).expect()
    changed = resource("Guardrail", "floor", applies_to="all", **tools("exclude", "Remember"))
    assert "not yet in force" in pin(project, changed).expect().err
    assert binds(project) and project.gee("can-i", "fixer", "Remember").code == 1
    project.gee("apply", "--fail-on-widening").expect(3)
    project.apply()
    assert not binds(project) and project.gee("can-i", "fixer", "Remember").code == 1


def test_a_cap_that_cannot_be_read_gets_one_error(project):
    project.declare(resource("Fleet", "cap", shared_max_cost_usd_per_day="$10"), path="policy.yaml")
    said = project.gee("policy", "set", "policy.yaml").expect(2).err
    assert "must be a finite number" in said and "caps nothing" not in said
