"""Runs a page of the manual as a reader would, and holds each command to the output that the page shows."""

import os
import re
import subprocess
from pathlib import Path

from tests.support.forks import quick_gee
from tests.support.project import REPOSITORY

# What the pages show in place of an id, and how a reader finds the real one.
SHOWN_IDS = {
    "9e4f9c68": "$(gee approvals | head -1 | cut -d' ' -f1)",
    "5c1e0a7b93d2": "$(gee activations | sed -n 2p | cut -d' ' -f1)",
}
_STEP = re.compile(r"Save this as\s`([^`]+)`:\n\n```yaml\n(.*?)```|```console\n(.*?)```", re.DOTALL)


def follow(page, folder, replacing=None, before=None):
    """`before` maps a command to what the page tells the reader to do elsewhere before it."""
    text = (REPOSITORY / "docs" / page).read_text()
    for shown, real in (replacing or {}).items():
        text = text.replace(shown, real)
    shell = _Shell(folder)
    for path, content, block in _STEP.findall(text):
        if path:
            (shell.folder / path).parent.mkdir(exist_ok=True)
            (shell.folder / path).write_text(content)
        for command, shown in re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            (before or {}).get(command, lambda: None)()
            status, printed = shell.run(re.sub("|".join(SHOWN_IDS), lambda id: SHOWN_IDS[id[0]], command))
            assert re.fullmatch(_pattern(shown), printed), f"$ {command}\n{printed}"
            assert status in (0, 1) or "error:" in shown, f"$ {command}\n{printed}"


class _Shell:
    """Keeps the folder and the variables from one command to the next."""

    def __init__(self, folder):
        self.folder, self._saved = folder, Path(os.environ["HOME"], "variables")
        self._env = os.environ | {"PATH": f"{Path(quick_gee()).parent}:{os.environ['PATH']}"}

    def run(self, command):
        script = f"exec 2>&1\n{command}\nstatus=$?; env -0 > '{self._saved}'; exit $status"
        done = subprocess.run(
            ["bash", "-c", script], cwd=self.folder, env=self._env, input="", capture_output=True, text=True
        )
        self._env = dict(one.split("=", 1) for one in self._saved.read_text().split("\0")[:-1])
        self.folder = Path(self._env["PWD"])
        return done.returncode, done.stdout


def _pattern(shown):
    parts = re.split(r"(^\.\.\.\n|\.\.\.)", shown, flags=re.MULTILINE)
    wild = {"...\n": r"(?:.*\n)*", "...": ".*"}
    literal = "".join(wild[part] if index % 2 else re.escape(part) for index, part in enumerate(parts))
    return re.sub("|".join(SHOWN_IDS), r"\\w+", literal)
