"""Edits made in the home."""

import hashlib
import json
import shutil

import pytest

from reconciler.layout import render
from tests.support.homes import actions, change_of, contents, edit_json, fields_of, overwritten
from tests.support.project import gee, resource, snapshot, team, tools

ANN = gee(
    "ann",
    model="opus",
    mission="Count",
    instructions="Be exact.",
    settings={"theme": "dark"},
    guardrails=tools("exclude", "Bash"),
    supporting_agents=[{"name": "checker", "system_prompt": "Check."}],
)


@pytest.fixture
def ann(project):
    project.apply(ANN, gee("bob"))
    return project.home / "modes/ann"


def rehash(folder):
    digest = hashlib.sha256((folder / "guardrails.json").read_bytes()).hexdigest()
    (folder / "guardrails.hash").write_text(digest + "\n")


def test_drift_is_shown_key_by_key_and_apart_from_git(project, ann):
    edit_json(ann / "mode.json", model="haiku")
    project.declare(ANN | {"spec": ANN["spec"] | {"role": "Counter"}}, gee("bob"))
    change = change_of(project.diff(), "Gee/ann")
    assert change["drift"] is True
    assert [(f["path"], f["before"], f["after"], f["drift"]) for f in change["fields"]] == [
        ("/spec/role", None, "Counter", False),
        ("/mode.json/model", "haiku", "opus", True),
    ]
    in_git, drift = project.gee("diff").out.split("Drift:")
    assert "role: Counter" in in_git and "haiku" not in in_git
    assert "mode.json: model: haiku -> opus" in drift and "1 to update (1 drifted)." in drift


@pytest.mark.parametrize(
    "file",
    [
        "mode.json",
        "settings.json",
        "guardrails.json",
        "guardrails.hash",
        "mission.md",
        "mission.hash",
        "instructions.md",
        "agents/checker.json",
    ],
)
@pytest.mark.parametrize("damage", [b"{not json", b"\xff\xfe\0", b"[]", b"", None])
def test_any_damage_is_drift_and_is_repaired_with_the_bytes_kept(project, ann, file, damage):
    good, bob = contents(project.home), snapshot(project.home / "modes/bob")
    (ann / file).unlink() if damage is None else (ann / file).write_bytes(damage)
    plan = project.diff()
    assert actions(plan) == {"Gee/ann": "update"} and plan["changes"][0]["drift"]
    out = project.apply().out
    assert file in out and "(1 drifted)" in out
    assert contents(project.home) == good and snapshot(project.home / "modes/bob") == bob
    if damage is not None:
        assert overwritten(project.home, 2, f"modes/ann/{file}").read_bytes() == damage
        assert "What was overwritten is kept in" in out


def test_on_drift_fail_refuses_and_writes_nothing(project, ann):
    (ann / "instructions.md").write_text("Be vague.")
    before = snapshot(project.home)
    refused = project.gee("apply", "--on-drift", "fail").expect(2)
    assert "edited in the home: Gee/ann" in refused.err and '"Be vague." -> "Be exact."' in refused.out
    assert snapshot(project.home) == before


def test_keys_and_files_that_are_not_ours_survive(project, ann):
    edit_json(ann / "mode.json", lambda mode: mode["autonomous"].update(triggers=["sms"]), last_run=7)
    edit_json(ann / "settings.json", font="mono")
    (ann / "settings.json").chmod(0o600)
    theirs = {"tone.md": "Dry", "identity.md": "Grown", "beliefs.md": "Mine", "agents/synthesis.json": "{}"}
    for name, text in theirs.items():
        (ann / name).write_text(text)
    (ann / "subconscious.md").unlink()
    project.gee("diff").expect(0)

    project.apply(gee("ann", role="Counter"), gee("bob"))
    mode = project.read_json("modes/ann/mode.json")
    assert (mode["last_run"], mode["autonomous"]["triggers"], "model" in mode) == (7, ["sms"], False)
    assert project.read_json("modes/ann/settings.json") == {"font": "mono"}
    assert (ann / "settings.json").stat().st_mode & 0o777 == 0o600
    assert {name: (ann / name).read_text() for name in theirs} == theirs
    assert not any((ann / name).exists() for name in ("subconscious.md", "mission.md", "mission.hash"))


def test_an_edit_that_git_has_since_made_too_is_not_drift(project, ann):
    edit_json(ann / "mode.json", model="haiku")
    plan = project.diff(ANN | {"spec": ANN["spec"] | {"model": "haiku"}}, gee("bob"))
    assert not change_of(plan, "Gee/ann")["drift"]


@pytest.mark.parametrize("file", ["guardrails.json", "mission.md"])
def test_any_difference_in_a_hashed_files_bytes_is_drift(project, ann, file):
    good = (ann / file).read_bytes()
    (ann / file).write_bytes(good + b"\n")
    assert change_of(project.diff(), "Gee/ann")["drift"]
    project.apply()
    assert (ann / file).read_bytes() == good


