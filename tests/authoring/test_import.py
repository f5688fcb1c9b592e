"""A home that people made by hand becomes manifests, and is adopted as it is."""

import hashlib
import json
import shutil

import pytest

from tests.support.homes import actions, contents, edit_json
from tests.support.project import REPOSITORY, gee, resource, snapshot, team, tools

INSTRUCTIONS = "# Analyst\n\n" + "Check each figure twice, and name its source.\n" * 8
GUARDRAILS = {
    "never_do": ["Share raw data"],
    "resource_limits": {"max_cost_usd_per_day": 7.5},
    "permissions": {"tools": {"mode": "exclude", "items": ["Git"]}},
    "quiet_hours": "22-06",
}
HAND_MADE = {
    "gee.md": "Be kind.\n",
    "modes/analyst/mode.json": {
        "name": "analyst",
        "display_name": "Analyste de données",
        "gee_id": "analyst.local-0a1b2c3d@gee.pub",
        "model": "sonnet",
        "teams": ["data"],
        "theme": {"colour": "teal"},
        "autonomous": {"level": "supervised", "heartbeat_cron": "0 9 * * 1-5", "pr_workflow": "off"},
        "mcp_servers": [
            {"name": "db", "command": "serve", "env": {"DB_TOKEN": "canary-one", "LOG_LEVEL": "info"}}
        ],
    },
    "modes/analyst/guardrails.json": GUARDRAILS,
    "modes/analyst/settings.json": {"verbose": True, "api_key": "canary-two"},
    "modes/analyst/instructions.md": INSTRUCTIONS,
    "modes/analyst/mission.md": "Explain the numbers.\n",
    "modes/analyst/identity.md": "Months of work\n",
    "modes/analyst/tone.md": "Dry\n",
    "modes/analyst/agents/checker.json": {
        "name": "checker",
        "description": "Checks",
        "system_prompt": "Check.",
    },
    "modes/analyst/skills/report/SKILL.md": "---\nname: report\ndescription: Reports\n---\nReport.\n",
    "modes/writer/mode.json": {"name": "writer", "gee_id": "writer@gee.pub"},
    "teams/data/config.json": {"name": "data", "repos": ["https://bot:canary-three@example.com/data.git"]},
    "teams/data/guardrails.json": {"never_do": ["Drop a table"]},
    "endeavors/launch/config.json": {"name": "launch", "teams": ["data"], "gees": ["writer"]},
    "objectives/tidy.json": {"id": "tidy", "title": "Tidy up", "assign_all": True, "status": "done"},
}


def lay_out(project, files):
    for name, content in files.items():
        path = project.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=4))


@pytest.fixture
def hand_made(project):
    lay_out(project, HAND_MADE)
    folder = project.home / "modes/analyst"
    for name in ("guardrails.json", "mission.md"):
        digest = hashlib.sha256((folder / name).read_bytes()).hexdigest()
        (folder / name).with_suffix(".hash").write_text(digest)
    return project


def imported(project, *flags):
    return project.gee("import", "--to", "manifests", *flags)


def test_it_imports_adopts_and_diffs_empty(hand_made):
    before = snapshot(hand_made.home)
    imported(hand_made).expect(0)
    assert snapshot(hand_made.home) == before
    assert INSTRUCTIONS.encode() in contents(hand_made.root / "manifests").values()
    assert "--adopt" in hand_made.gee("apply").expect(2).err
    plan = hand_made.gee("apply", "--adopt", "--fail-on-widening", "-o", "json").expect(0).json
    assert set(actions(plan).values()) == {"adopt"} and len(plan["changes"]) == 6
    hand_made.gee("diff", "--prune", "--verbose").expect(0)

    mode, was = hand_made.read_json("modes/analyst/mode.json"), HAND_MADE["modes/analyst/mode.json"]
    assert all(mode[key] == was[key] for key in ("gee_id", "display_name", "model", "teams", "theme"))
    assert was["autonomous"].items() <= mode["autonomous"].items()
    guardrails = hand_made.read_json("modes/analyst/guardrails.json")
    assert guardrails["never_do"] == ["Drop a table", "Share raw data"]
    assert guardrails["quiet_hours"] == "22-06"
    assert guardrails["resource_limits"]["max_cost_usd_per_day"] == 7.5
    assert hand_made.read_json("modes/analyst/settings.json") == HAND_MADE["modes/analyst/settings.json"]
    for name in ("identity.md", "tone.md", "instructions.md", "skills/report/SKILL.md"):
        assert (hand_made.home / "modes/analyst" / name).read_text() == HAND_MADE[f"modes/analyst/{name}"]
    assert hand_made.gee("explain", "analyst", "-o", "json").json["objectives"] == []


