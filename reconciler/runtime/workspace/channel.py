"""One running sandbox, and the pipe that carries requests to it."""

import itertools
import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from reconciler.runtime.workspace.backends import Backend, Confinement
from reconciler.runtime.workspace.errors import SandboxError
from reconciler.runtime.workspace.view import INSIDE, PYTHON, View

_BOOT = "import sys; sys.path.append(sys.argv[1]); from inside.server import serve; serve()"
_LONGEST_REPLY = 64 * 1024 * 1024
_LOST = "the sandbox stopped; its background jobs and /tmp are lost, and its other files are kept"


class Channel:
    def __init__(
        self, backend: Backend, view: View, networked: bool, path: str, env: Mapping[str, str]
    ) -> None:
        self.ended = False
        self._ids = itertools.count()
        self._waiting: dict[int, SimpleQueue[dict[str, Any]]] = {}
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._complaint = ""
        self._keeper = threading.Thread(target=self._keep, args=(backend, view, networked, path), daemon=True)
        self._keeper.start()
        try:
            self.call("configure", {"env": dict(env)}, patience=60)
        except SandboxError as error:
            self.close()
            raise SandboxError(self._complaint or str(error)) from None

    def _keep(self, backend: Backend, view: View, networked: bool, path: str) -> None:
        """Bubblewrap dies with the thread that started it, so that is a thread of its own."""
        try:
            with tempfile.TemporaryDirectory(prefix="gee-", ignore_cleanup_errors=True) as scratch:
                wrapper = backend.wrap(Confinement(view, networked, Path(scratch)))
                self._run([*wrapper, str(PYTHON), "-ISB", "-Xutf8", "-c", _BOOT], scratch, path)
        except OSError as error:
            self._complaint = str(error)
        finally:
            self.ended = True
            for waiter in list(self._waiting.values()):
                waiter.put({"error": _LOST})

    def _run(self, argv: list[str], scratch: str, path: str) -> None:
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                [*argv, str(INSIDE.parent)],
                cwd=scratch,
                # The wrapper's own environment can be read from inside, in /proc.
                env={"PATH": path, "HOME": scratch},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
            sender = threading.Thread(target=self._send, args=(process,), daemon=True)
            sender.start()
            self._receive(process)
            self._requests.put(b"")
            _end(process)
            sender.join(timeout=5)
            errors.seek(0)
            self._complaint = " ".join(errors.read(1000).decode(errors="replace").split())

    def _send(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin is not None
        self._process = process
        with suppress(OSError), process.stdin as pipe:
            while request := self._requests.get():
                pipe.write(request)
                pipe.flush()

    def _receive(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout is not None
        with suppress(ValueError, LookupError, TypeError, RecursionError), process.stdout as pipe:
            while line := pipe.readline(_LONGEST_REPLY):
                reply = json.loads(line)
                self._waiting[reply["id"]].put(reply)

    def call(self, operation: str, arguments: Mapping[str, Any], patience: float) -> Any:
        number = next(self._ids)
        waiter = self._waiting[number] = SimpleQueue()
        request = {"id": number, "operation": operation, "arguments": arguments}
        self._requests.put(json.dumps(request, default=os.fspath).encode() + b"\n")
        try:
            reply = {"error": _LOST} if self.ended else waiter.get(timeout=patience)
        except Empty:
            self.close()
            raise SandboxError(f"no answer in {patience:.0f} s, so {_LOST}") from None
        del self._waiting[number]
        if "error" in reply:
            raise SandboxError(str(reply["error"]))
        return reply.get("result")

    def close(self) -> None:
        """At the end of its input, the server stops what it started and leaves."""
        self._requests.put(b"")
        self._keeper.join(timeout=2)
        if self._keeper.is_alive():
            _end(self._process, grace=0)
            self._keeper.join(timeout=5)
        self.ended = True


def _end(process: subprocess.Popen[bytes], grace: float = 2) -> None:
    try:
        process.wait(grace)
    except subprocess.TimeoutExpired:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
