"""Git on the host. Never point it at a Gee's checkout: git would run that Gee's hooks and filters."""

import os
from collections.abc import Mapping
from pathlib import Path
from subprocess import PIPE, TimeoutExpired
from typing import TYPE_CHECKING, NamedTuple

from reconciler.diagnostics import GeeError

if TYPE_CHECKING:
    from git import Git


class GitResult(NamedTuple):
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace").rstrip("\n")


def _client(folder: Path) -> "Git":
    try:
        from git import Git
    except ImportError:
        raise GeeError("git was not found", "install git and put it on PATH") from None
    # GitPython would fall back to the working directory.
    if not folder.is_dir():
        raise GeeError(f"cannot run git in {folder}: no such folder")
    return Git(folder)


def run_git(
    cwd: Path,
    *args: str,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    timeout: float = 300,
    check: bool = True,
) -> GitResult:
    """Run git, with `env` added to ours and no prompt. With `check`, failure is a GeeError."""
    running = _client(cwd).execute(  # type: ignore[call-overload]
        ["git", *args], as_process=True, istream=PIPE, env={"GIT_TERMINAL_PROMPT": "0", **(env or {})}
    )
    try:
        stdout, stderr = running.proc.communicate(stdin, timeout=timeout)
    except TimeoutExpired:
        running.proc.kill()
        raise GeeError(f"git {_verb(args)} did not finish in {timeout:g} s") from None
    result = GitResult(running.proc.returncode, stdout, stderr.decode(errors="replace").strip())
    if check and result.status:
        raise GeeError(f"git {_verb(args)} failed: {' '.join(result.stderr.split())}")
    return result


def _verb(args: tuple[str, ...]) -> str:
    return next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")


def repository_root(path: Path) -> Path | None:
    """The top of the work tree that holds `path`, found without starting git."""
    start = Path(os.path.abspath(path))
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), None)
