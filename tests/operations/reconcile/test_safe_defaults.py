"""A private home, an overlay that stays, and orphans that are not taken for gone."""

import os
import stat

import pytest

from reconciler import api
from reconciler.diagnostics import GeeError
from tests.support.homes import edit_json
from tests.support.project import gee, team


@pytest.fixture
def no_umask():
    earlier = os.umask(0)
    yield
    os.umask(earlier)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.usefixtures("no_umask")
@pytest.mark.parametrize("made_empty", [False, True])
@pytest.mark.parametrize("command", ["apply", "sync . --once", "policy set policy.yaml"])
def test_a_new_home_is_private(project, command, made_empty):
    project.declare(gee("ann"))
    project.write(
        "policy.yaml", "{apiVersion: gee/v1, kind: Guardrail, metadata: {name: p}, spec: {applies_to: all}}"
    )
    project.commit()
    if made_empty:
        project.home.mkdir()
    project.gee(*command.split()).expect(0)
    assert mode(project.home) == 0o700


@pytest.mark.parametrize("in_use", [False, True])
def test_git_ignores_a_home_that_gee_made_and_no_other(project, in_use):
    project.declare(gee("ann"))
    if in_use:
        project.write("inner/notes.txt", "Kept in git on purpose")
    project.gee("apply", "--home", "inner").expect(0)
    project.commit()
    assert ("inner/" in project.git("ls-files")) == in_use


@pytest.mark.usefixtures("no_umask")
def test_doctor_reports_an_open_home_whose_new_messages_are_private_anyway(project):
    def privacy():
        return next(finding for finding in api.doctor() if finding.name == "privacy")

    project.home.mkdir(0o755)
    (project.home / "notes.txt").touch()
    project.apply(gee("ann"))
    assert (privacy().status, privacy().remedy) == ("warning", f"run `chmod 700 {project.home}`")
    project.gee("comms", "send", "ann", "A secret").expect(0)
    holders = [path for path in project.home.glob("modes/**/*.jsonl") if "A secret" in path.read_text()]
    assert {mode(path) for path in holders} == {0o600}
    project.home.chmod(0o700)
    assert privacy().status == "ok"


@pytest.mark.usefixtures("no_umask")
def test_a_saved_plan_is_private(project):
    project.declare(gee("ann"))
    for file in (project.root / "new.plan", project.write("old.plan", "Earlier")):
        project.gee("diff", "--save-plan", file).expect(1)
        assert mode(file) == 0o600


@pytest.fixture(params=[{"level": "supervised"}, {"level": {"$unset": True}}])
def production(project, request):
    project.declare(gee("ann", role="Base", autonomous={"level": "autonomous"}))
    project.declare(team("spare"), path="manifests/spare.yaml")
    project.declare(gee("ann", autonomous=request.param), path="production/ann.yaml")
    project.gee("apply", "--overlay", "production").expect(0)


def level():
    return api.applied().gees["ann"].autonomous.level


@pytest.mark.usefixtures("production")
def test_an_apply_that_would_drop_the_overlay_is_refused(project):
    project.declare(gee("ann", role="Test"), path="test/ann.yaml")
    project.gee("diff", "--save-plan", "p.plan").expect(1)
    for flags in ("", "--prune", "--dry-run", "-f manifests/fleet.yaml", "--overlay test", "--plan p.plan"):
        said = project.gee("apply", *flags.split()).expect(2).err
        assert "add --overlay production" in said and "--no-overlay" in said
    with pytest.raises(GeeError, match="overlay production"):
        api.apply(api.load())
    assert level() != "autonomous"

    project.declare(team("spare", description="Edited"), path="manifests/spare.yaml")
    project.gee("apply", "-f", "manifests/spare.yaml").expect(0)
    project.gee("diff", "--no-overlay", "--overlay", "test", "--save-plan", "p.plan").expect(1)
    project.gee("apply", "--plan", "p.plan").expect(0)
    assert level() == "autonomous"
    assert "overlay test" in project.gee("apply").expect(2).err


@pytest.mark.usefixtures("production")
def test_an_overlay_that_was_not_recorded_is_not_dropped_either(project):
    edit_json(project.home / ".reconciler/revisions/1.json", overlays=None)
    assert "production/ann.yaml" in project.gee("apply").expect(2).err
    project.gee("apply", "--no-overlay").expect(0)
    project.apply(gee("ann", role="Later"))


def test_an_overlay_that_changes_nothing_can_be_dropped(project):
    project.declare(gee("ann", role="Same"))
    project.declare(gee("ann", role="Same"), path="production/ann.yaml")
    project.gee("apply", "--overlay", "production").expect(0)
    project.gee("apply", "--no-overlay").expect(0)
    project.apply(gee("ann", role="Later"))


def test_an_orphaned_gee_is_said_to_run_still(project):
    project.apply(gee("ann"), gee("bob"), team("red"))
    project.declare(gee("ann"))
    for command in ("apply", "apply -q", "diff", "diff -o markdown"):
        said = project.gee(*command.split()).expect(0).out.replace("`", "")
        assert "Gee/bob still runs, and Team/red is still in force" in said


def test_a_purge_erases_the_gee_s_memories_and_no_other_s(project):
    project.apply(gee("ann"), gee("bob"))
    for name in ("ann", "bob"):
        project.gee("memory", "add", f"Of {name}", "--gee", name).expect(0)
    project.gee("delete", "gee/bob").expect(0)
    project.gee("purge", "bob").expect(0)
    project.gee("rollback").expect(0)
    assert [memory["text"] for memory in project.gee("memory", "list", "-o", "json").json] == ["Of ann"]
