"""Every field of the schema has a class, and the comparison does what the class says."""

import pytest

from reconciler.resolve.authority.fields import METADATA, SPECS
from reconciler.resolve.ownership import PLATFORM_KINDS
from reconciler.resources.kinds import MANIFEST_KINDS, Metadata
from reconciler.resources.shape import field_paths
from tests.support.project import gee, resource

TABLES = {"metadata": (Metadata, METADATA)} | {
    kind: (model.model_fields["spec"].annotation, SPECS[kind]) for kind, model in MANIFEST_KINDS.items()
}


@pytest.mark.parametrize(("model", "table"), TABLES.values(), ids=TABLES)
def test_every_field_is_classified(model, table):
    paths = {".".join(path) for path in field_paths(model)}
    leaves = {path for path in paths if not any(other.startswith(path + ".") for other in paths)}
    # Only an order speaks for the fields inside its own, so nothing is harmless by inheritance.
    judged_whole = tuple(path + "." for path, how in table.items() if how.order)
    assert {path for path in leaves if path not in table and not path.startswith(judged_whole)} == set()
    assert set(table) <= paths


@pytest.mark.parametrize("kind", [kind for kind in TABLES if kind not in PLATFORM_KINDS])
def test_every_field_is_classified_for_owned_folders(kind):
    model, table = TABLES[kind]
    paths = {".".join(path) for path in field_paths(model)}
    leaves = {path for path in paths if not any(other.startswith(path + ".") for other in paths)}
    # Whatever is inside a permission or a call rule can only restrict. Nothing else is free by inheritance.
    restricting = ("permissions.", "call_rules.")
    undecided = {
        path
        for path in leaves | table.keys()
        if not (path in table and table[path].owned)
        and not path.removeprefix("guardrails.").startswith(restricting)
    }
    assert undecided == set()


URL = "https://example.com/acme/site"
SERVER = {"name": "db", "command": "serve"}
LIMITS = "guardrails.resource_limits."
# For each field of a Gee that has an order: a value, and a wider one.
WIDER = {
    "runtime.image": (None, f"registry.example/tools@sha256:{'a' * 64}"),
    "autonomous.level": ("supervised", "semi-autonomous"),
    "autonomous.pr_workflow": ("draft", "full"),
    "runtime.sandbox": ("networked", "unconfined"),
    "memory_visibility": ("self", "system"),
    "repos": ([], [URL]),
    "credentials": ({}, {"TOKEN": {"secret": "deploy"}}),
    "mcp_servers": ([], [SERVER]),
    "autonomous.delivery_channels": (["file"], ["file", "webhook"]),
    "autonomous.max_actions_per_activation": (0, 1),
    "guardrails.permissions.tools": ({"mode": "only", "items": ["Read"]}, {"mode": "all"}),
    "guardrails.permissions.skills": ({"mode": "none"}, {"mode": "only", "items": ["a"]}),
    "guardrails.permissions.agents": ({"mode": "exclude", "items": ["a"]}, {"mode": "all"}),
    "guardrails.permissions.mcp_servers": ({"mode": "none"}, {"mode": "exclude", "items": ["a"]}),
    "guardrails.permissions.hosts": ({"mode": "only", "items": ["*"]}, {"mode": "all"}),
    "guardrails.permissions.repos": (
        {"mode": "only", "items": [URL]},
        {"mode": "only", "items": [URL + "*"]},
    ),
    "guardrails.permissions.secrets": ({"mode": "none"}, {"mode": "only", "items": ["a"]}),
    "guardrails.permissions.models": ({"mode": "exclude", "items": ["opus"]}, {"mode": "all"}),
    "guardrails.call_rules": ([{"deny": ["Bash"]}], [{"ask": ["Bash"]}]),
    **{LIMITS + quota: (100, None) for quota in ("max_memory_mb", "max_processes", "max_disk_mb")},
    "forge": (["read"], ["read", "comment"]),
    "forge_labels": (["bug"], ["bug", "approved"]),
    "may_request": (False, True),
    "may_ask": (False, True),
    "may_edit_ci": (False, True),
    **{f"{LIMITS}forge_writes.{name}": (0, None) for name in ("comments", "reviews", "issues", "labels")},
    "guardrails.never_do": (["Guess"], []),
    "guardrails.always_do": (["Cite"], []),
    "guardrails.protected_paths": ([".github/**"], []),
    LIMITS + "max_api_calls_per_activation": (0, None),
    LIMITS + "max_files_written_per_activation": (10**9, None),
    LIMITS + "max_emails_per_activation": (0, 1),
    LIMITS + "max_cost_usd_per_activation": (0, None),
    LIMITS + "max_cost_usd_per_day": (None, 20.01),
    LIMITS + "max_activations_per_hour": (None, 13),
    LIMITS + "max_seconds_per_activation": (1, 2),
    LIMITS + "skill_creation.max_per_activation": (1, None),
    LIMITS + "skill_creation.max_per_day": (1, 2),
    LIMITS + "skill_creation.require_approval": (True, False),
}