def test_no_secret_is_written_out_and_each_is_listed(hand_made):
    result = imported(hand_made).expect(0)
    shown = [result, hand_made.gee("diff", "-v"), hand_made.gee("diff", "-o", "json")]
    shown += [hand_made.gee("apply", "--adopt").expect(0), hand_made.gee("history", "1").expect(0)]
    assert "canary" not in str(shown) + str(contents(hand_made.root))
    assert "GEE_SECRET_ANALYST_DB_DB_TOKEN" in result.err
    assert "'api_key' in settings.json" in result.err and "credential in a repo's URL" in result.err
    assert "LOG_LEVEL: info" in str(contents(hand_made.root))


@pytest.mark.parametrize("content", ["{not json", "[]", '{"autonomous": {"level": "reckless"}}'])
def test_one_unreadable_gee_does_not_stop_the_others(hand_made, content):
    (hand_made.home / "modes/writer/mode.json").write_text(content)
    imported(hand_made, "--strict").expect(2)
    assert not contents(hand_made.root)
    assert "Gee/writer was not imported" in imported(hand_made).expect(2).err
    hand_made.apply(flags=["--adopt", "--prune"])
    assert (hand_made.home / "modes/writer/mode.json").read_text() == content
    assert hand_made.read_json("endeavors/launch/config.json")["gees"] == ["writer"]


def test_a_gee_is_not_imported_without_its_teams_guardrails(hand_made):
    (hand_made.home / "teams/data/guardrails.json").write_text("{")
    skipped = imported(hand_made, "-o", "json").expect(2).json["skipped"]
    assert {each["name"] for each in skipped} == {"data", "analyst"}


def test_adopting_says_when_a_hash_does_not_match(hand_made):
    edit_json(hand_made.home / "modes/analyst/guardrails.json", never_do=[])
    assert "tampered" in imported(hand_made).expect(0).err
    assert "tampered" in hand_made.gee("diff").expect(1).out


def test_a_manifest_that_loosens_what_it_adopts_is_wider(hand_made):
    imported(hand_made).expect(0)
    (manifest,) = (hand_made.root / "manifests").rglob("analyst.yaml")
    manifest.write_text(manifest.read_text().replace("supervised", "autonomous"))
    hand_made.gee("apply", "--adopt", "--fail-on-widening").expect(3)


def test_files_saved_on_windows_import_the_same(hand_made):
    hand_made.gee("import", "--to", "clean").expect(0)
    for name in HAND_MADE:
        if "skills" not in name:
            path = hand_made.home / name
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    imported(hand_made).expect(0)
    assert contents(hand_made.root / "manifests") == contents(hand_made.root / "clean")


def test_a_managed_home_gives_back_what_was_applied(project):
    project.gee("apply", "-f", REPOSITORY / "manifests").expect(0)
    imported(project).expect(0)
    project.gee("diff", "--prune", "--verbose").expect(0)


def test_an_import_overwrites_nothing(hand_made):
    hand_made.write("manifests/mine.yaml", "# mine")
    assert "not an empty folder" in imported(hand_made).expect(2).err
    shutil.rmtree(hand_made.home)
    assert "there is no home" in hand_made.gee("import", "--to", "new").expect(2).err


