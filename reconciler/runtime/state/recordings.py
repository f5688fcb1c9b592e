"""Each activation's recording, as compressed parts in order. `runtime/recording.py` says what they hold."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import (
    Column,
    Connection,
    Integer,
    LargeBinary,
    Select,
    Table,
    Text,
    bindparam,
    func,
    insert,
    select,
)

from reconciler.runtime.state.schema import Moment, metadata
from reconciler.runtime.state.statements import run

recordings = Table(
    "recordings",
    metadata,
    Column("activation_id", Text, primary_key=True),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("at", Moment, nullable=False, index=True),
    Column("data", LargeBinary, nullable=False),
)


def count_parts(connection: Connection, activation_id: str) -> int:
    def query() -> Select[int]:
        return select(func.count()).select_from(recordings).filter_by(activation_id=bindparam("id"))

    counted: int = run(connection, query, {"id": activation_id}).scalar_one()
    return counted


def add_part(connection: Connection, activation_id: str, part: int, at: datetime, data: bytes) -> None:
    row = {"activation_id": activation_id, "part": part, "at": at, "data": data}
    run(connection, lambda: insert(recordings), row)


def parts(connection: Connection, activation_id: str) -> Sequence[bytes]:
    query = select(recordings.c.data).filter_by(activation_id=activation_id).order_by(recordings.c.part)
    return connection.scalars(query).all()
