"""The tutorial's commands, run in one shell, print what it shows."""

import os
import re
import subprocess
import sysconfig

import pytest

from tests.support.model import ScriptedModel, by_turn, call, say
from tests.support.programs import require
from tests.support.project import REPOSITORY

pytestmark = pytest.mark.slow

SHOWN_APPROVAL = "9e4f9c68"
MARK = "--- next command ---"


def steps(page):
    for block in re.findall(r"```console\n(.*?)```", page, re.DOTALL):
        yield from re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def pattern(shown):
    parts = re.split(r"(^\.\.\.\n|\.\.\.)", shown, flags=re.MULTILINE)
    wild = {"...\n": r"(?:.*\n)*", "...": ".*"}
    literal = "".join(wild[part] if index % 2 else re.escape(part) for index, part in enumerate(parts))
    return literal.replace(SHOWN_APPROVAL, r"\w+")


def test_the_tutorial(project, tmp_path):
    require("bwrap")
    tutorial = list(steps((REPOSITORY / "docs/tutorial.md").read_text()))
    waiting = "$(gee approvals | head -1 | cut -d' ' -f1)"
    script = "".join(f"{command.replace(SHOWN_APPROVAL, waiting)}\necho {MARK}\n" for command, _ in tutorial)
    turns = call("Write", file_path="report.md", content="All is well.\n"), say("It is in report.md.")
    with ScriptedModel(then=by_turn(*turns)) as model:
        env = os.environ | model.env | {"PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1\n{script}"], cwd=tmp_path, env=env, capture_output=True, text=True
        )

    for (command, shown), printed in zip(tutorial, done.stdout.split(MARK + "\n")[:-1], strict=True):
        assert re.fullmatch(pattern(shown), printed), f"$ {command}\n{printed}"
    assert (tmp_path / "tutorial-home/modes/analyst/output/report.md").read_text() == "All is well.\n"
