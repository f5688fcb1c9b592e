"""A shared home and its Postgres database each keep one token, so that no host can pair them otherwise.

With two databases a fleet would have two of every budget, and two homes would undo each other's claims.
"""

import secrets
from pathlib import Path

from sqlalchemy import Column, Connection, Table, Text, insert, select

from reconciler.diagnostics import Conflict
from reconciler.runtime.state.location import BINDING
from reconciler.runtime.state.schema import metadata

binding = Table("binding", metadata, Column("token", Text, nullable=False))


def check(connection: Connection, home: Path) -> bool:
    """Whether the two are bound to each other. Raises if either is bound elsewhere."""
    file, theirs = home / BINDING, connection.scalar(select(binding.c.token))
    ours = file.read_text(errors="replace").strip() if file.exists() else None
    if ours == theirs:
        return bool(ours)
    if ours is None:
        raise Conflict(
            "the database at GEE_DATABASE_URL belongs to another home", "give each home its own database"
        )
    raise Conflict(*bound_elsewhere(home))


def bound_elsewhere(home: Path) -> tuple[str, str]:
    """A message and its remedy."""
    return (
        f"the runtime state of {home} is in a Postgres database that this command was not given",
        "set GEE_DATABASE_URL as on its daemons; or, to start afresh, "
        f"stop them all and delete {home / BINDING}",
    )


def bind(connection: Connection, home: Path) -> None:
    if not check(connection, home):
        token = secrets.token_hex(16)
        connection.execute(insert(binding).values(token=token))
        (home / BINDING).write_text(f"{token}\n")
