import re
import shutil

import pytest

from tests.support.findings import declared_spec, explained
from tests.support.guides import follow
from tests.support.model import say
from tests.support.project import REPOSITORY

EXAMPLES = REPOSITORY / "examples"
INDEX = dict(
    re.findall(r"^\| \[(.+?)\].* `gee (.+)` \|$", (EXAMPLES / "README.md").read_text(), re.MULTILINE)
)


@pytest.fixture
def enter(project, monkeypatch):
    return lambda name: monkeypatch.chdir(EXAMPLES / name)


def may(project, name, tool):
    return {0: True, 1: False}[project.gee("can-i", name, tool, "-f", "manifests").code]


def daily(explanation):
    return explanation["guardrails"]["resource_limits"]["max_cost_usd_per_day"]


def test_each_example_is_in_the_index_and_has_a_test():
    assert set(INDEX) == {folder.parent.name for folder in EXAMPLES.glob("*/manifests")}
    assert all(f"test_{name.replace('-', '_')}" in globals() for name in INDEX)


@pytest.mark.parametrize("name", INDEX)
def test_an_example_has_no_warnings_applies_and_answers_its_command(project, enter, name):
    enter(name)
    project.gee("validate", "--strict").expect(0)
    assert project.gee(*INDEX[name].split()).expect(0).out
    project.apply()


def test_the_companys_fleet_has_every_kind_and_no_warnings(project, enter):
    enter("..")
    project.gee("validate", "--strict").expect(0)
    assert (
        len({entry["kind"] for entry in project.gee("get", "all", "-f", "manifests", "-o", "json").json}) == 8
    )


def test_minimal(project, enter):
    enter("minimal")
    assistant = explained(project, name="assistant")
    assert (assistant["autonomous"]["level"], daily(assistant)) == ("none", 20)


def test_templates(project, enter):
    enter("templates")
    librarian, researcher = (explained(project, name=name) for name in ("librarian", "researcher"))
    assert (librarian["model"], daily(librarian), may(project, "librarian", "Write")) == ("haiku", 2, False)
    assert (researcher["model"], daily(researcher), len(researcher["guardrails"]["never_do"])) == (
        "opus",
        30,
        2,
    )


def test_overlays(project, enter):
    enter("overlays")
    base = explained(project, name="triager")
    production = explained(project, name="triager", flags=["--overlay", "production"])
    assert (base["autonomous"]["level"], daily(base)) == ("supervised", 1)
    assert (production["autonomous"]["level"], daily(production)) == ("autonomous", 25)
    assert production["autonomous"]["heartbeat_cron"] is None
    assert production["guardrails"]["never_do"] == ["Close a report"]


def test_guardrails(project, enter):
    enter("guardrails")
    migrator = explained(project, name="migrator")
    assert (migrator["autonomous"]["level"], daily(migrator)) == ("semi-autonomous", 8)
    assert not may(project, "migrator", "Bash")


def test_owned_folders(project, enter, tmp_path):
    shutil.copytree(EXAMPLES / "owned-folders", tmp_path / "examples/owned-folders")
    follow("teams.md", tmp_path)
    enter("owned-folders")
    lines = (EXAMPLES / "owned-folders/CODEOWNERS").read_text().splitlines()
    for name, team in (("shop-fixer", "storefront"), ("ledger-checker", "payments")):
        assert explained(project, name=name)["owned_by"] == team
        assert [f"/manifests/teams/{team}/", f"@acme/{team}"] in map(str.split, lines)


def test_worker_pool(project, enter):
    enter("worker-pool")
    last = explained(project, name="worker-4")
    assert (len(last["siblings"]), last["pools"]["Team/pool"], last["objectives"]) == (3, 25, ["slow-tests"])
    assert last["autonomous"]["worker_mode"] and declared_spec(project, kind="objective")["claim"] == "one"


def test_scheduled_report(project, enter):
    enter("scheduled-report")
    reporter = explained(project, name="reporter")
    assert (reporter["autonomous"]["heartbeat_cron"], reporter["runtime"]["timezone"]) == (
        "0 8 * * mon",
        "Europe/Berlin",
    )
    assert "webhook" in reporter["autonomous"]["delivery_channels"]
    assert "result" in declared_spec(project, kind="fleet")["notify"][0]["events"]


def test_pull_requests(project, enter):
    enter("pull-requests")
    fixer = explained(project, name="fixer")
    assert may(project, "fixer", "OpenPullRequest") and fixer["autonomous"]["pr_workflow"] == "draft"
    assert (fixer["guardrails"]["protected_paths"], fixer["objectives"]) == (
        [".github/**", "deploy/**"],
        ["empty-cart"],
    )


def test_mcp_server(project, enter):
    enter("mcp-server")
    assert may(project, "support", "mcp__desk__save_draft") and not may(project, "support", "mcp__desk__send")
    assert declared_spec(project)["mcp_servers"][0]["env"] == {"HELPDESK_TOKEN": {"secret": "helpdesk-token"}}


def test_skills(project, enter):
    enter("skills")
    project.apply()
    folder = project.home / "modes/editor"
    assert "basket" in (folder / "skills/release-notes/references/wording.md").read_text()
    assert project.read_json("modes/editor/agents/proofreader.json")["model"] == "haiku"


def test_credentials(project, enter):
    enter("credentials")
    tokens = [
        explained(project, name=name)["credentials"]["WAREHOUSE_TOKEN"] for name in ("viewer", "loader")
    ]
    assert tokens == ["warehouse-read", "warehouse-write"]


def test_dependency_updater(project, enter):
    enter("dependency-updater")
    found = project.gee("explain", "updater", "-f", "manifests", "-o", "json").expect().json
    assert len(found["permissions"]["hosts"]["items"]) == 2
    assert found["credential_hosts"].keys() == found["credentials"].keys() == {"INDEX_TOKEN"}
    for path, code in (("requirements-dev.txt", 0), ("shop/cart.py", 1)):
        project.gee("can-i", "updater", "Edit", "--call", path, "-f", "manifests").expect(code)


def test_triager(project, enter):
    enter("triager")
    found = project.gee("explain", "triager-3", "-f", "manifests", "-o", "json").expect().json
    assert (found["triggers"], found["runtime"]["sandbox"], found["credentials"]) == (
        ["triage"],
        "sealed",
        {},
    )


def test_reviewer(project, enter):
    enter("reviewer")
    for tool, code in (("Review", 0), ("Comment", 1), ("OpenPullRequest", 1)):
        project.gee("can-i", "reviewer", tool, "-f", "manifests").expect(code)


def test_alert_summariser(project, enter, model, webhook, monkeypatch):
    enter("alert-summariser")
    monkeypatch.setenv("GEE_SECRET_ON_CALL_CHANNEL", webhook.url)
    project.apply()
    project.process("trigger", "alerts", "--payload", "-", stdin='{"disk": "full"}').expect()
    model.script(say("The disk is full."))
    project.gee("tick").expect()
    assert "full" in model.requests[0].opening and "The disk is full." in webhook.posts[0]["text"]
