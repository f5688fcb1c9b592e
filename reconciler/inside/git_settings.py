"""Taking out of a repository's settings whatever could start a program, and putting it back."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .reading_git import PLAIN_SETTING, ask

_HARMLESS = re.compile(
    rf"{PLAIN_SETTING.pattern}|core\.(bare|worktree|logallrefupdates)|url\..+\.insteadof|user\.(name|email)"
    r"|submodule\.(active|.+\.(url|active|branch))|filter\.lfs\.required"
)
_LFS = re.compile(r"git-lfs (clean -- %f|smudge -- %f|filter-process)")
_REBASE_COMMAND = re.compile(r"(?m)^[ \t]*(x|exec)[ \t].*\n?")
_WITHHELD = "gee-withheld-settings.json"


def _git_folders(git: str, folder: str) -> Iterator[Path]:
    """Those of the repository and its submodules. Each is yielded before git next reads its settings."""
    try:
        top, common = ask(git, folder, "rev-parse", "--show-toplevel", "--git-common-dir").splitlines()
    except (OSError, ValueError):
        return
    yield Path(folder, common)
    for modules in Path(folder, common).glob("modules*"):
        for inner, names, files in os.walk(modules):
            if "HEAD" in files and "config" in files:
                names[:] = [name for name in names if name == "modules"]
                yield Path(inner)
    with suppress(ValueError):
        for entry in ask(git, top, "-c", "core.fsmonitor=false", "ls-files", "-sz").split("\0"):
            inner = os.path.join(top, entry.partition("\t")[2])
            if entry.startswith("160000") and os.path.exists(os.path.join(inner, ".git")):
                yield from _git_folders(git, inner)


def _withhold(git: str, folder: Path) -> None:
    config = ("config", "--file", str(folder / "config"))
    entries = [
        entry.partition("\n")[::2] for entry in ask(git, "/", *config, "--list", "--null").split("\0")[:-1]
    ]
    risky = {key for key, value in entries if not (_HARMLESS.fullmatch(key) or _LFS.fullmatch(value))}
    if risky:
        (folder / _WITHHELD).write_text(json.dumps([entry for entry in entries if entry[0] in risky]))
    for key in risky:
        ask(git, "/", *config, "--unset-all", "--", key)
    for todo in folder.glob("rebase-merge/git-rebase-todo"):
        todo.write_text(_REBASE_COMMAND.sub("", todo.read_text(errors="replace")))


def _restore(git: str, folder: Path) -> None:
    with suppress(FileNotFoundError):
        for key, value in json.loads((folder / _WITHHELD).read_text()):
            subprocess.run([git, "config", "--file", folder / "config", "--replace-all", "--", key, value])
        (folder / _WITHHELD).unlink()


def guard_git(git: str, folder: str, programs: bool) -> None:
    if programs and not os.path.exists(os.path.join(folder, ".git", "gee-guarded")):
        return
    for each in _git_folders(git, folder):
        _restore(git, each) if programs else _withhold(git, each)
        (each / "gee-guarded").unlink(missing_ok=True) if programs else (each / "gee-guarded").touch()