@pytest.mark.parametrize("through", ["teams", "endeavors", "a team in an endeavor"])
def test_a_member_that_is_adopted_later_stays_in_its_group(project, through):
    folder = "teams" if through == "teams" else "endeavors"
    members = {"gees": ["bob"]} if through == folder else {"teams": ["inner"]}
    tight = tools("only", "Read")
    files = {
        "modes/bob/mode.json": {},
        f"{folder}/red/config.json": members,
        f"{folder}/red/guardrails.json": tight,
    }
    lay_out(project, files | ({} if through == folder else {"teams/inner/config.json": {"gees": ["bob"]}}))
    group = resource("Team" if folder == "teams" else "Endeavor", "red", guardrails=tight)
    assert "this also reaches" in project.apply(group, flags=["--adopt"]).out
    assert "this also reaches" in project.gee("delete", f"{group['kind']}/red", "--dry-run").expect(0).out

    project.declare(gee("bob"), team("inner", gees=["bob"]))
    project.gee("apply", "--adopt", "--fail-on-widening").expect(3)
    project.gee("import", "--to", "later").expect(0)
    project.gee("apply", "-f", "later", "--adopt", "--fail-on-widening").expect(0)
    assert (
        project.read_json("modes/bob/guardrails.json")["permissions"]["tools"]
        == tight["permissions"]["tools"]
    )


@pytest.mark.parametrize(
    "files",
    [
        {"modes/bob/rules.md": "Never paste ghp_canary0123456789abcdef anywhere."},
        {"endeavors/red/config.json": {"teams": ["no-files"]}, "endeavors/red/guardrails.json": "{"},
    ],
)
def test_a_gee_that_would_lose_rules_is_skipped(project, files):
    lay_out(project, {"modes/ann/mode.json": {}, "modes/bob/mode.json": {"teams": ["no-files"]}} | files)
    assert "Gee/bob was not imported" in imported(project).expect(2).err


def server(*arguments):
    return {"mcp_servers": [{"name": "db", "command": "serve", "args": arguments}]}


def test_no_form_of_secret_is_written_out(project):
    forms = [
        ("settings.json", {"passphrase": "canary", "api_keys": ["canary"], "openai_key_2": "canary"}),
        ("settings.json", {"db": {"pwd": "canary", "password": 74123698}}),
        ("settings.json", {"feed": "https://example.com/?a=b&access_token=canary123"}),
        ("settings.json", {"saved": "eyJcanary123456.eyJcanary123456.canary123456"}),
        ("mode.json", server("--header", "X-Api-Key: canary")),
        ("skills/pay/run.sh", 'export PAY_API_KEY="canary123"'),
        ("instructions.md", "Log in with password: canary123"),
    ]
    for number, (name, content) in enumerate(forms):
        lay_out(project, {f"modes/g{number}/mode.json": {}} | {f"modes/g{number}/{name}": content})
    result = imported(project).expect(0)
    assert all(f"Gee/g{number}: " in result.err for number in range(len(forms)))
    shown = str([result, project.apply(flags=["--adopt"]), contents(project.root)])
    assert "canary" not in shown and "74123698" not in shown


def test_what_only_looks_like_a_secret_is_imported(project):
    script = (
        'token = os.environ["TOKEN_2"]\napi_key = load_key_v2()\npassword = args.password\nSECRET=$SECRET_1'
    )
    files = {"mode.json": {}, "settings.json": {"max_tokens": 4096}, "skills/pay/run.py": script}
    lay_out(project, {f"modes/ann/{name}": content for name, content in files.items()})
    assert "warning" not in imported(project).expect(0).err


def test_names_that_differ_only_in_case_stay_in_the_home(project):
    lay_out(project, {"modes/ann/mode.json": {}, "modes/ann/skills/a/B": "", "modes/ann/skills/a/b": ""})
    if len(contents(project.home)) < 3:
        pytest.skip("this file system cannot hold both")
    assert "only in case" in imported(project).expect(0).err
    project.apply(flags=["--adopt"])


def test_importing_a_drifted_home_says_that_the_edit_is_left_out(project):
    project.apply(gee("ann", instructions="As applied"), gee("bob"))
    assert "edited" not in project.gee("import", "--to", "clean").expect().err
    (project.home / "modes/ann/instructions.md").write_text("By hand\n")
    said = project.gee("import", "--to", "drifted").expect().err
    assert "warning: Gee/ann: instructions.md was edited in the home" in said and "bob" not in said
