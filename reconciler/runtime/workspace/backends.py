"""The command line that confines a program, for each kind of sandbox."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from reconciler.runtime.workspace.view import View


class Confinement(NamedTuple):
    view: View
    networked: bool
    scratch: Path
    """A folder of the host's, which lasts as long as the sandbox."""


class Backend(NamedTuple):
    name: str
    wrap: Callable[[Confinement], list[str]]
    own_processes: bool
    """Whether the only processes in sight are the sandbox's."""
    shares_tmp: bool = True
    """Whether /tmp can be written."""


def bubblewrap(program: str) -> Backend:
    def wrap(confinement: Confinement) -> list[str]:
        view = confinement.view
        mounts = {
            **{path: ["--ro-bind", str(path), str(path)] for path in view.readable},
            **{path: ["--tmpfs", str(path)] for path in view.hidden},
            **{path: ["--bind", str(path), str(path)] for path in view.writable},
        }
        return [
            program,
            *("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
            *(["--share-net"] if confinement.networked else []),
            *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"),
            *(word for path in sorted(mounts) for word in mounts[path]),
            # Without this, a write to a hidden path would seem to succeed.
            *(word for path in (*view.hidden, "/") for word in ("--remount-ro", str(path))),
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
    def wrap(confinement: Confinement) -> list[str]:
        view, temporary, sockets = confinement.view, confinement.scratch / "tmp", confinement.scratch / "srt"
        temporary.mkdir()
        sockets.mkdir()
        writable = [*map(str, view.writable), str(temporary)]
        # srt runs helpers of its own in the sandbox, which reach its proxy through its TMPDIR.
        readable = [*map(str, view.readable), str(Path(program).resolve().parent.parent), str(sockets)]
        settings = {
            "network": {
                "allowedDomains": domains if confinement.networked else [],
                "deniedDomains": [],
                "allowLocalBinding": True,
            },
            "filesystem": {
                "denyRead": [*_denied_to_srt(), *map(str, view.hidden)],
                "allowRead": readable + writable,
                "allowWrite": writable,
                "denyWrite": [],
                "allowGitConfig": True,
            },
        }
        file = confinement.scratch / "srt.json"
        file.write_text(json.dumps(settings))
        inside = ["env", f"TMPDIR={temporary}"]
        return ["env", f"TMPDIR={sockets}", program, "--settings", str(file), "--", *inside]

    return Backend("srt", wrap, own_processes=sys.platform == "linux", shares_tmp=False)


UNCONFINED = Backend("unconfined", lambda _: [], own_processes=False)
