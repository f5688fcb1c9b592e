"""`gee daemon status`. It reads the runtime state, which starting and stopping a daemon need not import."""

from dataclasses import dataclass

from reconciler.actor import Actor
from reconciler.daemon.process import DaemonProcess
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.results import View
from reconciler.operations.status import HostStatus, list_daemons
from reconciler.operations.sync.health import SyncStatus


@dataclass(frozen=True)
class DaemonStatus(View):
    running: bool
    """Whether this host has a daemon."""
    pid: int | None
    hosts: list[HostStatus]
    sync: SyncStatus | None


@host_operation
def daemon_status(home: Home, actor: Actor) -> DaemonStatus:
    daemons, pid = list_daemons(home, actor), DaemonProcess.of(home).pid()
    return DaemonStatus(pid is not None, pid or None, daemons.hosts, daemons.sync)
