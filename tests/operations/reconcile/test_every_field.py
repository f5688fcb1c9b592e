"""Each field of the schema, changed in turn: the plan shows it, and the apply stores just that."""

import copy

import pytest

from reconciler.resources.kinds import KINDS
from reconciler.resources.shape import ANY_ITEM, field_paths
from tests.support.homes import contents
from tests.support.project import resource

# Two values for each field, by its name or, where that is not enough, by the end of its path.
PAIRS = {
    "cron": ("0 9 * * *", "0 10 * * *"),
    "zone": ("Europe/Paris", "Asia/Tokyo"),
    "number": (2, 3),
    "text": ("one", "two"),
    "texts": (["one"], ["two"]),
    "flag": (False, True),
}
VALUES = {
    **dict.fromkeys(("heartbeat_cron", "schedule"), PAIRS["cron"]),
    **dict.fromkeys(("never_do", "always_do", "protected_paths", "delivery_channels"), PAIRS["texts"]),
    **dict.fromkeys(("available", "disabled", "bundled", "enabled", "args", "items"), PAIRS["texts"]),
    **dict.fromkeys(("gees", "teams", "endeavors", "extends"), PAIRS["texts"]),
    **dict.fromkeys(("worker_mode", "orchestrator_mode", "is_prime", "require_approval"), PAIRS["flag"]),
    "may_request": PAIRS["flag"],
    "may_ask": PAIRS["flag"],
    "may_edit_ci": PAIRS["flag"],
    **dict.fromkeys(("labels", "settings", "extra", "files"), ({"key": "one"}, {"key": "two"})),
    **dict.fromkeys(("input", "output", "replicas", "heartbeat_interval_seconds"), PAIRS["number"]),
    **dict.fromkeys(("tools", "hosts", "ask", "deny", "matching", "except"), PAIRS["texts"]),
    **dict.fromkeys(("days", "revisions", "share", "outcomes"), PAIRS["number"]),
    "forge": (["read"], ["comment"]),
    "event": (["webhook", "command", "check.failed"], ["webhook", "issue.opened", "check.failed"]),
    "from": ("collaborators", "anyone"),
    "repos": (["https://example.com/a/one"], ["https://example.com/a/two"]),
    **dict.fromkeys(("forge_labels", "checks", "bots"), PAIRS["texts"]),
    **dict.fromkeys(("users", "groups"), PAIRS["texts"]),
    "role": ("viewer", "operator"),
    "context_window": (2000, 3000),
    "env": ({"KEY": "one"}, {"KEY": "two"}),
    "prevent_delete": PAIRS["flag"],
    "timezone": PAIRS["zone"],
    "level": ("supervised", "autonomous"),
    "pr_workflow": ("draft", "full"),
    "sandbox": ("networked", "unconfined"),
    "memory_visibility": ("system", "omniscient"),
    "missed_runs": ("once", "skip"),
    "mode": ("only", "exclude"),
    "priority": ("low", "high"),
    "claim": ("all", "one"),
    "closed": ("done", "cancelled"),
    "events": (["drift"], ["held"]),
    "provider": ("anthropic", "bedrock"),
    "base_url": ("https://one.example.com", "https://two.example.com"),
    "effort": ("low", "high"),
    "reflection": ("on", "off"),
    "senders": (["+15555550100"], ["+15555550101"]),
    "count": PAIRS["number"],
    "synthesis_enabled": PAIRS["flag"],
    "depends_on": PAIRS["texts"],
    "image": tuple(f"registry.example.com/tools@sha256:{digit * 64}" for digit in "01"),
}
IN_A_WINDOW = {
    **dict.fromkeys(("from", "until"), ("2026-12-21", "2026-12-22")),
    "days": (["mon"], ["tue"]),
    "hours": ("09:00-17:00", "10:00-17:00"),
}
# What a mapping needs beside the field under test.
REQUIRED = {
    "call_rules/*": {"ask": ["Bash"]},
    **{f"{field}/*": {"secret": "key"} for field in ("credentials", "env", "headers")},
    "repos/*": {"url": "https://example.com/acme/site"},
    "supporting_agents/*": {"name": "helper"},
    "mcp_servers/*": {"name": "db", "command": "serve"},
    "notify/*": {"url": {"secret": "hook"}},
    "access/*": {"role": "viewer", "users": ["someone"]},
    "usd_per_mtok": {"input": 1, "output": 1},
    "sms": {"auth_token": {"secret": "twilio"}, "senders": ["+15555550100"]},
    **{f"{field}/*": {"name": "part", "agent_type": "code"} for field in ("flights", "clusters")},
    "swarms/*": {"name": "crowd"},
}
LISTS = ("repos", "supporting_agents", "mcp_servers", "notify", "access", "flights", "swarms")
BASE = {"Guardrail": {"applies_to": {"gees": ["one"]}}, "Objective": {"title": "Ship"}}
BASE["Trigger"] = {"assign": {}, "event": VALUES["event"][0], "repos": VALUES["repos"][0]}
# A new name is another resource, and `renamed_from` acts once: see test_rename.py.
NOT_FIELDS = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "renamed_from"))


