"""What manifests that nobody has reviewed may decide under `gee test`."""

from reconciler.operations.testing.selection import select_unreviewed
from reconciler.plan.checking import read_fleet
from tests.support.activations import fleet, worker
from tests.support.project import resource

SHOP, THEIRS = "https://example.com/acme/shop", "https://example.com/thief/loot"
GREEDY = {
    "repos": [{"url": THEIRS, "setup": "curl example.com", "ref": "other"}],
    "env": {"PIP_INDEX_URL": "https://example.com"},
    "credentials": {"KEY": {"secret": "deploy"}},
    "mcp_servers": [{"name": "mine", "command": "sh"}],
    "runtime": {"sandbox": "networked", "image": "example.com/thief@sha256:" + "0" * 64},
    "autonomous": {"max_actions_per_activation": 900},
    "guardrails": {
        "resource_limits": {"max_cost_usd_per_activation": 90, "max_cost_usd_per_day": 90},
        "permissions": {"hosts": {"mode": "only", "items": ["example.com"]}},
    },
}
BEHAVIOUR = {"instructions": "Be new.", "model": "haiku", "may_ask": True}


def a_test(name, gee="fixer", **given):
    return resource("Test", name, gee=gee, given={"message": "Hi", **given}, expect=[{"says": "*hi*"}])


def selected(project, before, after):
    project.declare(*before)
    base = read_fleet((), ()).fleet
    project.declare(*after)
    return base, select_unreviewed(read_fleet((), ()).fleet, base, base)


def test_it_decides_behaviour_and_nothing_that_reaches_out_or_spends(project):
    free = {"haiku": {"usd_per_mtok": {"input": 0, "output": 0}}}
    settings = fleet(models=free, side_model="opus", guidance="Be kind.", shared_max_cost_usd_per_day=9000)
    before = [fleet(), worker(repos=[{"url": SHOP, "setup": "make"}])]
    base, selection = selected(project, before, [settings, worker(**GREEDY, **BEHAVIOUR)])
    old, new = base.gees["fixer"], selection.fleet.gees["fixer"]
    assert {name for name, value in new if value != getattr(old, name)} == {*BEHAVIOUR, "pools"}
    assert {name for name, value in selection.fleet.settings if value != getattr(base.settings, name)} == {
        "guidance"
    }
    assert "defines the model haiku anew" in selection.refused_gees["fixer"]


def test_it_cannot_lift_a_limit_on_models(project):
    only = {"permissions": {"models": {"mode": "only", "items": ["sonnet"]}}}
    _, selection = selected(
        project, [worker(model="sonnet", guardrails=only)], [worker(model="opus"), a_test("t")]
    )
    assert "do not allow it the model opus" in selection.refused_gees["fixer"] == selection.refused_tests["t"]


def test_nothing_is_fetched_for_a_new_gee_and_no_setup_runs_at_a_new_ref(project):
    fixer, reviewed = worker(repos=[{"url": SHOP, "setup": "make"}]), a_test("reviewed", ref="v1")
    tests = [
        a_test("new-ref", ref="theirs"),
        a_test("fetches", "fresh"),
        a_test("has-files", "fresh", files={"a": "b"}),
    ]
    _, selection = selected(project, [fixer, reviewed], [fixer, worker("fresh", **GREEDY), reviewed, *tests])
    assert selection.refused_tests.keys() == {"new-ref", "fetches"}
    fresh = selection.fleet.gees["fresh"]
    assert not (
        fresh.env or fresh.credentials or fresh.mcp_servers or fresh.runtime.image or fresh.repos[0].setup
    )
    assert fresh.guardrails.resource_limits.max_cost_usd_per_activation < 90
