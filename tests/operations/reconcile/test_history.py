"""Revisions: what they say, going back to one, and how many are kept."""

import pytest

from tests.support.homes import actions, contents, edit_json, kept_anywhere
from tests.support.project import gee, resource, snapshot


def stored_bytes(project):
    return sum(path.stat().st_size for path in (project.home / ".reconciler").rglob("*") if path.is_file())


def test_history_says_who_when_which_commit_what_and_what_was_overwritten(project, monkeypatch):
    assert project.gee("history", "-o", "json").expect(0).json == []
    project.declare(gee("ann", instructions="From git"))
    commit = project.commit()
    project.apply()
    (project.home / "modes/ann/instructions.md").write_text("By hand")
    monkeypatch.setenv("GITHUB_ACTOR", "release-bot")
    project.apply(gee("ann", instructions="From git", role="Counter"))

    first, second = project.gee("history", "-o", "json").json
    assert (first["id"], first["commit"], first["dirty"], first["overwritten"]) == (1, commit, False, [])
    assert (second["author"], second["commit"], second["dirty"]) == ("release-bot", commit, True)
    assert first["time"] <= second["time"]
    assert second["changes"][0]["fields"] == [
        {"path": "/spec/role", "drift": False},
        {"path": "/instructions.md", "drift": True},
    ]
    with open(second["overwritten"][0]) as kept:
        assert kept.read() == "By hand"
    assert commit[:10] in project.gee("history").out
    shown = project.gee("history", "2").expect(0).out
    assert (
        "role: Counter" in shown
        and "/instructions.md  (drift)" in shown
        and second["overwritten"][0] in shown
    )
    assert "+ Gee/ann" in project.gee("history", "1").expect(0).out
    assert "revisions 1 to 2 are kept" in project.gee("history", "3").expect(2).err


def test_a_rollback_is_a_new_revision_and_leaves_what_a_gee_has_learned(project):
    project.apply(gee("ann", instructions="One"), gee("bob"))
    first = contents(project.home)
    assert "none to go back to" in project.gee("rollback").expect(2).err
    project.apply(gee("ann", instructions="Two"), gee("cy"), flags=["--prune"])
    (project.home / "modes/ann/identity.md").write_text("Grown")
    before = snapshot(project.home)
    project.gee("rollback", "--dry-run").expect(0)
    assert snapshot(project.home) == before
    result = project.gee("rollback", "-o", "json").expect(0).json
    assert actions(result) == {"Gee/ann": "update", "Gee/bob": "restore", "Gee/cy": "delete"}
    assert contents(project.home) == first | {"modes/ann/identity.md": b"Grown"}
    assert [(each["id"], each["command"]) for each in project.gee("history", "-o", "json").json][-1] == (
        3,
        "rollback",
    )
    assert "No changes." in project.gee("rollback", "1").expect(0).out


def test_a_rollback_past_a_purge_makes_the_gee_again_with_its_id(project):
    project.apply(gee("ann"), gee("bob"))
    gee_id = project.read_json("modes/bob/mode.json")["gee_id"]
    project.gee("delete", "gee/bob").expect(0)
    project.gee("purge", "bob").expect(0)
    assert actions(project.gee("rollback", "-o", "json").json) == {"Gee/bob": "create"}
    assert project.read_json("modes/bob/mode.json")["gee_id"] == gee_id


def test_old_revisions_go_and_archives_stay(project, monkeypatch):
    monkeypatch.setenv("GEE_HISTORY_LIMIT", "3")
    project.apply(gee("ann"), gee("bob", instructions="Bob's"))
    (project.home / "modes/bob/identity.md").write_text("Grown")
    project.gee("delete", "gee/bob").expect(0)
    sizes = []
    for number in range(8):
        edit_json(project.home / "modes/ann/mode.json", is_prime=True)
        project.apply(gee("ann", role=f"Role {number}"))
        sizes.append(stored_bytes(project))
    assert [each["id"] for each in project.gee("history", "-o", "json").json] == [8, 9, 10]
    assert sizes[-1] < sizes[3] + 50
    project.gee("rollback", "8").expect(0)
    project.apply(gee("bob"))
    assert (project.home / "modes/bob/identity.md").read_text() == "Grown"
    assert not (project.home / "modes/bob/instructions.md").exists()


