"""When each Gee's subconscious was last distilled, and what its activations add up to."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, Table, Text, delete, insert, select

from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.schema import Moment, metadata
from reconciler.runtime.state.statements import run, run_among

distillations = Table(
    "distillations",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("beliefs_digest", Text, nullable=False),
)

# Counted as they end, since old activations are dropped.
tallies = Table(
    "activation_tallies",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("activations", BigInteger, nullable=False),
    Column("done", BigInteger, nullable=False),
    Column("actions", BigInteger, nullable=False),
)


class Distillation(NamedTuple):
    at: datetime
    beliefs_digest: str


class TrackRecord(NamedTuple):
    activations: int
    done: int
    actions: int


def last_distillation(connection: Connection, gee_uid: str) -> Distillation | None:
    row = run_among(
        connection,
        lambda among: select(*distillations.c[Distillation._fields]).where(among(distillations.c.gee_uid)),
        [gee_uid],
    ).first()
    return Distillation(*row) if row else None


def set_distillation(connection: Connection, gee_uid: str, distillation: Distillation) -> None:
    connection.execute(delete(distillations).where(distillations.c.gee_uid == gee_uid))
    connection.execute(insert(distillations).values(gee_uid=gee_uid, **distillation._asdict()))


def tally(connection: Connection, gee_uid: str) -> TrackRecord:
    row = run_among(
        connection,
        lambda among: select(*tallies.c[TrackRecord._fields]).where(among(tallies.c.gee_uid)),
        [gee_uid],
    ).first()
    return TrackRecord(*row) if row else TrackRecord(0, 0, 0)


def count(connection: Connection, ended: Activation) -> None:
    before = tally(connection, ended.gee_uid)
    after = TrackRecord(
        before.activations + 1, before.done + (ended.status == "done"), before.actions + ended.actions
    )
    run_among(connection, lambda among: delete(tallies).where(among(tallies.c.gee_uid)), [ended.gee_uid])
    run(connection, lambda: insert(tallies), {"gee_uid": ended.gee_uid, **after._asdict()})
