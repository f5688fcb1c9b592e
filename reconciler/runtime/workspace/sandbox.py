"""Choosing a sandbox, and keeping one alive for an activation."""

import os
import shutil
import sys
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from reconciler.diagnostics import GeeError, Unavailable
from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.network.routes import shares_host_network
from reconciler.runtime.workspace import backends
from reconciler.runtime.workspace.backends import Backend, Confinement
from reconciler.runtime.workspace.channel import Channel
from reconciler.runtime.workspace.errors import SandboxError
from reconciler.runtime.workspace.quotas import Running
from reconciler.runtime.workspace.view import host_view, search_path
from reconciler.settings import HostSettings, Variable

_INSTALL = "install bubblewrap (Linux), or `npm install -g @anthropic-ai/sandbox-runtime` (macOS)"
_APPARMOR = (
    "AppArmor keeps bubblewrap from using user namespaces, as on Ubuntu 24.04; copy "
    "contrib/apparmor/gee-bwrap from gee's source to /etc/apparmor.d/, "
    "and run `sudo systemctl reload apparmor`"
)
_NAMESPACES = "allow user namespaces on this host, or in this container's security profile"
# What an operation may take beyond its own timeout before the sandbox is taken for stuck.
_GRACE_SECONDS = 60
_started_before: set[tuple[str, str]] = set()


class NoSandbox(Unavailable):
    """This host cannot give the isolation that the Gee asks for."""

    @property
    def reason(self) -> str:
        return f"{self.message}; {self.diagnostics[0].remedy}"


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
        self.backend = backend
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


def _candidate(name: str, environ: Mapping[str, str]) -> Backend:
    program = shutil.which("bwrap" if name == "bubblewrap" else name, path=search_path(environ))
    if program is None:
        raise SandboxError("not installed")
    if name == "bubblewrap":
        return backends.bubblewrap(program)
    if sys.platform == "linux" and os.geteuid() == 0:
        raise SandboxError("it would let root change the kernel's settings, so run gee as an ordinary user")
    return backends.srt(program, list(HostSettings(environ).sandbox_domains))


def _try_once(backend: Backend, environ: Mapping[str, str]) -> None:
    """A failure is tried afresh each time, so that a daemon notices when the host is mended."""
    path = search_path(environ)
    if (backend.name, path) not in _started_before:
        Channel(backend, Confinement(host_view(environ)), path, {}).close()
        _started_before.add((backend.name, path))


def host_mode(gee: EffectiveGee) -> str:
    """What the host must provide. Behind the proxy, a sandbox has no more of a network than a sealed one."""
    return "unconfined" if gee.runtime.sandbox == "unconfined" else "sealed"


def uses_network(gee: EffectiveGee) -> bool:
    return gee.runtime.sandbox != "sealed" or any(repo.setup for repo in gee.repos)


def has_host_network(gee: EffectiveGee, environ: Mapping[str, str], exposed: bool) -> bool:
    """Whether its commands, or a repo's `setup`, can connect without the proxy, and so off the record."""
    if gee.runtime.sandbox == "unconfined":
        return True
    unlimited = uses_network(gee) and gee.guardrails.permissions.hosts.mode == "all"
    return unlimited and shares_host_network(environ) and not exposed


def _setting(variable: Variable[Any], environ: Mapping[str, str]) -> Any:
    """A bad value leaves a Gee with no sandbox, and so without the tools that need one."""
    try:
        return variable.read(environ)
    except GeeError as error:
        raise NoSandbox(error.message, error.diagnostics[0].remedy) from None


def choose_backend(mode: str, environ: Mapping[str, str]) -> Backend:
    """The first kind of sandbox that really starts here, for a `mode` from `host_mode`."""
    if mode == "unconfined":
        if _setting(HostSettings.allow_unconfined, environ):
            return backends.UNCONFINED
        raise NoSandbox(
            "this host does not allow `sandbox: unconfined`",
            "set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`",
        )
    chosen = _setting(HostSettings.sandbox, environ)
    names = [chosen] if chosen else ["bubblewrap", "srt"]
    reasons = []
    for name in names:
        try:
            backend = _candidate(name, environ)
            _try_once(backend, environ)
        except SandboxError as error:
            reasons.append(f"{name}: {error}")
        else:
            return backend
    raise NoSandbox(f"no {mode} sandbox can start on this host ({'; '.join(reasons)})", _remedy(reasons[0]))


def _remedy(complaint: str) -> str:
    if "uid map: Permission denied" in complaint or "Failed RTM_NEWADDR" in complaint:
        return _APPARMOR
    return _NAMESPACES if "namespace" in complaint else _INSTALL


def why_unavailable(mode: str, environ: Mapping[str, str]) -> str | None:
    try:
        choose_backend(mode, environ)
    except NoSandbox as error:
        return error.reason
    return None