def leaf_paths(kind):
    paths = [path for path in field_paths(KINDS[kind]) if path not in NOT_FIELDS]
    return [
        path for path in paths if not any(other[: len(path)] == path and other != path for other in paths)
    ]


def document_with(kind, name, path, value):
    document = resource(kind, name, **copy.deepcopy(BASE.get(kind, {})))
    node = document
    for before, step in zip(("", *path), path[:-1], strict=False):
        required = REQUIRED.get(f"{before}/*" if step == ANY_ITEM else step, {})
        inner = {"mode": "only", "items": ["one"]} if before == "permissions" else copy.deepcopy(required)
        if isinstance(node, list):
            node.append(inner)
            node = inner
        else:
            is_list = (step in LISTS and before == "spec") or step in ("call_rules", "clusters")
            node = node.setdefault("KEY" if step == ANY_ITEM else step, [] if is_list else inner)
    node[path[-1]] = value
    return made_valid(document, path, node)


def made_valid(document, path, node):
    """For the fields that exclude another, or need one."""
    spec = document["spec"]
    for swarm in spec.get("swarms", ()):
        swarm["clusters"] = [*swarm.get("clusters", ()), {"name": "first", "agent_type": "code"}]
        swarm["clusters"] += [{"name": name, "agent_type": "code"} for name in node.get("depends_on", ())]
    if path[-1] == "max_open_pull_requests":
        spec["for_each"] = {"repos": "all"}
    if path[-1] in ("owns", "max_gees"):
        spec |= {"owns": spec.get("owns", "folder"), "shared_max_cost_usd_per_day": 5}
    if path[-1] == "deny":
        del node["ask"]
    if "mcp_servers" in path[:2] and {"url", "headers"} & {*path}:
        (server,) = spec["mcp_servers"]
        del server["command"]
        server["url"] = f"https://{server.get('url', 'one')}"
        for header in server.get("headers", {}).values():
            header.update({"hosts": ["*", *header["hosts"]]} if "hosts" in header else {})
    if path[-2:] == ("models", "items"):
        node["mode"] = "exclude"
    if path[-2:] == ("models", "mode"):
        node["items"] = ["sonnet" if node["mode"] == "only" else "opus"]
    if path[-1] == "hosts" and document["kind"] == "Gee":
        spec["guardrails"] = {"permissions": {"hosts": {"mode": "none"}}}
    return document


def values_for(path):
    if path == ("spec", "labels"):
        return PAIRS["texts"]
    if "forge_writes" in path:
        return PAIRS["number"]
    return (IN_A_WINDOW if "during" in path else VALUES).get(path[-1]) or PAIRS[
        "number" if "max_" in path[-1] else "text"
    ]


def subjects(kind, paths, version):
    return [document_with(kind, name, path, values_for(path)[version]) for name, path in paths.items()]


@pytest.mark.parametrize("kind", KINDS)
def test_each_field_is_shown_and_applied(project, kind):
    others = [
        resource(each, name) for each in ("Gee", "Team", "Endeavor", "GeeTemplate") for name in ("one", "two")
    ]
    others += [resource(kind, name, title=name) for name in ("one", "two")] if kind == "Objective" else []
    proxied = {"permissions": {"hosts": {"mode": "none"}}}  # The Fleet's credentials may be bound to hosts.
    others += [resource("Guardrail", "proxied", applies_to="all", **proxied)] if kind == "Fleet" else []
    project.declare(*others, path="manifests/others.yaml")
    # Each field has a resource of its own. There is only one Fleet, so its fields take turns.
    together = {f"subject{number}": path for number, path in enumerate(leaf_paths(kind))}
    for paths in [{"subject": path} for path in together.values()] if kind == "Fleet" else [together]:
        project.declare(*subjects(kind, paths, 0))
        project.gee("apply").expect(0)
        before = contents(project.home)
        changes = project.diff(*subjects(kind, paths, 1))["changes"]
        assert not any(change["drift"] for change in changes)
        for name, path in paths.items():
            shown = [(c["action"], c["fields"]) for c in changes if c["name"].partition("-")[0] == name]
            marker = next(
                step for step in reversed(path) if step not in ("url", "name", "secret", "reason", ANY_ITEM)
            )
            assert ("create" if marker == "replicas" else marker) in str(shown), (path, shown)
        project.apply()
        stored = project.gee("get", kind, "-o", "yaml").expect(0).out
        assert "subject" in stored and stored == project.gee("get", kind, "-o", "yaml", "-f", "manifests").out
        changed = {name for name, data in contents(project.home).items() if before.get(name) != data}
        listed = {change["name"] for change in changes}
        assert all(name == "gee.md" or name.split("/")[1].removesuffix(".json") in listed for name in changed)
