"""A file that cannot be a saved plan is refused before it fills the memory."""

import os

from reconciler.operations.reconcile import saved_plans
from tests.support.project import gee


def test_a_file_of_five_gigabytes(project):
    os.truncate(project.write("p.plan", ""), 5 * 2**30)
    assert "over 256 MiB" in project.gee("apply", "--plan", "p.plan").expect(2).err


def test_a_stream_with_no_end(project, monkeypatch):
    monkeypatch.setattr(saved_plans, "LARGEST_PLAN", 2**20)
    assert "over 1 MiB" in project.gee("apply", "--plan", "/dev/zero").expect(2).err


def test_nesting_with_no_end(project):
    project.write("p.plan", "[" * 200_000)
    assert "not a saved plan" in project.gee("apply", "--plan", "p.plan").expect(2).err


def test_a_plan_that_could_not_be_read_is_not_saved(project, monkeypatch):
    monkeypatch.setattr(saved_plans, "LARGEST_PLAN", 10)
    project.declare(gee("ann"))
    assert "too large to save" in project.gee("diff", "--save-plan", "p.plan").expect(2).err
    assert not (project.root / "p.plan").exists()