@pytest.mark.parametrize("limit", ["0", "many", "-3"])
def test_a_bad_limit_is_refused_before_anything_is_written(project, monkeypatch, limit):
    monkeypatch.setenv("GEE_HISTORY_LIMIT", limit)
    project.declare(gee("ann"))
    assert "GEE_HISTORY_LIMIT" in project.gee("apply").expect(2).err
    assert not project.home.exists()


def test_changing_one_gee_does_not_store_the_others_again(project):
    others = [gee(f"g{number}", instructions=f"Text {number}") for number in range(300)]
    project.apply(gee("ann"), *others)
    first, files = stored_bytes(project), set((project.home / ".reconciler").rglob("*"))
    project.apply(gee("ann", role="A line that moves all the others down"), *others)
    assert stored_bytes(project) - first < first / 15
    assert len(set((project.home / ".reconciler").rglob("*")) - files) <= 8


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda state: edit_json(state / "current.json", format=2), "upgrade gee"),
        (lambda state: (state / "current.json").write_text("{"), "current.json is damaged"),
        (lambda state: (state / "current.json").unlink(), "current.json is missing"),
        (lambda state: (state / "revisions/1.json").write_text('{"format": 1}'), "1.json is damaged"),
        (lambda state: [path.write_text("{}") for path in (state / "objects").iterdir()], "is damaged"),
    ],
)
def test_a_damaged_or_newer_record_stops_everything(project, damage, message):
    project.apply(gee("ann"))
    damage(project.home / ".reconciler")
    before = snapshot(project.home)
    for command in (["apply", "--adopt"], ["diff"], ["get", "gees"]):
        assert message in project.gee(*command).expect(2).err
    assert snapshot(project.home) == before


def test_a_bare_rollback_passes_over_a_revision_that_only_repaired_drift(project):
    project.apply(gee("ann", role="First"))
    project.apply(gee("ann", role="Second"))
    edit_json(project.home / "modes/ann/mode.json", role="By hand")
    project.apply()
    assert "1 updated (1 drifted)" in project.gee("history").out
    project.gee("rollback").expect(0)
    assert project.read_json("modes/ann/mode.json")["role"] == "First"


def test_a_rollback_brings_back_an_id_that_was_never_declared(project):
    project.apply(gee("ann"))
    first = contents(project.home)
    project.apply(gee("ann", gee_id="other@gee.pub"))
    project.gee("rollback").expect(0)
    assert contents(project.home) == first


def test_retention_drops_old_drift_and_nothing_that_git_never_owned(project, monkeypatch):
    monkeypatch.setenv("GEE_HISTORY_LIMIT", "2")
    project.apply(
        gee("ann", mission="Count", files={"notes/a.md": "A"}), resource("Fleet", "acme", guidance="Hi")
    )
    drift = {"modes/ann/mission.md": b"By hand", "gee.md": b"Also by hand"}
    earned = {"modes/ann/beliefs.md": b"Its own beliefs", "modes/ann/notes/own.md": b"Its own note"}
    for path, data in (drift | earned).items():
        (project.home / path).write_bytes(data)
    for number in range(3):
        spec = {"mission": f"Count {number}", "beliefs": "From git", "files": {"notes": "A file now"}}
        project.apply(gee("ann", **spec), flags=["--adopt"])
    assert [each["id"] for each in project.gee("history", "-o", "json").json] == [3, 4]
    assert all(kept_anywhere(project.home, data) for data in earned.values())
    assert not any(kept_anywhere(project.home, data) for data in drift.values())
