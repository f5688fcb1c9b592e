import shutil

import pytest

from reconciler.operations.reconcile import apply
from reconciler.operations.sync.state import sole_follower
from tests.support.project import gee, snapshot, team, tools


def locked(*members):
    return team("locked", gees=list(members), guardrails=tools("only", "Read"))


def test_it_applies_what_is_committed_with_prune_and_then_settles(origin, project):
    first = origin.push("One", gee("retired"))
    project.declare(gee("uncommitted"), path="manifests/draft.yaml")
    said = project.gee("sync", ".", "--once").expect(0).out
    assert f"Commit {first[:12]}: in sync. Revision 1 is running." in said and "uncommitted" not in said
    (project.root / "manifests/draft.yaml").unlink()

    second = origin.push("Two")
    assert origin.sync().items() >= {"state": "synced", "commit": second, "revision": 2}.items()
    assert (origin.running(), (project.home / "modes/retired").exists()) == ("Two", False)
    assert {each["commit"] for each in project.gee("history", "-o", "json").json} == {first, second}
    project.gee("diff", "--prune").expect(0)
    before = snapshot(project.home / "modes")
    assert (origin.sync()["revision"], snapshot(project.home / "modes")) == (None, before)


def test_the_ref_the_path_and_the_overlay_choose_what_is_applied(origin, project):
    origin.push("Main")
    project.git("switch", "-q", "-c", "release")
    project.declare(gee("analyst", mission="Base", role="kept"), path="fleet/a.yaml")
    project.declare(gee("analyst", mission={"file": "mission.md"}), path="production/a.yaml")
    project.write("production/mission.md", "Production")
    project.commit()
    project.git("switch", "-q", "main")
    origin.sync("--ref", "release", "--path", "fleet", "--overlay", "production")
    assert (origin.running(), project.read_json("modes/analyst/mode.json")["role"]) == ("Production", "kept")
    assert "did you mean 'release'" in origin.sync("--ref", "relaese", code=2)["errors"][0]


def test_a_tag_cannot_stand_in_for_the_branch(origin, project):
    project.git("tag", "main", origin.push("One"))
    tip = origin.push("Two")
    assert origin.sync("--ref", "main")["commit"] == tip


def test_a_rewritten_branch_is_followed(origin, project):
    first = origin.push("One")
    origin.push("Two")
    origin.sync()
    project.git("reset", "-q", "--hard", first)
    assert (origin.sync()["commit"], origin.running()) == (first, "One")