def test_an_apply_never_blesses_a_tampered_guardrail_key(project, ann):
    edit_json(ann / "guardrails.json", blocked_domains=["a.example"])
    rehash(ann)
    project.apply()
    edit_json(ann / "guardrails.json", blocked_domains=[], allow_everything=True)
    assert "/guardrails.json/allow_everything" in fields_of(project.diff(), "Gee/ann")
    project.apply()
    written = project.read_json("modes/ann/guardrails.json")
    assert written["blocked_domains"] == ["a.example"] and "allow_everything" not in written


def test_loosening_our_keys_is_undone_even_with_a_matching_hash(project, ann):
    edit_json(ann / "guardrails.json", permissions={"tools": {"mode": "all"}})
    rehash(ann)
    assert fields_of(project.diff(), "Gee/ann")["/guardrails.json/permissions/tools/mode"] == (
        "all",
        "exclude",
    )
    project.apply()
    assert project.read_json("modes/ann/guardrails.json")["permissions"]["tools"]["items"] == ["Bash"]


def test_a_deleted_folder_comes_back_with_the_same_id(project, ann):
    gee_id = project.read_json("modes/ann/mode.json")["gee_id"]
    shutil.rmtree(ann)
    assert change_of(project.diff(), "Gee/ann")["drift"]
    project.apply()
    assert project.read_json("modes/ann/mode.json")["gee_id"] == gee_id and (ann / "identity.md").exists()


def test_teams_objectives_and_guidance_drift_too(project):
    project.apply(
        gee("ann"),
        team("red", gees=["ann"]),
        resource("Objective", "ship", title="Ship"),
        resource("Fleet", "acme", guidance="Be kind."),
    )
    edit_json(project.home / "teams/red/config.json", gees=[])
    edit_json(project.home / "objectives/ship.json", title="Sink", status="done")
    (project.home / "gee.md").write_text("Be curt.")
    plan = project.diff()
    assert fields_of(plan, "Team/red") == {"/config.json/gees": ([], ["ann"])}
    assert fields_of(plan, "Fleet/acme") == {"/gee.md": ("Be curt.", "Be kind.")}
    project.apply()
    assert project.read_json("objectives/ship.json").items() >= {"title": "Ship", "status": "done"}.items()


def test_a_file_that_git_never_wrote_needs_adopt(project, ann):
    (ann / "beliefs.md").write_text("Earned over months")
    project.declare(ANN | {"spec": ANN["spec"] | {"beliefs": "From git"}}, gee("bob"))
    assert "Gee/ann (beliefs.md)" in project.gee("apply").expect(2).err
    assert (ann / "beliefs.md").read_text() == "Earned over months"
    project.apply(flags=["--adopt"])
    assert overwritten(project.home, 2, "modes/ann/beliefs.md").read_text() == "Earned over months"


@pytest.mark.parametrize("output", ["text", "json", "markdown"])
def test_a_secret_pasted_into_the_home_is_not_shown(project, output):
    server = {"name": "db", "command": "serve", "env": {"DB": {"secret": "db"}}}
    project.apply(
        gee(
            "ann",
            mcp_servers=[server],
            instructions="Hi",
            settings={"api_key": "unset"},
            files={"a.sh": "x"},
            repos=["https://example.com/a"],
        )
    )
    ann = project.home / "modes/ann"
    edit_json(
        ann / "mode.json",
        mcp_servers=[server | {"env": {"DB": "canary"}}],
        repos=["https://canary@example.com/a"],
    )
    (ann / "settings.json").write_text(json.dumps({"api_key": "canary"}))
    (ann / "instructions.md").write_text("Use sk-ant-canary0123456789abcdef")
    (ann / "a.sh").write_text("PASSWORD=canary")
    result = project.gee("diff", "-o", output).expect(1)
    assert "hidden" in result.out and "canary" not in result.out + result.err


def test_a_key_that_git_takes_over_is_shown_and_kept_but_is_no_drift(project):
    project.apply(gee("ann"))
    edit_json(project.home / "modes/ann/mode.json", model="haiku")
    plan = project.diff(gee("ann", model="opus"))
    assert fields_of(plan, "Gee/ann")["/mode.json/model"] == ("haiku", "opus")
    project.apply(flags=["--on-drift", "fail"])
    assert "haiku" in overwritten(project.home, 2, "modes/ann/mode.json").read_text()


def test_a_key_that_only_a_later_gee_writes_is_no_drift(project, monkeypatch):
    project.apply(gee("ann"))
    mode = render._mode
    monkeypatch.setattr(render, "_mode", lambda *given: mode(*given) | {"added_later": True})
    project.apply(gee("ann", role="New"), flags=["--on-drift", "fail"])
    assert project.read_json("modes/ann/mode.json")["added_later"] is True
