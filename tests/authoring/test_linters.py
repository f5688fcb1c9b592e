"""actionlint, zizmor and shellcheck, on what we ship and on what `gee init` writes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.actions import ACTION, read_yaml
from tests.support.programs import require
from tests.support.project import REPOSITORY

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def find_zizmor(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def lint(folder, program, *arguments):
    done = subprocess.run([require(program), *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def lint_workflows(folder, *actions):
    workflows = list(folder.glob(".github/workflows/*"))
    assert workflows
    require("shellcheck")  # actionlint passes over the scripts without it.
    lint(folder, "actionlint", *workflows)
    lint(folder, "zizmor", "--offline", "--strict-collection", "--persona=pedantic", *workflows, *actions)


def test_our_own_workflows_and_action(tmp_path):
    lint_workflows(REPOSITORY, "action.yml")
    script = tmp_path / "steps.sh"
    script.write_text(
        "\n".join(step["run"] for step in read_yaml(REPOSITORY / "action.yml")["runs"]["steps"])
    )
    lint(REPOSITORY, "shellcheck", "--shell=bash", script, "action/run.sh")


@pytest.mark.parametrize("flags", [(), ("--action", ACTION)])
def test_the_workflows_that_init_writes(project, flags):
    project.gee("init", *flags).expect(0)
    # With the action in place, actionlint checks the inputs that it is given.
    (project.root / ".github/actions/gee").mkdir(parents=True)
    shutil.copy(REPOSITORY / "action.yml", project.root / ".github/actions/gee")
    lint_workflows(project.root)
