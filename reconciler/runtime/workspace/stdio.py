"""A long-lived process in the sandbox, spoken to in lines."""

import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from reconciler.masking import Masker
from reconciler.runtime.workspace.errors import SandboxError
from reconciler.runtime.workspace.sandbox import Sandbox


class StdioProcess:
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
