"""One running sandbox, and the pipe that carries requests to it."""

import itertools
import json
import os
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from reconciler.sandbox.base import Backend, Confinement, Launch, SandboxError
from reconciler.sandbox.clients import pointed_at_proxy
from reconciler.sandbox.limits import KernelLimits, Running
from reconciler.sandbox.loopback import connect_to_own_server

_BOOT = "import sys; sys.path.append(sys.argv[1]); from inside.server import serve; serve()"
_PATIENCE_SECONDS = 60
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
        self._process: subprocess.Popen[bytes]
        self._keeper: threading.Thread | None = None
        self._own: list[psutil.Process] = []
        try:
            port, login = self._start(path)
            self._configure(pointed_at_proxy(env, port, login) if port else env)
        except (SandboxError, OSError) as error:
            self.close()
            raise SandboxError(self._complaint or str(error)) from None

    def _start(self, path: str) -> tuple[int | None, str]:
        """Returns the port at which the sandbox's programs find the proxy, if any, and the login for it."""
        proxy = self._confinement.proxy
        if proxy is None:
            self._launch(path)
            return None, ""
        from reconciler.sandbox.network.proxy import Entrance  # Slow to import, and most Gees are sealed.

        if self._confinement.host_network:
            port, login = proxy.listen_on_loopback(Entrance(is_own_client=self._owns))
            self._launch(path)
            return port, login
        entrance = Entrance(connect_to_own_server=partial(connect_to_own_server, self._call_briefly))
        if not self._backend.capabilities.inherits_sockets:
            port, login = proxy.listen_on_loopback(entrance._replace(is_own_client=self._owns))
            self._launch(path, proxy_port=port)
            return self._call_briefly("forwarded_proxy_port"), login
        # A listener in the sandbox's own network needs no login, since nobody else can reach it.
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.settimeout(_PATIENCE_SECONDS)
            self._launch(path, passed=[theirs.fileno()])
            port = self._call_briefly("hand_over_port", channel=theirs.fileno())
            for descriptor in socket.recv_fds(ours, 1, 1)[1]:
                proxy.serve(socket.socket(fileno=descriptor), entrance)
        return port, ""

    def _launch(self, path: str, proxy_port: int | None = None, passed: Sequence[int] = ()) -> None:
        self._keeper = threading.Thread(target=self._keep, args=(path, proxy_port, passed), daemon=True)
        self._keeper.start()

    def _call_briefly(self, operation: str, **arguments: Any) -> Any:
        return self.call(operation, arguments, _PATIENCE_SECONDS)

    def _configure(self, env: Mapping[str, str]) -> None:
        self._call_briefly("configure", env=dict(env))
        if self._confinement.limits != KernelLimits():
            limits = self._confinement.limits.rlimits(own_users=self._backend.capabilities.own_users)
            self._call_briefly("set_limits", limits=limits)
            wrapper = psutil.Process(self._process.pid)
            self._own = [wrapper, *wrapper.children(recursive=True)]

    def _owns(self, connection: socket.socket) -> bool:
        """Whether the other end of a loopback connection is one of this sandbox's processes."""
        ends = connection.getpeername(), connection.getsockname()
        with suppress(psutil.Error, AttributeError):  # It may not have started yet.
            for process in psutil.Process(self._process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    for found in process.net_connections("tcp"):
                        if found.raddr and (_as_ipv4(*found.laddr), _as_ipv4(*found.raddr)) == ends:
                            return True
        return False

    def running(self) -> Running | None:
        """For a sandbox with quotas, while it lasts."""
        with suppress(psutil.Error, OSError):
            if self._own and not self.ended:
                commands = [
                    child for child in self._own[0].children(recursive=True) if child not in self._own
                ]
                server, cgroup = Path(f"/proc/{self._own[-1].pid}"), None
                if self._confinement.cgroup:
                    cgroup = Path(
                        "/sys/fs/cgroup" + (server / "cgroup").read_text().rpartition("0::")[2].strip()
                    )
                root = server / "root" if self._backend.capabilities.ram_disks else None
                return Running(commands, root, cgroup)
        return None

    def _keep(self, path: str, proxy_port: int | None, passed: Sequence[int]) -> None:
        """Bubblewrap dies with the thread that started it, so that is a thread of its own."""
        try:
            with tempfile.TemporaryDirectory(prefix="gee-", ignore_cleanup_errors=True) as scratch:
                wrapper = self._backend.wrap(self._confinement, Launch(Path(scratch), proxy_port))
                programs = self._confinement.programs
                python = [*programs.python, "-ISB", "-Xutf8", "-c", _BOOT, str(programs.inside.parent)]
                self._run([*self._confinement.cgroup, *wrapper, *python], scratch, path, passed)
        except OSError as error:
            self._complaint = str(error)
        finally:
            self.ended = True
            for waiter in list(self._waiting.values()):
                waiter.put({"error": _LOST})

    def _run(self, argv: list[str], scratch: str, path: str, passed: Sequence[int]) -> None:
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                argv,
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
        if self._keeper:
            self._keeper.join(timeout=2)
            if self._keeper.is_alive():
                _end(self._process, grace=0)
                self._keeper.join(timeout=5)
        self.ended = True


def _as_ipv4(address: str, port: int) -> tuple[str, int]:
    """Java connects from IPv6 sockets."""
    return address.removeprefix("::ffff:"), port


def _end(process: subprocess.Popen[bytes], grace: float = 2) -> None:
    try:
        process.wait(grace)
    except subprocess.TimeoutExpired:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