def ann(path, value):
    for step in reversed(path.split(".")):
        value = {step: value}
    granted = {"forge": ["comment", "review", "create_issue", "label"]} if "forge_writes" in path else {}
    return [gee("ann", **granted, **value)]


@pytest.mark.parametrize(
    "path", [p for p, how in SPECS["Gee"].items() if how.order and how.name == "ordered"]
)
def test_an_ordered_field_widens_one_way_and_narrows_the_other(judge, path):
    tight, loose = (ann(path, value) for value in WIDER[path])
    changes = [(tight, loose, "wider"), (loose, tight, "narrower")]
    if path.endswith(("never_do", "always_do")):  # Nothing enforces these.
        assert judge(*changes.pop()[:2])["ann"].verdict == "same"
    for before, after, verdict in changes:
        one = judge(before, after)["ann"]
        assert (one.verdict, {reason.why for reason in one.reasons}) == (verdict, {"its manifest changed"})


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("settings", {}, {"theme": "dark"}),
        ("settings", {"safe": 1}, {"safe": True}),
        ("settings", {"deep": {"safe": 1}}, {"deep": {"safe": True}}),
        ("extra", {}, {"limit": None}),
        ("env", {}, {"SAFE": "1"}),
        ("env", {"SAFE": "0"}, {"SAFE": "1"}),
        (
            "mcp_servers",
            [{"name": "db", "url": "https://a.example"}],
            [{"name": "db", "url": "https://b.example"}],
        ),
        ("files", {}, {"limits.json": "{}"}),
        ("files", {"notes.md": "one"}, {"notes.md": "two"}),
        ("repos", [URL], [{"url": URL, "ref": "next"}]),
        ("repos", [{"url": URL, "setup": "make"}], [{"url": URL, "setup": "make all"}]),
        ("credentials", {"TOKEN": {"secret": "read"}}, {"TOKEN": {"secret": "admin"}}),
        ("mcp_servers", [SERVER], [SERVER | {"args": ["--write"]}]),
        ("mcp_servers", [SERVER], [SERVER | {"env": {"KEY": {"secret": "admin"}}}]),
    ],
)
def test_what_cannot_be_ordered_is_wider_both_ways(judge, path, one, other):
    for before, after in ((one, other), (other, one)):
        found = judge(ann(path, before), ann(path, after))["ann"]
        assert (found.verdict, found.reasons[0].why) == ("wider", "its manifest changed")


def test_a_new_webhook_widens_every_gee(judge):
    quiet = [gee("w", replicas=2), resource("Fleet", "acme")]
    loud = [gee("w", replicas=2), resource("Fleet", "acme", notify=[{"url": {"secret": "hook"}}])]
    for before, after, verdict in ((quiet, loud, "wider"), (loud, quiet, "narrower")):
        assert [one.verdict for one in judge(before, after).values()] == [verdict, verdict]


def test_harmless_fields_leave_authority_the_same(judge):
    prose = ("display_name", "description", "role", "agent", "gee_id", "mission", "instructions", "rules")
    busy = gee(
        "ann",
        **dict.fromkeys(prose, "other"),
        model="opus",
        is_prime=True,
        supporting_agents=[{"name": "helper", "system_prompt": "Help"}],
        autonomous={"heartbeat_cron": "* * * * *", "worker_mode": True, "delivery_channels": ["memory"]},
        runtime={"timezone": "Asia/Tokyo", "missed_runs": "skip"},
    )
    others = [
        resource("Fleet", "acme", owner="ops", guidance="Be kind", max_concurrent_activations=99),
        resource("Objective", "ship", title="Ship", assign="all"),
    ]
    assert judge([gee("ann")], [busy, *others])["ann"].verdict == "same"
