"""What a process that runs Gees works with."""

import os
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from reconciler.forge.adapters import connect_if_configured
from reconciler.forge.base import Forge, Waiting
from reconciler.home.applied import AppliedFleet, AppliedGee, load_applied
from reconciler.runtime.clock import Clock
from reconciler.runtime.llm.clients import Clients, ModelClients
from reconciler.runtime.state.activations import Holder
from reconciler.runtime.state.database import Database, open_database
from reconciler.settings import HostSettings, host_name


@dataclass
class Host:
    """An activation can be handed one with other clients, another clock or no forge."""

    home: Path
    environ: Mapping[str, str]
    database: Database
    clients: ModelClients
    clock: Clock = field(default_factory=Clock)
    holder: Holder = field(default_factory=lambda: Holder(socket.gethostname()))
    open_forge: Callable[[Waiting], Forge | None] = lambda waiting: None
    """Gives a new connection, which the caller closes; or None if the host has no forge."""
    _fleet: AppliedFleet | None = None

    def fleet(self) -> AppliedFleet:
        fleet = self._fleet = load_applied(self.home, self._fleet)
        return fleet


@contextmanager
def open_host(
    home: Path,
    environ: Mapping[str, str] = os.environ,
    read_only: bool = False,
    fleet: AppliedFleet | None = None,
) -> Iterator[Host]:
    """With `read_only`, the database refuses writes, and reads as empty until something creates it."""
    fleet = fleet or load_applied(home)  # first, since a mistyped home must not be given a database
    settings = HostSettings(environ)
    holder = Holder(host_name(environ), settings.lease_seconds)
    database = open_database(home, settings.database_url, read_only, holder.knows_dead)
    try:
        open_forge = partial(connect_if_configured, environ)
        host = Host(
            home, environ, database, Clients(environ), holder=holder, open_forge=open_forge, _fleet=fleet
        )
        del fleet  # Or this revision would stay in memory for as long as the host is open.
        yield host
    finally:
        database.close()


def find_by_uid(fleet: AppliedFleet, uid: str, last_name: str) -> AppliedGee | None:
    """A Gee, whatever it has been renamed to. None once it is removed."""
    likely = fleet.gees.get(last_name)
    if likely and likely.uid == uid:
        return likely
    key = fleet.keys.get(uid)
    return fleet.gees[key.name] if key and key.kind == "Gee" else None
