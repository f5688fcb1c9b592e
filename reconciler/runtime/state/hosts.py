"""The daemons that share this state, each of which says every few seconds that it is alive."""

from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Column, Connection, Double, Integer, Table, Text, delete, insert, select

from reconciler.runtime.state.activations import Holder
from reconciler.runtime.state.database import shared_time
from reconciler.runtime.state.schema import Moment, metadata

State = Literal["running", "stopping", "silent"]

hosts = Table(
    "hosts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("pid", Integer, nullable=False),
    Column("version", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("watching_since", Moment, nullable=False),
    Column("lease_until", Double, nullable=False),
)


class Presence(NamedTuple):
    name: str
    pid: int
    version: str
    state: State
    """`silent` once its lease has run out: it is dead, frozen or cut off."""
    started_at: datetime
    watching_since: datetime
    """Since when it has looked at the schedule without a gap."""


def announce(connection: Connection, presence: Presence, lease_seconds: float) -> None:
    leave(connection, presence.name)
    until = shared_time(connection) + lease_seconds
    connection.execute(insert(hosts).values(lease_until=until, **presence._asdict()))


def leave(connection: Connection, name: str) -> None:
    connection.execute(delete(hosts).where(hosts.c.name == name))


def everyone(connection: Connection, asker: Holder) -> list[Presence]:
    now, found = shared_time(connection), []
    for *row, until in connection.execute(select(hosts).order_by(hosts.c.name)):
        presence = Presence(*row)
        silent = until < now or asker.knows_dead(presence.name, presence.pid)
        found.append(presence._replace(state="silent") if silent else presence)
    return found
