"""A home holds conversations, messages and results, so only its owner may enter it."""

import os
import shlex
import stat
from contextlib import suppress
from pathlib import Path

from reconciler.diagnostics import GeeError
from reconciler.locations import STATE_FOLDER

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def make_home(home: Path) -> None:
    """An empty folder counts as new. One that is in use keeps its mode, which `check_private` judges."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.path.lexists(home / STATE_FOLDER) and set(os.listdir(home)) <= {"lost+found"}:
        with suppress(PermissionError):  # It is another account's, as a mounted volume may be.
            home.chmod(0o700)
        # Or `git add -A` would publish a home that lies inside a repository.
        (home / ".gitignore").write_text("*\n")
    (home / STATE_FOLDER).mkdir(mode=0o700, exist_ok=True)


def check_private(home: Path) -> str:
    for folder in (home, home / STATE_FOLDER):
        if (mode := stat.S_IMODE(folder.stat().st_mode)) & _OTHERS:
            raise GeeError(
                f"{folder} is open to other accounts on this machine (mode {mode:o}), "
                "and holds conversations, messages and results",
                f"run `chmod 700 {shlex.quote(str(folder))}`",
            )
    return "only its owner can enter the home"
