"""A sandbox that is kept alive for an activation, and the long-lived processes in it."""

import os
import threading
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from reconciler.masking import Masker
from reconciler.sandbox.base import Backend, Confinement, SandboxError
from reconciler.sandbox.channel import Channel
from reconciler.sandbox.limits import Running

# What an operation may take beyond its own timeout before the sandbox is taken for stuck.
_GRACE_SECONDS = 60


class CommandResult(NamedTuple):
    status: int | None
    """None if it ran out of time, or still runs."""
    output: str
    dropped: int = 0


def git_settings(settings: Mapping[str, str]) -> dict[str, str]:
    """Variables under which git has these settings, and none from HOME."""
    variables = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


class Sandbox:
    """Starts on first use, and again if a command has killed it."""

    def __init__(self, backend: Backend, confinement: Confinement, path: str, env: Mapping[str, str]) -> None:
        self.capabilities = backend.capabilities
        self.programs, self._path = confinement.programs, env.get("PATH", "")
        self._open = partial(Channel, backend, confinement, path, env)
        self._channel: Channel | None = None
        self._closed = False
        self._lock = threading.Lock()

    def _live_channel(self) -> Channel:
        with self._lock:
            if self._closed:
                raise SandboxError("the sandbox is closed")
            if self._channel is None or self._channel.ended:
                self._channel = self._open()
            return self._channel

    def call(self, operation: str, **arguments: Any) -> Any:
        """Run one of the operations in `inside/server.py`. The Gee can shape the answer: trust none."""
        patience = arguments.get("timeout", 0) + _GRACE_SECONDS
        return self._live_channel().call(operation, arguments, patience)

    def script(self, script: str, cwd: Path, *arguments: str, timeout: float = 600) -> CommandResult:
        """Run one of our own shell scripts, with git's hooks and the Gee's global settings off."""
        argv = ["sh", "-ec", script, "sh", *arguments]
        env = git_settings({"core.hooksPath": os.devnull, "core.fsmonitor": "false", "gc.auto": "0"})
        if self.programs.folder:
            env["PATH"] = f"{self.programs.folder}:{self._path}"
        return CommandResult(**self.call("run", argv=argv, cwd=cwd, timeout=timeout, env=env))

    def running(self) -> Running | None:
        return self._channel.running() if self._channel else None

    def close(self) -> None:
        self._closed = True
        self.stop()

    def stop(self) -> None:
        """End its processes. The next call starts it again."""
        with self._lock:
            if self._channel:
                self._channel.close()


class StdioProcess:
    """A process in the sandbox that is spoken to in lines."""

    def __init__(
        self, sandbox: Sandbox, argv: Sequence[str], cwd: Path, env: Mapping[str, str], mask: Masker
    ) -> None:
        self._sandbox, self._mask, self._job = sandbox, mask, uuid.uuid4().hex
        sandbox.call("start", job=self._job, argv=list(argv), cwd=cwd, env=dict(env), dialogue=True)

    def send(self, text: str) -> None:
        self._sandbox.call("send", job=self._job, text=text)

    def read_line(self, timeout: float) -> str | None:
        """None when time runs out, and empty at the end. Not masked, so that it can still be parsed."""
        line = self._sandbox.call("read_line", job=self._job, timeout=timeout)
        return None if line is None else str(line)

    def has_ended(self) -> bool:
        return bool(self._sandbox.call("has_ended", job=self._job, timeout=1))

    def errors(self) -> str:
        return self._mask(self._sandbox.call("output", job=self._job)["output"])

    def close(self) -> None:
        with suppress(SandboxError):
            self._sandbox.call("stop", job=self._job)
