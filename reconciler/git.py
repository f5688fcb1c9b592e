"""Git on the host. Never point it at a Gee's checkout: git would run that Gee's hooks and filters."""

import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from reconciler.diagnostics import GeeError, Unavailable

if TYPE_CHECKING:
    from subprocess import Popen

    from git import Git

_POLL_SECONDS = 0.5
# Git sets these for a hook. They would point our commands at the wrong folder, or the wrong repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
_HOOK_OBJECTS = ("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH")
_TRANSFERS = ("ls-remote", "fetch", "push")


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
    watch: Callable[[], None] = lambda: None,
) -> GitResult:
    """Run git, with `env` added to ours and no prompt. With `check`, failure is a GeeError.

    `watch` is called twice a second while git runs, and raises to end it.
    """
    from subprocess import TimeoutExpired
    from tempfile import TemporaryFile

    deadline, env = time.monotonic() + timeout, {"GIT_TERMINAL_PROMPT": "0", **(env or {})}
    # A file, since `communicate` sends no more input once it has timed out.
    with TemporaryFile() if stdin else open(os.devnull, "w+b") as given:
        given.write(stdin)
        given.seek(0)
        running = _client(cwd).execute(
            [*_unset_hook_variables(args, env), "git", *args],
            as_process=True,
            istream=given,
            env=env,
            start_new_session=True,
        )
    process = running.proc
    assert process is not None
    with ended_with_us(process, _verb(args) in _TRANSFERS):
        while True:
            with suppress(TimeoutExpired):
                stdout, stderr = process.communicate(timeout=_POLL_SECONDS)
                break
            watch()
            if time.monotonic() >= deadline:
                raise Unavailable(
                    f"git {_verb(args)} did not finish in {timeout:g} s", "check that its server answers"
                )
    result = GitResult(process.returncode, stdout, stderr.decode(errors="replace").strip())
    if check and result.status:
        raise GeeError(f"git {_verb(args)} failed: {' '.join(result.stderr.split())}")
    return result


def _unset_hook_variables(args: Iterable[str], given: Mapping[str, str]) -> list[str]:
    elsewhere = any(word.startswith("--git-dir=") for word in args)
    names = (*_HOOK_VARIABLES, *(_HOOK_OBJECTS if elsewhere else ()))
    options = [word for name in names if name in os.environ and name not in given for word in ("-u", name)]
    return ["env", *options] if options else []


@contextmanager
def ended_with_us(process: "Popen[bytes]", may_hang: bool) -> Iterator[None]:
    """If we give up, end it and its children, such as ssh. If it may hang, do so even if we are killed."""
    from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

    guard = None
    try:
        if may_hang:  # Its input ends when this process does.
            argv = ["/bin/sh", "-c", f"read _; kill -s KILL -- -{process.pid}"]
            guard = Popen(argv, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
        yield
    except BaseException:
        for ending in (signal.SIGTERM, signal.SIGKILL):  # The first lets git remove its locks.
            with suppress(OSError, TimeoutExpired):
                os.killpg(process.pid, ending)
                process.wait(0.3)
        raise
    finally:
        if guard:
            guard.kill()
            guard.communicate()


class ObjectReader:
    """Reads many git objects through one process."""

    def __init__(self, repository: Path) -> None:
        self._repository, self._git = repository, _client(repository)
        self._fetched: dict[str, bytes] = {}
        if "GIT_DIR" in os.environ:
            self._git.update_environment(GIT_DIR=run_git(repository, "rev-parse", "--absolute-git-dir").text)

    def fetch(self, object_ids: Iterable[str], most_bytes: int) -> None:
        """Read ahead those that are no larger than that, in two exchanges with git in place of two each."""
        unread = [object_id for object_id in object_ids if object_id not in self._fetched]
        small = (
            object_id.decode()
            for object_id, *_, size in map(bytes.split, self._ask("--batch-check", unread))
            if size.isdigit() and int(size) <= most_bytes  # A missing one has no size.
        )
        answers = self._ask("--batch", small)
        for header in answers:
            object_id, _, size = header.split()
            self._fetched[object_id.decode()] = answers.read(int(size) + 1)[:-1]

    def _ask(self, question: str, object_ids: Iterable[str]) -> BytesIO:
        if not (asked := "".join(f"{object_id}\n" for object_id in object_ids).encode()):
            return BytesIO()
        return BytesIO(run_git(self._repository, "cat-file", question, "--buffer", stdin=asked).stdout)

    def size(self, object_id: str) -> int:
        if object_id in self._fetched:
            return len(self._fetched[object_id])
        return self._git.get_object_header(object_id)[2]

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
