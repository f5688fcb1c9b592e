"""A count of the writes that can change what is due, so that an idle scheduler reads one number."""

from sqlalchemy import BigInteger, Column, Connection, Table, insert, select, update

from reconciler.runtime.state.schema import metadata
from reconciler.runtime.state.statements import run

changes = Table("changes", metadata, Column("number", BigInteger, nullable=False))


def note(connection: Connection) -> None:
    if not run(connection, lambda: update(changes).values(number=changes.c.number + 1)).rowcount:
        connection.execute(insert(changes).values(number=1))


def latest(connection: Connection) -> int:
    return run(connection, lambda: select(changes.c.number)).scalar() or 0
