"""What an exposed activation has of each grant."""

from itertools import product

import pytest

from reconciler.resolve.authority import fields, orders
from reconciler.resolve.authority.fields import RESOLVED_GEE, Class, as_exposed
from reconciler.resolve.authority.withholding import Exposure
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.judge import CallFacts, judge
from reconciler.resources.tools import TOOLS

TEXT, ISSUE, CODE = Exposure(), Exposure(by_stranger=True), Exposure(strangers_code=True)
WEBHOOK = Exposure(by_stranger=True, any_repo=True)
SHOP, VAULT = "https://example.com/acme/shop", "https://example.com/acme/vault"


def powerful(**changes):
    spec = {
        "name": "ann",
        "declared_as": "ann",
        "repos": [SHOP, VAULT],
        "autonomous": {"level": "autonomous", "pr_workflow": "full"},
        "runtime": {"sandbox": "unconfined"},
        "memory_visibility": "omniscient",
        "may_request": True,
        "may_ask": True,
        "may_edit_ci": True,
        "forge": ["comment", "read"],
        "credentials": {"OPEN": {"secret": "a"}, "BOUND": {"secret": "b", "hosts": ["example.com"]}},
        "env": {"PLAIN": "1", "A": "${OPEN}", "B": "${BOUND}"},
        "mcp_servers": [
            {"name": "local", "command": "serve"},
            {"name": "secret", "command": "serve", "env": {"KEY": {"secret": "c"}}},
            {"name": "referring", "command": "serve", "env": {"KEY": "${BOUND}"}},
            {"name": "remote", "url": "https://example.com/mcp"},
        ],
        "guardrails": {
            "resource_limits": {"forge_writes": {"comments": 1}, "max_files_written_per_activation": 3},
            "call_rules": [{"deny": ["Bash"]}],
        },
    }
    return EffectiveGee.model_validate(spec | changes)


def undecided(table):
    return [path for path, how in table.items() if how.order and how.exposed is None]


def test_every_grant_has_a_decision_on_exposed_activations():
    assert undecided(RESOLVED_GEE) == []


def test_a_grant_with_no_decision_is_noticed_and_withheld(monkeypatch):
    monkeypatch.setitem(fields.RESOLVED_GEE, "forge", Class("ordered", orders.granted("forge")))
    assert undecided(RESOLVED_GEE) == ["forge"] and as_exposed(powerful(), TEXT).forge == ()


@pytest.mark.parametrize("exposure", [TEXT, ISSUE, CODE, WEBHOOK])
def test_it_is_sealed_and_keeps_every_restriction(exposure):
    gee = as_exposed(powerful(), exposure)
    assert (gee.runtime.sandbox, gee.memory_visibility) == ("sealed", "self")
    assert not (gee.may_request or gee.may_ask or gee.may_edit_ci)
    assert gee.refusal("Bash") and gee.guardrails.resource_limits.max_files_written_per_activation == 3


@pytest.mark.parametrize(
    ("exposure", "credentials", "env", "servers"),
    [(ISSUE, {"BOUND"}, {"PLAIN", "B"}, {"local", "remote"}), (CODE, set(), {"PLAIN"}, {"local"})],
)
def test_no_secret_that_it_could_read_is_left(exposure, credentials, env, servers):
    gee = as_exposed(powerful(), exposure)
    assert (set(gee.credentials), set(gee.env)) == (credentials, env)
    assert {server.name for server in gee.mcp_servers} == servers


@pytest.mark.parametrize(
    ("exposure", "repos", "tool", "outcome"),
    [
        (TEXT, [SHOP], "SendMessage", "ask"),
        (CODE, [SHOP], "SendMessage", "ask"),
        (TEXT, [SHOP], "mcp__remote__search", "ask"),
        (TEXT, [SHOP], "mcp__local__search", "allow"),
        (TEXT, [SHOP], "OpenPullRequest", "allow"),
        (ISSUE, [SHOP], "OpenPullRequest", "ask"),
        (CODE, [SHOP], "OpenPullRequest", "deny"),
        (TEXT, [SHOP], "RequestAuthority", "deny"),
        (ISSUE, [SHOP, VAULT], "Comment", "allow"),
        (WEBHOOK, [SHOP], "Comment", "allow"),
        (WEBHOOK, [SHOP, VAULT], "Comment", "ask"),
        (WEBHOOK, [SHOP, VAULT], "ReadForge", "allow"),
    ],
)
def test_which_calls_wait_for_a_person(exposure, repos, tool, outcome):
    gee = as_exposed(powerful(repos=repos), exposure)
    assert judge(gee, CallFacts(tool, writes=True, forge_writes=1)).outcome == outcome


def test_a_gee_with_only_its_judged_fields_is_judged_the_same():
    """Otherwise a replay would give one Gee the verdicts of another."""
    agent = {"name": "helper", "tools": ["Read"]}
    whole = powerful(forge=["comment", "label"], forge_labels=["bug"], supporting_agents=[agent])
    names = {"name": "ann", "declared_as": "ann"}
    part = EffectiveGee.model_validate(
        whole.model_dump(include=fields.judged_fields(), by_alias=True) | names
    )
    calls = [
        CallFacts(tool, True, ["bug"], files_written=files, agent=by, forge_writes=posts)
        for tool, files, by, posts in product(TOOLS, (0, 4), (None, "helper"), (0, 1, 2))
    ]
    assert [judge(part, facts) for facts in calls] == [judge(whole, facts) for facts in calls]
