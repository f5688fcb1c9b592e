"""What a kind of sandbox must do, and what it is asked for. tests/contracts/ holds each adapter to it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from reconciler.diagnostics import Unavailable
from reconciler.sandbox.limits import KernelLimits
from reconciler.sandbox.view import INSIDE, PYTHON, View

if TYPE_CHECKING:
    from reconciler.sandbox.network.proxy import Proxy


class SandboxError(Exception):
    """An operation failed in the sandbox, or the sandbox did. The Gee can be told of it."""


class NoSandbox(Unavailable):
    """This host cannot give the isolation that the Gee asks for."""

    @property
    def reason(self) -> str:
        return f"{self.message}; {self.diagnostics[0].remedy}"


class OwnPrograms(NamedTuple):
    """Where a sandbox has the programs that gee itself runs in it."""

    python: tuple[str, ...] = (str(PYTHON),)
    inside: Path = INSIDE
    folder: Path | None = None
    """It holds git, if the one on PATH may not be the host's."""


class Root(NamedTuple):
    """A folder that a sandbox has, read-only, in place of the host's system."""

    folder: Path
    mounts: Mapping[Path, Path]
    """More to read: by its place in the sandbox, each file or folder of the host's."""
    programs: OwnPrograms


class Confinement(NamedTuple):
    """What one sandbox may see, reach and use."""

    view: View
    proxy: "Proxy | None" = None
    host_network: bool = False
    """Without it, the proxy is the only way out."""
    limits: KernelLimits = KernelLimits()
    cgroup: Sequence[str] = ()
    """What goes before the command line to put it in a cgroup."""
    root: Root | None = None

    @property
    def programs(self) -> OwnPrograms:
        return self.root.programs if self.root else OwnPrograms()


class Launch(NamedTuple):
    """What one start of a sandbox has on the host."""

    scratch: Path
    """A folder, which lasts as long as the sandbox."""
    proxy_port: int | None = None
    """Where the proxy listens on the host's loopback, if the sandbox cannot hand it a socket."""


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """How kinds of sandbox differ. Other code asks these, and never for a name."""

    own_processes: bool
    """The only processes in sight are the sandbox's."""
    own_users: bool
    """A limit on a user's processes counts only the sandbox's."""
    writable_tmp: bool
    """Otherwise the sandbox is given a folder, in TMPDIR."""
    ram_disks: bool
    """It has its own `limits.RAM_DISKS`, which count against its quotas."""
    host_network: bool
    """It can honour `Confinement.host_network`."""
    images: bool
    """It can honour `Confinement.root`."""
    inherits_sockets: bool
    """The program inherits open files, so it can hand the proxy a socket in the sandbox's own network.

    Otherwise the adapter forwards `Launch.proxy_port`, and names the inner end in HTTPS_PROXY.
    """


class Backend(ABC):
    """A kind of sandbox, as installed on this host."""

    name: ClassVar[str]
    """As in GEE_SANDBOX."""
    capabilities: ClassVar[Capabilities]
    domains: tuple[str, ...] = ()
    """If any, the host lets this kind reach no others."""

    @classmethod
    @abstractmethod
    def find(cls, environ: Mapping[str, str]) -> Self:
        """Raises SandboxError if it is not installed, or may not be used."""

    @abstractmethod
    def wrap(self, confinement: Confinement, launch: Launch) -> list[str]:
        """What goes before a command line to confine it. Its input and output must pass through."""
