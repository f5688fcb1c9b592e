"""What an apply writes, and that a second one writes nothing."""

import hashlib
import json
import re

import pytest

from tests.support.project import REPOSITORY, gee, resource, snapshot, team, tools

ANALYST = {
    "display_name": "Data Analyst",
    "description": "Analyzes datasets, builds visualizations, writes reports",
    "role": "Senior Data Analyst",
    "gee_id": "analyst@gee.pub",
    "is_prime": True,
    "agents": {"available": ["coder", "reviewer"], "disabled": ["admin"]},
    "skills": {"bundled": ["commit"], "disabled": ["deploy"]},
    "mcp": {"enabled": ["filesystem"]},
    "autonomous": {
        "level": "semi-autonomous",
        "heartbeat_interval_seconds": 3600,
        "guiding_mission": "Analyze datasets and produce reports",
        "max_actions_per_activation": 30,
        "max_cost_per_activation_usd": 5.0,
        "delivery_channels": ["file", "memory"],
        "worker_mode": True,
        "orchestrator_mode": True,
        "pr_workflow": "draft",
    },
}
GUARDRAILS = {
    "never_do": ["Share raw customer data in reports", "Delete source datasets"],
    "always_do": ["Anonymize PII before analysis", "Include data source citations"],
    "resource_limits": {"max_cost_usd_per_activation": 5.0, "max_files_written_per_activation": 20},
    "permissions": {"tools": {"mode": "exclude", "items": ["Git", "SendNotification"]}},
}


def assert_holds(written, given):
    for key, value in given.items():
        if isinstance(value, dict):
            assert_holds(written[key], value)
        else:
            assert written[key] == (sorted(value) if isinstance(value, list) else value), key


def test_values_in_gee_codes_own_shapes_come_out_as_they_went_in(project):
    content = {"description": "Content creation and review", "repos": ["https://github.com/user/docs-site"]}
    launch = {
        "description": "Ship v2.0 by end of Q1",
        "teams": ["frontend-team", "backend-team"],
        "gees": ["project-manager"],
    }
    project.apply(
        gee("analyst", guardrails=GUARDRAILS, **ANALYST),
        gee("project-manager"),
        team("content-team", **content),
        team("frontend-team"),
        team("backend-team"),
        resource("Endeavor", "q1-launch", **launch),
    )
    assert_holds(project.read_json("modes/analyst/mode.json"), ANALYST | {"name": "analyst"})
    assert_holds(project.read_json("modes/analyst/guardrails.json"), GUARDRAILS)
    assert_holds(project.read_json("teams/content-team/config.json"), content | {"name": "content-team"})
    assert project.read_json("endeavors/q1-launch/config.json") == launch | {
        "name": "q1-launch",
        "teams": ["backend-team", "frontend-team"],
    }


def test_a_new_gee_gets_its_starting_files_and_both_hashes(project):
    project.apply(gee("ann", mission="Count things", guardrails={"never_do": ["Guess"]}))
    folder = project.home / "modes/ann"
    assert {str(path.relative_to(folder)) for path in folder.rglob("*")} == {
        *("mode.json", "guardrails.json", "guardrails.hash", "mission.md", "mission.hash"),
        *("identity.md", "beliefs.md", "subconscious.md", "heartbeat.md", "output", "skills"),
        *("comms", "comms/inbox.jsonl", "comms/outbox.jsonl", "comms/bulletin.jsonl"),
        *("agents", "agents/ann.json", "agents/synthesis.json"),
    }
    for file, seal in (("guardrails.json", "guardrails.hash"), ("mission.md", "mission.hash")):
        assert (folder / seal).read_text() == hashlib.sha256((folder / file).read_bytes()).hexdigest()
    assert (folder / "beliefs.md").read_text().count("\n## ") == 7
    identity = (folder / "identity.md").read_text()
    assert "Count things" in identity and "Guess" in identity


def test_guardrails_json_holds_what_the_team_adds(project):
    project.apply(
        gee("ann", guardrails=tools("exclude", "Git")),
        team("red", gees=["ann"], guardrails=tools("exclude", "Bash")),
    )
    written = project.read_json("modes/ann/guardrails.json")
    assert written["permissions"]["tools"] == {"mode": "exclude", "items": ["Bash", "Git"]}
    assert project.read_json("modes/ann/mode.json")["teams"] == ["red"]


