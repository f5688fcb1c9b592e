"""A Gee that fills the disk is stopped while there is room, and the others go on."""

import os
import shutil
from contextlib import suppress

import pytest

from reconciler.home.applied import load_applied
from tests.support.activations import output_folder, run, worker
from tests.support.daemons import HOURLY, status, tick
from tests.support.model import by_turn, call, say

MB = 10**6
FILL = "for n in $(seq 150); do head -c 1000000 /dev/zero > {}/fill-$n; sleep 0.05; done"


@pytest.fixture
def small_disk(project, monkeypatch):
    """Mounting one takes root. So this one has 100 MB, less the files that are named as filling it."""
    real = os.statvfs

    def statvfs(path):
        used = 0
        for folder, _, names in os.walk(project.home):
            with suppress(FileNotFoundError):
                used += sum(os.path.getsize(f"{folder}/{name}") for name in names if name.startswith("fill-"))
        free = max(100 * MB - used, 0)
        return os.statvfs_result((1, 1, 100 * MB, free, free, *real(path)[5:]))

    monkeypatch.setattr(os, "statvfs", statvfs)
    monkeypatch.setenv("GEE_MIN_FREE_MB", "80")


def finding(project):
    return next(one for one in project.gee("doctor", "-o", "json").json if one["name"] == "disk")


@pytest.mark.usefixtures("small_disk", "sandbox")
def test_the_gee_that_fills_the_disk_is_stopped_and_held_and_the_rest_go_on(project, model):
    project.apply(worker(autonomous=HOURLY), worker("modest", autonomous=HOURLY))
    model.script(then=by_turn(call("Bash", command=FILL.format(".")), say("Done.")))
    ended = run(project, code=2)
    assert ended["status"] == "stopped" and "filling the disk" in ended["reason"]
    assert len(list(output_folder(project).iterdir())) < 90
    assert "filling the disk" in status(project)["problems"][0]["message"]
    assert finding(project)["status"] == "error" and "nearly full" in finding(project)["detail"]

    model.script(then=by_turn(call("Bash", command="echo small > note"), say("Done.")))
    assert list(tick(project)) == ["modest"] and status(project, "modest")["last_result"]["status"] == "done"
    assert "nearly full" in project.gee("run", "fixer").expect(2).err
    shutil.rmtree(output_folder(project))
    assert (run(project)["status"], status(project)["problems"], finding(project)["status"]) == (
        "done",
        [],
        "ok",
    )


@pytest.mark.usefixtures("small_disk", "sandbox")
def test_what_it_left_in_scratch_is_freed(project, model):
    project.apply(worker())
    scratch = project.home / ".reconciler/work" / load_applied(project.home).gee("fixer").uid / "scratch"
    model.script(then=by_turn(call("Bash", command=FILL.format(scratch)), say("Done.")))
    assert "filling the disk" in run(project, code=2)["reason"]
    assert finding(project)["detail"] == "100 MB free"


def test_nothing_starts_on_a_disk_that_is_all_but_full(project, model, monkeypatch):
    project.apply(worker(autonomous=HOURLY))
    monkeypatch.setenv("GEE_MIN_FREE_MB", "100000000")
    assert (tick(project), model.requests) == ({}, [])
    assert status(project)["state"] == "held" and "nearly full" in status(project)["reason"]
