import pytest

from tests.support.findings import explained, findings, manifest, warnings
from tests.support.project import gee, resource, team, tools

AUTONOMOUS = {"level": "autonomous"}
EQUIPPED = {
    "mcp_servers": [{"name": "prod-db", "command": "db"}],
    "supporting_agents": [{"name": "reviewer"}],
    "files": {"skills/deploy-site/SKILL.md": "Deploy it"},
}
SERVERS = [{"name": "db", "command": "db", "env": {"URL": "db://${TOKEN}@host"}}]


def denying(group, *items):
    permissions = {group: {"mode": "exclude", "items": list(items)}}
    return [gee("a", **EQUIPPED), team("t", gees=["a"], guardrails={"permissions": permissions})]


def labelled(*labels):
    fence = resource("Guardrail", "g", applies_to={"labels": {"pii": "true"}})
    return [fence, *(gee(f"g{number}", metadata={"labels": one}) for number, one in enumerate(labels))]


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        ([gee("a", guardrails=tools("exclude", "Bsah"))], "unknown tool 'Bsah' | did you mean 'Bash'?"),
        ([gee("a"), team("t", guardrails=tools("exclude", "mcp__*__drop"))], "is no wildcard"),
        ([gee("a", skills={"disabled": ["*-prod"]})], "is no wildcard"),
        ([gee("a", guardrails=tools("exclude", "bash*"))], "unknown tool 'bash*' | did you mean 'Bash'?"),
        ([gee("a", guardrails=tools("exclude", "mcp__db"))], "mcp__SERVER__* for them all"),
        (denying("mcp_servers", "prod_db"), "'prod_db' names no MCP server | did you mean 'prod-db'?"),
        (denying("mcp_servers", "Prod_*"), "did you mean 'prod-db'?"),
        (denying("mcp_servers", "prod-bd"), "did you mean 'prod-db'?"),
        (denying("mcp_servers", "mcp__prod-db"), "did you mean 'prod-db'?"),
        (denying("tools", "mcp__prod_db__drop"), "did you mean 'mcp__prod-db__drop'?"),
        (denying("tools", "mcp__prod_db__*"), "did you mean 'mcp__prod-db__*'?"),
        (denying("tools", "mcp__prod_db*"), "did you mean 'mcp__prod-db__*'?"),
        (denying("tools", "mcp__prod-db_drop*"), "did you mean 'mcp__prod-db__drop*'?"),
        (denying("skills", "deploy_site"), "names no skill | did you mean 'deploy-site'?"),
        (denying("agents", "Reviewer"), "names no supporting agent | did you mean 'reviewer'?"),
        ([gee("a", **EQUIPPED, agents={"disabled": ["reviewr"]})], "did you mean 'reviewer'?"),
        (denying("tools", "Write", "Edit", "Bash"), "Team/t denies Edit, but MultiEdit can do the same"),
        (denying("tools", "Write", "MultiEdit", "Bash"), "deny Edit too"),
        ([gee("a", guardrails=tools("exclude", "*"))], "Gee/a has no tools left"),
        ([gee("a"), resource("Guardrail", "g", applies_to={})], "Guardrail/g selects no Gee"),
        ([gee("a"), resource("Objective", "o", title="O", assign={"labels": {"a": "b"}})], "selects no Gee"),
        ([gee("a", guardrails=tools("only"))], "Gee/a has no tools left"),
        ([gee("a", autonomous=AUTONOMOUS)], "Gee/a is autonomous, but has nothing to wake it"),
        ([gee("a", replicas=3, autonomous=AUTONOMOUS)], "nothing to wake it"),
        (
            [gee("a", guardrails=tools("exclude", "Write"))],
            "may use Bash, which can do what the denied Write",
        ),
        ([gee("a", guardrails=tools("exclude", "Edit"))], "the denied Edit"),
        ([gee("a", guardrails=tools("exclude", "Git"))], "the denied Git"),
        ([gee("a", endeavors=["spike"])], "Endeavor 'spike' is not declared"),
        ([gee("b", metadata={"renamed_from": "a"}), team("t", gees=["a"])], "Gee/a is now Gee/b"),
        (labelled({"pii": "true"}, {"PII": "True"}), "Gee/g1 escapes Guardrail/g by the spelling of a label"),
        (labelled({"pii": "true"}, {"pii": "yes"}), "it selects pii: true"),
        ([gee("a", guardrails={"protected_paths": ["db\\migrations"]})], "unlikely to match any path"),
        ([gee("a"), team("t", guardrails={"protected_paths": ["!docs"]})], "unlikely to match any path"),
        ([gee("a", mcp_servers=SERVERS)], "cannot start the MCP server db, whose env uses ${TOKEN}"),
    ],
)
def test_a_warning_passes_unless_strict(project, documents, expected):
    (warning,) = warnings(project, *documents)
    assert expected in warning
    assert findings(project, flags=["--strict"]) == [warning]


@pytest.mark.parametrize(
    "documents",
    [
        [gee("a", guardrails=tools("exclude", "mcp__files__delete", "AskUserQuestion"))],
        [gee("a", guardrails=tools("exclude", "Write", "Bash"))],
        [gee("a", guardrails=tools("only", "Read", "Edit", "Job*"))],
        denying(
            "tools", "Write", "Edit", "MultiEdit", "Bash", "mcp__*", "mcp__prod*", "mcp__prod-db__drop_*"
        ),
        denying("mcp_servers", "prod-db", "prod_db", "prod-*", "prod-db2", "billing"),
        denying("skills", "deploy-*", "not-written-yet"),
        [gee("a", autonomous=AUTONOMOUS | {"heartbeat_cron": "0 9 * * *"})],
        [gee("a", autonomous=AUTONOMOUS), resource("Objective", "o", title="O", assign="all")],
        [gee("a"), resource("Objective", "backlog", title="Not assigned yet")],
        labelled({"pii": "true"}, {"pii": "no"}),
        [gee("a", mcp_servers=SERVERS), team("t", gees=["a"], credentials={"TOKEN": {"secret": "db"}})],
    ],
)
def test_what_was_probably_meant_gets_no_warning(project, documents):
    assert warnings(project, *documents) == []


def test_a_warning_points_at_the_item(project):
    spec = "guardrails:\n  permissions:\n    tools:\n      mode: exclude\n      items: [KillPort, Bsah]"
    assert warnings(project, manifest(spec))[0].startswith("manifests/fleet.yaml:9:27: ")


def test_an_undeclared_endeavor_is_created(project):
    objective = resource("Objective", "look", title="Look", assign={"endeavors": ["spike"]})
    analyst = explained(project, gee("analyst", endeavors=["spike"]), objective)
    assert (analyst["endeavors"], analyst["objectives"]) == (["spike"], ["look"])


def test_an_old_name_still_binds_the_renamed_gee(project):
    guardrail = resource("Guardrail", "g", applies_to={"gees": ["old"]}, never_do=["Guess"])
    analyst = explained(project, gee("analyst", metadata={"renamed_from": "old"}), guardrail)
    assert analyst["guardrails"]["never_do"] == ["Guess"]
