"""A plan that is saved, reviewed, and applied later."""

import shutil

import pytest

from tests.support.homes import edit_json
from tests.support.project import gee, snapshot


@pytest.fixture
def saved(project):
    project.write("manifests/ann.md", "Reviewed")
    project.apply(gee("ann", instructions="Old"), gee("bob", instructions="Bob's"), gee("cy"))
    project.declare(gee("ann", instructions={"file": "ann.md"}), gee("bob", instructions="Bob's"), gee("di"))
    project.gee("diff", "--prune", "--save-plan", "p.plan").expect(1)
    return project


def assert_stale(project, cause, *flags):
    before = snapshot(project.home)
    assert cause in project.gee("apply", "--plan", "p.plan", *flags).expect(2).err
    assert snapshot(project.home) == before


def test_it_applies_what_was_saved_though_the_manifests_and_a_gees_own_files_moved(saved):
    (saved.home / "modes/ann/identity.md").write_text("Grown since")
    (saved.home / "modes/cy/identity.md").write_text("Grown since")
    shutil.rmtree(saved.root / "manifests")
    assert "1 created, 1 updated, 1 archived" in saved.gee("apply", "--plan", "p.plan").expect(0).out
    assert (saved.home / "modes/ann/instructions.md").read_text() == "Reviewed\n"
    assert (saved.home / "modes/ann/identity.md").read_text() == "Grown since"
    assert_stale(saved, "stale")


def test_another_apply_makes_it_stale(saved):
    saved.apply(gee("other"))
    assert_stale(saved, "stale: it was made at revision 1, and the home is at 2")


def test_an_edit_to_what_it_would_write_makes_it_stale(saved):
    (saved.home / "modes/ann/instructions.md").write_text("By hand")
    assert_stale(saved, "stale: the home has changed at Gee/ann")


def test_a_folder_where_it_would_create_one_makes_it_stale(saved):
    (saved.home / "modes/di").mkdir()
    assert_stale(saved, "stale: the home has changed at Gee/di", "--adopt")


def test_drift_that_it_never_showed_is_left_for_the_next_apply(saved):
    (saved.home / "modes/bob/instructions.md").write_text("By hand")
    saved.gee("apply", "--plan", "p.plan", "--on-drift", "fail").expect(0)
    assert (saved.home / "modes/bob/instructions.md").read_text() == "By hand"
    assert [change["name"] for change in saved.diff()["changes"]] == ["bob"]


def test_it_is_refused_by_another_home(saved, tmp_path):
    shutil.copytree(saved.home, tmp_path / "copy")
    assert_stale(saved, "was made for the home", "--home", tmp_path / "copy")


def test_it_is_refused_by_a_home_that_was_made_again(saved):
    shutil.rmtree(saved.home)
    saved.apply(gee("ann", instructions="Old"))
    assert_stale(saved, "the home was made again")


def test_guards_still_apply_to_it(saved):
    saved.gee("apply", "--plan", "p.plan", "--fail-on-widening").expect(3)
    assert_stale(saved, "already says what to apply", "--prune")


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1}', b"\xff"])
def test_a_file_that_is_no_plan_is_refused(saved, content):
    saved.write("p.plan", content)
    assert_stale(saved, "is not a saved plan")


def test_a_plan_from_another_version_is_refused(saved):
    edit_json(saved.root / "p.plan", gee="0.0.1")
    assert_stale(saved, "was saved by gee 0.0.1")


def test_a_plan_for_a_new_home_and_an_empty_plan_both_apply(project):
    project.declare(gee("w", replicas=2, files={"a.md": "text"}, settings={"on": True}))
    for status in (1, 0):
        project.gee("diff", "--save-plan", "p.plan").expect(status)
        project.gee("apply", "--plan", "p.plan").expect(0)
        project.gee("diff").expect(0)
