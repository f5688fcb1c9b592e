"""Anthropic's sandbox runtime, `srt`, which also runs on macOS."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from reconciler.sandbox.base import Backend, Capabilities, Confinement, Launch, SandboxError
from reconciler.sandbox.view import search_path
from reconciler.settings import HostSettings


class Srt(Backend):
    name = "srt"
    capabilities = Capabilities(
        own_processes=sys.platform == "linux",
        own_users=False,
        writable_tmp=False,
        ram_disks=False,
        host_network=False,
        images=False,
        inherits_sockets=False,
    )

    def __init__(self, program: str, domains: tuple[str, ...]) -> None:
        self._program, self.domains = program, domains

    @classmethod
    def find(cls, environ: Mapping[str, str]) -> Self:
        program = shutil.which("srt", path=search_path(environ))
        if program is None:
            raise SandboxError("not installed")
        if sys.platform == "linux" and os.geteuid() == 0:
            raise SandboxError(
                "it would let root change the kernel's settings, so run gee as an ordinary user"
            )
        return cls(program, HostSettings(environ).sandbox_domains)

    def wrap(self, confinement: Confinement, launch: Launch) -> list[str]:
        view, temporary, sockets = confinement.view, launch.scratch / "tmp", launch.scratch / "srt"
        temporary.mkdir()
        sockets.mkdir()
        network: dict[str, object] = {"allowedDomains": [], "deniedDomains": [], "allowLocalBinding": True}
        if launch.proxy_port:
            # With our proxy in both places, srt starts none of its own. Ours refuses SOCKS.
            network["httpProxyPort"] = network["socksProxyPort"] = launch.proxy_port
        writable = [*map(str, view.writable), str(temporary)]
        # srt runs helpers of its own in the sandbox, which reach its proxy through its TMPDIR.
        readable = [*map(str, view.readable), str(Path(self._program).resolve().parent.parent), str(sockets)]
        filesystem = {
            "denyRead": [*_denied_by_default(), *map(str, (*view.hidden, *view.hidden_files))],
            "allowRead": readable + writable,
            "allowWrite": writable,
            "denyWrite": [],
            "allowGitConfig": True,
        }
        settings = launch.scratch / "srt.json"
        settings.write_text(json.dumps({"network": network, "filesystem": filesystem}))
        inside = ["env", f"TMPDIR={temporary}"]
        return ["env", f"TMPDIR={sockets}", self._program, "--settings", str(settings), "--", *inside]


def _denied_by_default() -> list[str]:
    if sys.platform == "linux":
        # To srt, "/" means the folders in it.
        return ["/", *(str(path) for path in Path("/").iterdir() if os.path.isfile(path)), "/sys"]
    return ["/Users", "/Volumes", "/private/var/folders"]
