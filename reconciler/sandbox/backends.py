"""The kinds of sandbox, and choosing one that starts on this host."""

from collections.abc import Mapping

from reconciler.diagnostics import GeeError
from reconciler.sandbox.base import Backend, Confinement, NoSandbox, SandboxError
from reconciler.sandbox.bubblewrap import Bubblewrap
from reconciler.sandbox.channel import Channel
from reconciler.sandbox.srt import Srt
from reconciler.sandbox.unconfined import Unconfined
from reconciler.sandbox.view import host_view, search_path
from reconciler.settings import HostSettings

BACKENDS: dict[str, type[Backend]] = {kind.name: kind for kind in (Bubblewrap, Srt)}
"""Those that confine, in the order in which they are tried."""

_INSTALL = "install bubblewrap (Linux), or `npm install -g @anthropic-ai/sandbox-runtime` (macOS)"
_APPARMOR = (
    "AppArmor keeps bubblewrap from using user namespaces, as on Ubuntu 24.04; copy "
    "contrib/apparmor/gee-bwrap from gee's source to /etc/apparmor.d/, "
    "and run `sudo systemctl reload apparmor`"
)
_NAMESPACES = "allow user namespaces on this host, or in this container's security profile"
_started_before: set[tuple[str, str]] = set()


def choose_backend(mode: str, environ: Mapping[str, str]) -> Backend:
    """The first kind that really starts here. `mode` is `sealed` or `unconfined`."""
    try:
        if mode == "unconfined":
            return Unconfined.find(environ)
        chosen = HostSettings(environ).sandbox
    except GeeError as error:
        raise NoSandbox(error.message, error.diagnostics[0].remedy) from None
    reasons = []
    for name in [chosen] if chosen else BACKENDS:
        try:
            backend = BACKENDS[name].find(environ)
            _try_once(backend, environ)
        except SandboxError as error:
            reasons.append(f"{name}: {error}")
        else:
            return backend
    raise NoSandbox(f"no {mode} sandbox can start on this host ({'; '.join(reasons)})", _remedy(reasons[0]))


def _try_once(backend: Backend, environ: Mapping[str, str]) -> None:
    """A failure is tried afresh each time, so that a daemon notices when the host is mended."""
    path = search_path(environ)
    if (backend.name, path) not in _started_before:
        Channel(backend, Confinement(host_view(environ)), path, {}).close()
        _started_before.add((backend.name, path))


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
