"""One running sandbox, and the pipe that carries requests to it."""

import itertools
import json
import os
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from reconciler.runtime.workspace.backends import Backend, Confinement, Launch
from reconciler.runtime.workspace.errors import SandboxError
from reconciler.runtime.workspace.quotas import Backstops, Running
from reconciler.runtime.workspace.view import INSIDE, PYTHON

_BOOT = "import sys; sys.path.append(sys.argv[1]); from inside.server import serve; serve()"
_START_SECONDS = 60
_LONGEST_REPLY = 64 * 1024 * 1024
_LOST = "the sandbox stopped; its background jobs and /tmp are lost, and its other files are kept"


class Channel:
    def __init__(self, backend: Backend, confinement: Confinement, path: str, env: Mapping[str, str]) -> None:
        self.ended = False
        self._backend, self._confinement = backend, confinement
        self._ids = itertools.count()
        self._waiting: dict[int, SimpleQueue[dict[str, Any]]] = {}
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._complaint = ""
        self._own: list[psutil.Process] = []
        proxy = None if isinstance(confinement.network, bool) else confinement.network
        port, login = proxy.listen_on_loopback() if proxy and not backend.is_bubblewrap else (None, "")
        ours, theirs = socket.socketpair()
        passed = [theirs.fileno()] if proxy and not port else []
        self._keeper = threading.Thread(target=self._keep, args=(path, port, passed), daemon=True)
        with ours, theirs:
            self._keeper.start()
            try:
                self._configure(env, passed, login)
                if proxy and passed:
                    proxy.serve(socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0]))
            except SandboxError as error:
                self.close()
                raise SandboxError(self._complaint or str(error)) from None

    def _configure(self, env: Mapping[str, str], passed: list[int], login: str) -> None:
        if login:
            self.call("sign_in_to_proxy", {"login": login}, _START_SECONDS)
        for channel in passed:
            self.call("hand_over_port", {"channel": channel}, _START_SECONDS)
        self.call("configure", {"env": dict(env)}, _START_SECONDS)
        if (backstops := self._confinement.backstops) != Backstops():
            limits = backstops.rlimits(own_users=self._backend.is_bubblewrap)
            self.call("set_limits", {"limits": limits}, _START_SECONDS)
            wrapper = psutil.Process(self._process.pid)
            self._own = [wrapper, *wrapper.children(recursive=True)]

    def running(self) -> Running | None:
        """For a sandbox with quotas, while it lasts."""
        with suppress(psutil.Error, OSError):
            if self._own and not self.ended:
                commands = [one for one in self._own[0].children(recursive=True) if one not in self._own]
                server, cgroup = Path(f"/proc/{self._own[-1].pid}"), None
                if self._confinement.cgroup:
                    cgroup = Path(
                        "/sys/fs/cgroup" + (server / "cgroup").read_text().rpartition("0::")[2].strip()
                    )
                return Running(commands, server / "root" if self._backend.is_bubblewrap else None, cgroup)
        return None

    def _keep(self, path: str, proxy_port: int | None, passed: list[int]) -> None:
        """Bubblewrap dies with the thread that started it, so that is a thread of its own."""
        try:
            with tempfile.TemporaryDirectory(prefix="gee-", ignore_cleanup_errors=True) as scratch:
                wrapper = self._backend.wrap(self._confinement, Launch(Path(scratch), proxy_port))
                python = [str(PYTHON), "-ISB", "-Xutf8", "-c", _BOOT]
                self._run([*self._confinement.cgroup, *wrapper, *python], scratch, path, passed)
        except OSError as error:
            self._complaint = str(error)
        finally:
            self.ended = True
            for waiter in list(self._waiting.values()):
                waiter.put({"error": _LOST})

    def _run(self, argv: list[str], scratch: str, path: str, passed: list[int]) -> None:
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
                pass_fds=passed,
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