def test_an_id_stays_as_first_given(project):
    project.apply(gee("ann"))
    first = project.read_json("modes/ann/mode.json")["gee_id"]
    assert re.fullmatch(r"ann\.local-[0-9a-f]{8}@gee\.pub", first)
    project.apply(gee("ann", role="Counter"), gee("bob"), resource("Fleet", "acme", owner="acme"))
    assert project.read_json("modes/ann/mode.json")["gee_id"] == first
    assert project.read_json("modes/bob/mode.json")["gee_id"] == "bob.acme@gee.pub"


def test_a_second_apply_of_the_shipped_fleet_writes_nothing(project):
    manifests = REPOSITORY / "manifests"
    assert project.gee("diff", "-f", manifests).code == 1
    assert not project.home.exists()
    project.gee("apply", "-f", manifests).expect(0)
    before = snapshot(project.home)
    assert "No changes." in project.gee("apply", "-f", manifests, "--prune").expect(0).out
    project.gee("diff", "-f", manifests).expect(0)
    assert snapshot(project.home) == before


@pytest.mark.parametrize("command", [["apply"], ["apply", "--prune"], ["diff"]])
@pytest.mark.parametrize("manifest", ["kind: [", json.dumps(gee("ann", teams=["nobody"])), ""])
def test_bad_input_makes_no_home(project, command, manifest):
    project.write("manifests/fleet.yaml", manifest)
    assert "manifests" in project.gee(*command).expect(2).err
    assert not project.home.exists()


def test_a_dry_run_writes_nothing(project):
    project.declare(gee("ann"))
    assert "Dry run: 1 to create" in project.gee("apply", "--dry-run").expect(0).out
    assert not project.home.exists()


def test_files_are_copied_exactly_and_leave_with_their_entry(project):
    project.write("manifests/skill/SKILL.md", "# Review\n")
    project.write("manifests/skill/scripts/run.sh", "echo hi\n").chmod(0o755)
    project.write("manifests/skill/logo.png", b"\x89PNG\r\n\0\xff")
    project.apply(gee("ann", files={"skills/review": {"dir": "skill"}}))
    skill = project.home / "modes/ann/skills/review"
    assert (skill / "logo.png").read_bytes() == b"\x89PNG\r\n\0\xff"
    assert (skill / "scripts/run.sh").stat().st_mode & 0o100
    assert not (skill / "SKILL.md").stat().st_mode & 0o111

    (project.root / "manifests/skill/scripts/run.sh").chmod(0o644)
    project.apply()
    assert not (skill / "scripts/run.sh").stat().st_mode & 0o111

    (skill / "notes.md").write_text("the Gee's own")
    project.apply(gee("ann"))
    assert [path.name for path in skill.iterdir()] == ["notes.md"]


def test_a_file_may_become_a_folder_and_a_file_again(project):
    for files in ({"swarms/a": "one"}, {"swarms/a/b": "two"}, {"swarms/a": "three"}):
        project.apply(gee("ann", files=files))
        for path, text in files.items():
            assert (project.home / "modes/ann" / path).read_text() == text + "\n"
    assert not list(project.home.glob(".reconciler/revisions/*/overwritten"))


def test_beliefs_go_back_to_the_default_when_git_lets_go(project):
    project.apply(gee("ann"))
    beliefs = project.home / "modes/ann/beliefs.md"
    default = beliefs.read_text()
    project.apply(gee("ann", beliefs="Be brief."))
    assert beliefs.read_text() == "Be brief.\n"
    project.apply(gee("ann"))
    assert beliefs.read_text() == default


def test_a_secret_reference_is_written_as_a_variable(project, monkeypatch):
    monkeypatch.setenv("GEE_SECRET_DB", "canary-value")
    server = {"name": "db", "command": "serve", "env": {"PASSWORD": {"secret": "db"}}}
    result = project.apply(
        gee("ann", credentials={"DB": {"secret": "db"}}, mcp_servers=[server]), flags=["-v"]
    )
    assert project.read_json("modes/ann/mode.json")["mcp_servers"][0]["env"] == {
        "PASSWORD": "${GEE_SECRET_DB}"
    }
    assert "canary-value" not in result.out + result.err + str(snapshot(project.home))


def test_in_ci_an_apply_warns_that_it_made_the_home(project, monkeypatch):
    monkeypatch.setenv("CI", "true")
    assert "had to create the home" in project.apply(gee("ann")).err
    assert "had to create" not in project.apply(gee("ann", role="Counter")).err


def test_a_home_that_is_a_file_is_refused(project):
    project.home.write_text("")
    project.declare(gee("ann"))
    assert "is not a folder" in project.gee("apply").expect(2).err
