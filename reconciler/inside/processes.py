"""Commands, background jobs and long-lived processes, each with bounded output."""

import os
import queue
import select
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from typing import IO, Any

# Far more than the host shows, so that it masks a secret before its own cut could split it.
KEPT_BYTES = 256 * 1024
LONGEST_MESSAGE = 4 * 1024 * 1024
# Done twice, since the command may exit early, or set a trap of its own.
_NOTE_FOLDER = '{ __gee_status=$?; set +x; builtin pwd -P >|"$__gee_cwd"; } 2>/dev/null'
# The command comes in a file: among the shell's arguments, `pkill -f` would find it and end the shell.
# This is one line, so that it shifts no line number in Bash's messages.
_SHELL = (
    f'__gee_cwd=$2; trap \'{_NOTE_FOLDER}\' EXIT; eval "set --; $(<"$1")"; {_NOTE_FOLDER}; exit $__gee_status'
)


class Output:
    """The start and the end of what arrives on a pipe."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._head, self._tail, self._size = b"", b"", 0
        self._lock = threading.Lock()
        os.set_blocking(pipe.fileno(), False)
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        while not self._pipe.closed:
            select.select([self._pipe], [], [])
            with self._lock:
                self._drain()
                if self._ended:
                    self._pipe.close()

    def _drain(self) -> None:
        chunk = None if self._pipe.closed else self._pipe.read(1024 * 1024)
        self._ended = chunk == b""
        if chunk:
            room = KEPT_BYTES - len(self._head)
            self._head += chunk[:room]
            self._tail = (self._tail + chunk[room:])[-KEPT_BYTES:]
            self._size += len(chunk)

    def report(self) -> dict[str, Any]:
        """What has come so far. It does not wait for the pipe's end, which `server &` holds open."""
        with self._lock:
            self._drain()
            kept = self._head + self._tail
            return {"output": kept.decode(errors="replace"), "dropped": self._size - len(kept)}


class Process:
    def __init__(self, argv: list[str], cwd: str, env: dict[str, str], dialogue: bool = False) -> None:
        self.popen = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            bufsize=0,
            stdin=subprocess.PIPE if dialogue else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if dialogue else subprocess.STDOUT,
            start_new_session=True,
        )
        sessions.add(self.popen.pid)
        assert self.popen.stdout is not None
        self.output = Output(self.popen.stderr or self.popen.stdout)
        self.lines: queue.Queue[str] = queue.Queue(maxsize=64)
        if dialogue:
            threading.Thread(target=self._queue_lines, args=(self.popen.stdout,), daemon=True).start()

    def _queue_lines(self, pipe: IO[bytes]) -> None:
        with open(pipe.fileno(), errors="replace", closefd=False) as stream:
            while line := stream.readline(LONGEST_MESSAGE):
                self.lines.put(line)
        self.lines.put("")

    def kill(self) -> None:
        _kill_group(self.popen.pid)
        self.popen.wait()

    def finish(self, timeout: float) -> dict[str, Any]:
        try:
            status: int | None = self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            status = None
        _forget_if_empty(self.popen.pid)
        return {"status": status, **self.output.report()}


sessions: set[int] = set()
_started: dict[str, Process] = {}
_commands: dict[str, str] = {}


def _kill_group(leader: int) -> None:
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


def _forget_if_empty(leader: int) -> None:
    """Once a group is empty, its number may be given to someone else's process."""
    try:
        os.killpg(leader, 0)
    except OSError:
        sessions.discard(leader)


def _find(job: str) -> Process:
    if job not in _started:
        raise LookupError(f"there is no job '{job}'; JobList shows those of this sandbox")
    return _started[job]


def configure(env: dict[str, str]) -> None:
    """The environment arrives on the pipe, so that no credential is in any process's arguments."""
    os.environ.update(env)


def run(argv: list[str], cwd: str, timeout: float, env: dict[str, str]) -> dict[str, Any]:
    return Process(argv, cwd, {**os.environ, **env}).finish(timeout)


def shell(command: str, cwd: str, timeout: float) -> dict[str, Any]:
    if "\0" in command:  # Bash would drop it, and run something other than what was approved.
        raise ValueError("a command cannot hold a NUL character")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        source, record = os.path.join(folder, "command"), os.path.join(folder, "cwd")
        with open(source, "wb") as script:
            script.write(os.fsencode(command))
        result = run(["bash", "-c", _SHELL, "bash", source, record], cwd, timeout, {})
        with suppress(OSError), open(record, errors="surrogateescape") as stream:
            cwd = stream.read().removesuffix("\n") or cwd
    return {**result, "cwd": cwd if os.path.isdir(cwd) else None}


def start(job: str, argv: list[str], cwd: str, env: dict[str, str], dialogue: bool) -> None:
    _started[job] = Process(argv, cwd, {**os.environ, **env}, dialogue)
    if not dialogue:
        _commands[job] = argv[-1]


def jobs() -> list[dict[str, Any]]:
    return [
        {"job": job, "command": command, "status": _started[job].popen.poll()}
        for job, command in _commands.items()
    ]


def has_ended(job: str, timeout: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        _find(job).popen.wait(timeout)
        return True
    return False


def output(job: str) -> dict[str, Any]:
    process = _find(job)
    return {"status": process.popen.poll(), **process.output.report()}


def send(job: str, text: str) -> None:
    pipe, data = _find(job).popen.stdin, text.encode()
    assert pipe is not None
    while data:
        data = data[pipe.write(data) :]


def read_line(job: str, timeout: float) -> str | None:
    lines = _find(job).lines
    try:
        line = lines.get(timeout=timeout)
    except queue.Empty:
        return None
    if not line:
        lines.put("")
    return line


def stop(job: str) -> None:
    leader = _find(job).popen.pid
    if leader in sessions:
        _started[job].kill()
        sessions.discard(leader)


def stop_all() -> None:
    for leader in list(sessions):
        _kill_group(leader)
