"""The command line that confines a program, for each kind of sandbox."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from reconciler.runtime.workspace.quotas import RAM_DISKS, Backstops
from reconciler.runtime.workspace.view import View

if TYPE_CHECKING:
    from reconciler.runtime.network.proxy import Proxy


class Confinement(NamedTuple):
    view: View
    proxy: "Proxy | None" = None
    host_network: bool = False
    """Without it, the proxy is the only way out."""
    backstops: Backstops = Backstops()
    cgroup: Sequence[str] = ()


class Launch(NamedTuple):
    """What one start of a sandbox has on the host."""

    scratch: Path
    """A folder, which lasts as long as the sandbox."""
    proxy_port: int | None = None


class Backend(NamedTuple):
    name: str
    wrap: Callable[[Confinement, Launch], list[str]]
    own_processes: bool
    """Whether the only processes in sight are the sandbox's."""
    shares_tmp: bool = True
    """Whether /tmp can be written."""
    domains: tuple[str, ...] = ()
    """A limit of the host's on what it reaches."""

    @property
    def is_bubblewrap(self) -> bool:
        return self.name == "bubblewrap"


@cache
def _takes_sizes(program: str) -> bool:
    """Bubblewrap has since 0.7."""
    return b"--size" in subprocess.run([program, "--help"], capture_output=True, env={}).stdout


def bubblewrap(program: str) -> Backend:
    def wrap(confinement: Confinement, _: Launch) -> list[str]:
        view = confinement.view
        hidden = [path for path in view.hidden if path.exists()]
        size = ["--size", str(confinement.backstops.ram_disk_size)] if _takes_sizes(program) else []
        mounts = {
            **{path: ["--ro-bind", str(path), str(path)] for path in view.readable},
            **{path: ["--tmpfs", str(path)] for path in hidden},
            **{path: ["--ro-bind", os.devnull, str(path)] for path in view.hidden_files if path.exists()},
            **{path: ["--bind", str(path), str(path)] for path in view.writable},
        }
        return [
            program,
            *("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
            *(["--share-net"] if confinement.host_network else []),
            *("--proc", "/proc", "--dev", "/dev"),
            *(word for disk in RAM_DISKS for word in (*size, "--tmpfs", disk)),
            *(word for path in sorted(mounts) for word in mounts[path]),
            # Without this, a write to a hidden path would seem to succeed.
            *(word for path in (*hidden, "/dev", "/") for word in ("--remount-ro", str(path))),
            # Root needs no capability to change the kernel's settings.
            *(["--remount-ro", "/proc"] if os.geteuid() == 0 else []),
            *("--chdir", "/", "--"),
        ]

    return Backend("bubblewrap", wrap, own_processes=True)


def _denied_to_srt() -> list[str]:
    if sys.platform == "linux":
        # To srt, "/" means the folders in it.
        return ["/", *(str(path) for path in Path("/").iterdir() if os.path.isfile(path)), "/sys"]
    return ["/Users", "/Volumes", "/private/var/folders"]


def srt(program: str, domains: list[str]) -> Backend:
    def wrap(confinement: Confinement, launch: Launch) -> list[str]:
        view, temporary, sockets = confinement.view, launch.scratch / "tmp", launch.scratch / "srt"
        # With our proxy in both places, srt starts none of its own. Ours refuses SOCKS.
        ours = (
            dict.fromkeys(("httpProxyPort", "socksProxyPort"), launch.proxy_port) if launch.proxy_port else {}
        )
        temporary.mkdir()
        sockets.mkdir()
        writable = [*map(str, view.writable), str(temporary)]
        # srt runs helpers of its own in the sandbox, which reach its proxy through its TMPDIR.
        readable = [*map(str, view.readable), str(Path(program).resolve().parent.parent), str(sockets)]
        settings = {
            "network": {
                "allowedDomains": [],
                "deniedDomains": [],
                "allowLocalBinding": True,
                **ours,
            },
            "filesystem": {
                "denyRead": [*_denied_to_srt(), *map(str, (*view.hidden, *view.hidden_files))],
                "allowRead": readable + writable,
                "allowWrite": writable,
                "denyWrite": [],
                "allowGitConfig": True,
            },
        }
        file = launch.scratch / "srt.json"
        file.write_text(json.dumps(settings))
        inside = ["env", f"TMPDIR={temporary}"]
        return ["env", f"TMPDIR={sockets}", program, "--settings", str(file), "--", *inside]

    return Backend(
        "srt", wrap, own_processes=sys.platform == "linux", shares_tmp=False, domains=tuple(domains)
    )


UNCONFINED = Backend("unconfined", lambda *_: [], own_processes=False)