BREAKAGES = {
    "not YAML": (lambda project: project.write("manifests/fleet.yaml", "kind: ["), "manifests/fleet.yaml:"),
    "empty": (lambda project: project.write("manifests/fleet.yaml", ""), "holds no resources"),
    "no folder": (lambda project: shutil.rmtree(project.root / "manifests"), "has no manifests"),
    "mass prune": (lambda project: project.declare(gee("analyst")), "--allow-mass-prune"),
    "link": (lambda project: (project.root / "manifests/x.yaml").symlink_to("fleet.yaml"), "symbolic link"),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_bad_commit_leaves_the_last_good_revision_running(origin, project, breakage):
    do_break, said = BREAKAGES[breakage]
    origin.push("Good", gee("second"), gee("third"))
    origin.sync()
    before = snapshot(project.home / "modes")
    do_break(project)
    project.commit()
    result = origin.sync(code=2)
    assert (result["state"], snapshot(project.home / "modes")) == ("failed", before)
    assert said in result["errors"][0]


def test_drift_is_repaired_even_under_a_bad_commit_or_with_no_remote(origin, project):
    good = origin.push("Good")
    origin.sync()

    def repaired(code):
        origin.mission.write_text("Edited by hand.")
        result = origin.sync(code=code)
        assert (origin.running(), [each["drift"] for each in result["changes"]]) == ("Good", [True])
        return result["state"]

    assert repaired(0) == "synced"
    origin.push("Bad", gee("analyst"))
    assert repaired(2) == "failed"
    shutil.rmtree(project.root / ".git")
    assert repaired(2) == "unreachable"
    assert {each["commit"] for each in project.gee("history", "-o", "json").json} == {good}


def test_a_widening_is_refused_until_it_is_allowed_or_applied_by_hand(origin, project):
    origin.push("One", locked("analyst"))
    origin.sync("--fail-on-widening", "--allow-widening", "analyst")
    origin.push("Two", locked())
    result = origin.sync("--fail-on-widening", code=3)
    assert (result["state"], origin.running(), result["changes"]) == ("refused", "One", [])
    assert [each["verdict"] for each in result["refused"]["authority"]] == ["wider"]
    project.apply()
    assert origin.sync("--fail-on-widening")["state"] == "synced"


def test_after_a_rollback_it_waits_for_a_new_commit(origin, project, monkeypatch):
    monkeypatch.setenv("GEE_HISTORY_LIMIT", "2")
    for mission in ("Good", "Regretted"):
        origin.push(mission)
        origin.sync()
    project.commit("Change no manifest")
    origin.sync()
    project.gee("rollback").expect(0)

    for _ in range(4):
        origin.mission.write_text("Edited by hand.")
        assert (origin.sync()["state"], origin.running()) == ("held", "Good")
    assert "rollback" not in [each["command"] for each in project.gee("history", "-o", "json").json]
    origin.push("Mended")
    assert (origin.sync()["state"], origin.running()) == ("synced", "Mended")


def test_a_commit_that_something_else_applied_stays_rolled_back(origin, project):
    for mission in ("Good", "Regretted"):
        origin.push(mission)
        project.apply()
    project.gee("rollback").expect(0)
    assert (origin.sync()["state"], origin.running()) == ("held", "Good")


def test_a_commit_pushed_right_after_a_rollback_is_applied(origin, project):
    for mission in ("Good", "Regretted"):
        origin.push(mission)
        origin.sync()
    project.gee("rollback").expect(0)
    origin.push("Mended")
    assert (origin.sync()["state"], origin.running()) == ("synced", "Mended")


def test_a_rollback_that_gets_the_lock_first_is_not_undone(origin, project, monkeypatch):
    for mission in ("Good", "Regretted"):
        origin.push(mission)
        origin.sync()
    origin.mission.write_text("Edited by hand.")
    take_lock = apply.locked

    def after_a_rollback(*arguments):
        monkeypatch.setattr(apply, "locked", take_lock)
        project.gee("rollback").expect(0)
        return take_lock(*arguments)

    monkeypatch.setattr(apply, "locked", after_a_rollback)
    assert (origin.sync()["state"], origin.running()) == ("held", "Good")


def test_a_home_has_one_follower(origin, project):
    origin.push("One")
    with sole_follower(project.home):
        assert "another `gee sync`" in project.gee("sync", ".", "--once").expect(2).err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["http://me:hunter2@127.0.0.1:1/a/b"], "URL: this URL holds a credential"),
        (["ext::true"], "URL: this is not a repository URL"),
        ([""], "URL: "),
        ([".", "--ref=--all"], "--ref: this is not a git ref"),
        ([".", "--interval", "0"], "--interval"),
    ],
)
def test_bad_arguments_are_refused_before_the_home_is_made(project, arguments, said):
    err = project.gee("sync", *arguments).expect(2).err
    assert said in err and "hunter2" not in err
    assert not project.home.exists()


@pytest.fixture
def rolled_back(origin, project):
    for mission in ("Good", "Regretted"):
        origin.push(mission)
        origin.sync()
    project.gee("rollback").expect(0)


@pytest.mark.usefixtures("rolled_back")
def test_a_rollback_holds_through_commits_that_change_no_manifest(origin, project):
    for path, text in (("README.md", "Hello"), ("manifests/note.yaml", "# A comment")):
        project.write(path, text)
        project.commit()
        assert (origin.sync()["state"], origin.running()) == ("held", "Good")
    origin.push("Regretted", team("red", gees=["nobody"]))
    assert origin.sync(code=2)["state"] == "failed"
    origin.push("Regretted")
    assert (origin.sync()["state"], origin.running()) == ("held", "Good")
    assert (origin.sync("--release")["state"], origin.running()) == ("synced", "Regretted")
    assert origin.sync()["state"] == "synced"
    project.gee("rollback").expect(0)
    assert origin.sync()["state"] == "held"


@pytest.mark.usefixtures("rolled_back")
def test_a_release_reaches_the_sync_that_is_running(origin, project):
    with sole_follower(project.home):
        assert "next round" in project.gee("sync", ".", "--release").expect(0).err
    assert (origin.sync()["state"], origin.running()) == ("synced", "Regretted")


def test_what_something_else_applied_stays_rolled_back_through_another_commit(origin, project):
    for mission in ("Good", "Regretted"):
        origin.push(mission)
        project.apply()
    project.gee("rollback").expect(0)
    project.commit("Change no manifest")
    assert (origin.sync()["state"], origin.running()) == ("held", "Good")
