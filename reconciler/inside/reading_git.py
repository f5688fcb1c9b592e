"""Git commands that change nothing and start no other program, whatever the repository configures.

They run against a stand-in for `.git` that links to the real one's contents, but has a copy of the index
and only the settings known to be plain data. With no PATH, git could not start a helper if it tried.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .processes import Process

PLAIN_SETTING = re.compile(
    r"core\.(filemode|ignorecase|symlinks|autocrlf|eol|precomposeunicode|repositoryformatversion)"
    r"|extensions\.(objectformat|refstorage)|branch\..+\.(remote|merge)|remote\..+\.(url|pushurl|fetch)"
)
_COPIED = ("HEAD", "index")
_WITHHELD = ("config", "config.worktree", "hooks", "commondir", *_COPIED)
_ENVIRONMENT = {
    "PATH": os.devnull,
    "GIT_EXEC_PATH": os.devnull,
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_OPTIONAL_LOCKS": "0",
}


def ask(git: str, cwd: str, *arguments: str, env: dict[str, str] = _ENVIRONMENT) -> str:
    done = subprocess.run(
        [git, *arguments], cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
    )
    if done.returncode:
        raise ValueError(done.stderr.decode(errors="replace").strip())
    return os.fsdecode(done.stdout)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _plain_settings(git: str, cwd: str) -> Iterator[str]:
    for entry in ask(git, cwd, "config", "--local", "--list", "--null").split("\0"):
        key, _, value = entry.partition("\n")
        if PLAIN_SETTING.fullmatch(key):
            section, *middle, name = key.split(".")
            subsection = " " + _quoted(".".join(middle)) if middle else ""
            yield f"[{section}{subsection}]\n{name} = {_quoted(value)}\n"


@contextmanager
def stand_in(git: str, cwd: str) -> Iterator[dict[str, str]]:
    places = ask(git, cwd, "rev-parse", "--show-toplevel", "--git-common-dir", "--git-dir").splitlines()
    tree, common, own = (os.path.join(cwd, place) for place in places)
    with tempfile.TemporaryDirectory() as folder:
        entries = {name: os.path.join(real, name) for real in (own, common) for name in os.listdir(real)}
        for name in entries.keys() - _WITHHELD:
            os.symlink(entries[name], os.path.join(folder, name))
        for name in set(_COPIED).intersection(os.listdir(own)):
            shutil.copy2(os.path.join(own, name), folder)
        with open(os.path.join(folder, "config"), "w", errors="surrogateescape") as config:
            config.writelines(_plain_settings(git, cwd))
        yield {**_ENVIRONMENT, "GIT_DIR": folder, "GIT_WORK_TREE": tree}


def read_git(git: str, arguments: list[str], cwd: str, timeout: float) -> dict[str, Any]:
    with stand_in(git, cwd) as env:
        return Process([git, *arguments], cwd, env).finish(timeout)


def unignored_files(git: str, folder: str) -> list[str]:
    """Empty where the folder is in no repository, or is itself ignored."""
    try:
        with stand_in(git, folder) as env:
            listed = ask(git, folder, "ls-files", "-z", "-co", "--exclude-standard", env=env)
    except (OSError, ValueError):
        return []
    return sorted(set(listed.split("\0")) - {""})
