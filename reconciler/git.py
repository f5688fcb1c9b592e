"""Git on the host. Never point it at a Gee's checkout: git would run that Gee's hooks and filters."""

import os
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from reconciler.diagnostics import GeeError, Unavailable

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
        raise Unavailable("git was not found", "install git and put it on PATH") from None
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
    from subprocess import PIPE, TimeoutExpired

    running = _client(cwd).execute(
        ["git", *args], as_process=True, istream=PIPE, env={"GIT_TERMINAL_PROMPT": "0", **(env or {})}
    )
    process = running.proc
    assert process is not None
    try:
        stdout, stderr = process.communicate(stdin, timeout=timeout)
    except TimeoutExpired:
        process.kill()
        raise Unavailable(f"git {_verb(args)} did not finish in {timeout:g} s") from None
    result = GitResult(process.returncode, stdout, stderr.decode(errors="replace").strip())
    if check and result.status:
        raise GeeError(f"git {_verb(args)} failed: {' '.join(result.stderr.split())}")
    return result


class ObjectReader:
    """Reads many git objects through one process."""

    def __init__(self, repository: Path) -> None:
        self._repository, self._git = repository, _client(repository)
        self._fetched: dict[str, bytes] = {}

    def fetch(self, object_ids: Iterable[str]) -> None:
        """Read these ahead, in one exchange with git in place of one each."""
        asked = "".join(f"{object_id}\n" for object_id in object_ids).encode()
        answers = BytesIO(run_git(self._repository, "cat-file", "--batch", stdin=asked).stdout)
        for header in answers:
            object_id, *_, size = header.split()
            if size.isdigit():  # Otherwise it is missing, which `read` reports.
                self._fetched[object_id.decode()] = answers.read(int(size) + 1)[:-1]

    def read(self, object_id: str) -> bytes:
        if object_id in self._fetched:
            return self._fetched[object_id]
        return self._git.get_object_data(object_id)[3]

    def close(self) -> None:
        self._fetched.clear()
        self._git.clear_cache()


def _verb(args: tuple[str, ...]) -> str:
    return next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")


def repository_root(path: str | Path) -> Path | None:
    """The top of the work tree that holds `path`, found without starting git."""
    start = Path(os.path.abspath(path))
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), None)
