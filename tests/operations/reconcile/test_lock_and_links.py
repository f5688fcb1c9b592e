"""One apply at a time, and no write that leaves the home."""

import os
import shutil
import subprocess

import pytest

from reconciler.home.lock import locked
from tests.support.forks import quick_gee
from tests.support.homes import overwritten
from tests.support.project import gee, snapshot, team


def test_a_lock_timeout_names_the_holder(project):
    project.apply(gee("ann"))
    project.declare(gee("ann", role="New"))
    with locked(project.home, "sync"):
        refused = project.process("apply", "--lock-timeout", "0.1").expect(2)
        project.gee("diff").expect(1)
    assert f"locked by `gee sync`, process {os.getpid()}" in refused.err
    project.apply()


def test_applies_that_race_all_land(project):
    for name in ("ann", "bob", "cy"):
        project.declare(gee(name), path=f"manifests/{name}.yaml")
    racers = [
        subprocess.Popen([quick_gee(), "apply", "-qf", path])
        for path in (project.root / "manifests").iterdir()
    ]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    project.gee("diff", "--verbose").expect(0)
    assert [revision["id"] for revision in project.gee("history", "-o", "json").json] == [1, 2, 3]


def test_a_home_reached_through_a_link(project, tmp_path):
    (tmp_path / "real").mkdir()
    project.home.symlink_to("real")
    project.apply(gee("ann"))
    project.apply(gee("ann", role="New"))
    assert project.home.is_symlink()
    project.gee("diff", "--home", tmp_path / "real").expect(0)


@pytest.fixture
def outside(project, tmp_path):
    project.apply(gee("ann", mission="Old", files={"notes/a.md": "Old"}), team("red"))
    project.declare(gee("ann", mission="New", files={"notes/a.md": "New"}), team("red", description="New"))
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside"


def move_outside(path, outside):
    path.symlink_to(shutil.move(path, outside))
    return snapshot(outside)


@pytest.mark.parametrize("name", ["mission.md", "mission.hash", "mode.json", "notes/a.md"])
def test_a_link_where_a_file_belongs_is_replaced_and_kept(project, outside, name):
    before = move_outside(project.home / "modes/ann" / name, outside)
    project.apply()
    assert snapshot(outside) == before
    assert not (project.home / "modes/ann" / name).is_symlink()
    assert overwritten(project.home, 2, f"modes/ann/{name}").is_symlink()


@pytest.mark.parametrize(
    "folder",
    ["modes", "modes/ann", "modes/ann/notes", "teams/red", ".reconciler", ".reconciler/objects"],
)
def test_a_link_where_a_folder_belongs_is_refused(project, outside, folder):
    before = move_outside(project.home / folder, outside)
    assert f"{folder} is a symbolic link" in project.gee("apply").expect(2).err
    assert snapshot(outside) == before


def test_a_hard_link_does_not_carry_a_write_outside(project, outside):
    os.link(project.home / "modes/ann/mission.md", outside / "mission.md")
    project.apply()
    assert (outside / "mission.md").read_text() == "Old\n"


@pytest.mark.parametrize("name", ["lock", "lock.holder"])
def test_a_link_in_place_of_the_lock(project, outside, name):
    (outside / "precious").write_text("Keep")
    (project.home / ".reconciler" / name).unlink(missing_ok=True)
    (project.home / ".reconciler" / name).symlink_to(outside / "precious")
    assert "internal error" not in project.gee("apply").err
    assert (outside / "precious").read_text() == "Keep"
