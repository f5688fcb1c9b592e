"""This host's daemon as a process: its lock, its log, its start and its end. It imports nothing heavy."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from reconciler.diagnostics import Conflict, GeeError
from reconciler.locations import STATE_FOLDER
from reconciler.operations.arguments import listen_address
from reconciler.operations.home import Home
from reconciler.settings import host_name

_POLL_SECONDS = 0.05


class DaemonProcess:
    """The system frees the lock when its holder dies, so a leftover process id is never trusted."""

    def __init__(self, home: Path, host: str) -> None:
        self.home = home
        self._lock = home / STATE_FOLDER / "daemon" / f"{host}.pid"
        self.log = self._lock.with_name(f"{host}.log")

    @classmethod
    def of(cls, home: Home) -> Self:
        return cls(home.path, host_name(home.environ))

    def pid(self) -> int | None:
        """None if it is not running, and 0 while it starts."""
        with suppress(FileNotFoundError), open(self._lock) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read() or 0)
        return None

    def refuse_second(self) -> None:
        if (pid := self.pid()) is not None:
            which = f", as process {pid}" if pid else ""
            raise Conflict(f"a daemon is already running on {self.home}{which}", "`gee daemon stop` stops it")

    @contextmanager
    def claimed(self) -> Iterator[Callable[[], None]]:
        """Be the daemon. Call what it yields once it is ready."""
        self._lock.parent.mkdir(mode=0o700, exist_ok=True)
        with open(self._lock, "a") as file:
            while True:
                self.refuse_second()
                # Someone who is only asking holds it for an instant.
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
            file.truncate(0)
            yield lambda: print(os.getpid(), end="", file=file, flush=True)

    def start(self, metrics: str | None = None) -> int:
        """Start it in the background, and wait until it is ready."""
        from reconciler.home.stored import StoredFleet

        StoredFleet.current(self.home)  # So that a mistyped home is not given a log.
        arguments = ["daemon", "start", "--foreground", "--log-to-file", f"--home={self.home}"]
        arguments += [f"--metrics={metrics}"] if metrics else []
        self.refuse_second()
        self.log.parent.mkdir(mode=0o700, exist_ok=True)
        with open(self.log, "a+", errors="replace") as log:
            begins = log.tell()
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "reconciler", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            while self.pid() != child.pid:
                if child.poll() is not None:
                    log.seek(begins)
                    said = log.read().strip().removeprefix("error: ") or f"it exited with {child.returncode}"
                    message, _, remedy = said.partition("\n")
                    raise GeeError(f"the daemon did not start: {message}", remedy.strip())
                time.sleep(_POLL_SECONDS)
        return child.pid

    def stop(self, *, now: bool, slow: Callable[[], None]) -> int | None:
        """Its process id once it has gone, or None if there was none. `slow` is called if it lingers."""
        while (pid := self.pid()) == 0:
            time.sleep(_POLL_SECONDS)
        if pid is None:
            return None
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGQUIT if now else signal.SIGTERM)
        for waited in range(sys.maxsize):
            if self.pid() != pid:
                break
            if waited == round(2 / _POLL_SECONDS):
                slow()
            time.sleep(_POLL_SECONDS)
        return pid


def metrics_address(text: str) -> tuple[str, int]:
    return listen_address(text, "--metrics", 9464)
