"""Where a home's runtime state is. It imports nothing heavy."""

from collections.abc import Mapping
from pathlib import Path

from reconciler.locations import STATE_FOLDER

SQLITE_FILE = f"{STATE_FOLDER}/runtime.db"
BINDING = f"{STATE_FOLDER}/database"


def sqlite_copy(version: int) -> str:
    """Where an upgrade keeps the database as it was in that format."""
    return f"{STATE_FOLDER}/runtime.format-{version}.db"


def has_state(home: Path, environ: Mapping[str, str]) -> bool:
    """False only if nothing can ever have run there."""
    return bool(environ.get("GEE_DATABASE_URL")) or any(
        (home / name).exists() for name in (SQLITE_FILE, BINDING)
    )
