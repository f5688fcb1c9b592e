"""A home and its Postgres database each keep one token, so that no host can pair them otherwise.

With two databases a fleet would have two of every budget, and two homes would undo each other's claims.
"""

import secrets
from pathlib import Path

from sqlalchemy import Column, Connection, Table, Text, delete, insert, select

from reconciler.runtime.state.location import BINDING
from reconciler.runtime.state.schema import metadata

# The home's copy is a draft until the database has committed its own, so a kill leaves no half of a pair.
_DRAFT = f"{BINDING}.draft"

binding = Table("binding", metadata, Column("token", Text, nullable=False))


def token(connection: Connection) -> str | None:
    found: str | None = connection.scalar(select(binding.c.token))
    return found


def is_bound(connection: Connection, home: Path) -> bool:
    return holds(home, token(connection))


def holds(home: Path, theirs: str | None) -> bool:
    """The binding is read last as well, since the draft may become it at any moment."""
    return theirs is not None and any(theirs == _read(home / name) for name in (BINDING, _DRAFT, BINDING))


def propose(connection: Connection, home: Path) -> None:
    """Once this is committed, call `confirm`."""
    new = secrets.token_hex(16)
    connection.execute(delete(binding))
    connection.execute(insert(binding).values(token=new))
    (home / _DRAFT).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / _DRAFT).write_text(f"{new}\n")


def is_unconfirmed(connection: Connection, home: Path) -> bool:
    return token(connection) != _read(home / BINDING)


def confirm(connection: Connection, home: Path) -> None:
    if is_bound(connection, home) and is_unconfirmed(connection, home):
        (home / _DRAFT).replace(home / BINDING)


def _read(file: Path) -> str | None:
    try:
        return file.read_text(errors="replace").strip()
    except FileNotFoundError:
        return None
