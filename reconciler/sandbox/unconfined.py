"""No sandbox: commands run on the host, as the account that runs `gee`."""

from collections.abc import Mapping
from typing import Self

from reconciler.sandbox.base import Backend, Capabilities, Confinement, Launch, NoSandbox
from reconciler.settings import HostSettings


class Unconfined(Backend):
    name = "unconfined"
    capabilities = Capabilities(
        own_processes=False,
        own_users=False,
        writable_tmp=True,
        ram_disks=False,
        host_network=True,
        images=False,
        inherits_sockets=True,
    )

    @classmethod
    def find(cls, environ: Mapping[str, str]) -> Self:
        if HostSettings(environ).allow_unconfined:
            return cls()
        raise NoSandbox(
            "this host does not allow `sandbox: unconfined`",
            "set GEE_ALLOW_UNCONFINED=1 on the host, or use `sealed` or `networked`",
        )

    def wrap(self, confinement: Confinement, launch: Launch) -> list[str]:
        return []
