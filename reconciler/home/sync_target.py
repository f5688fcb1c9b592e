"""What a home follows. `sync` keeps it, and uses it for whatever a later call leaves out."""

from pathlib import Path
from typing import NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.home.store import Damaged, read_record, record_bytes
from reconciler.home.sync_health import FOLDER, read_health
from reconciler.safe_files import write_file

_FILE = f"{FOLDER}/target.json"
DEFAULT_STATUS_CONTEXT = "gee/sync"


class Followed(NamedTuple):
    url: str
    ref: str | None
    paths: list[str]
    overlays: list[str]
    status_context: str = DEFAULT_STATUS_CONTEXT
    fail_on_widening: bool = False


def read_followed(home: Path) -> Followed | None:
    """None if the home has never followed a branch."""
    if not (home / _FILE).exists():
        # Before there was this record, only the last round's said what is followed.
        health = read_health(home)
        return health and Followed(health.url, health.ref, health.paths, health.overlays)
    try:
        return Followed(**read_record(home / _FILE, *Followed._fields))
    except Damaged as error:
        raise GeeError(
            error.message, "delete it, and run `gee sync` with the URL and every option that it needs"
        ) from None


def write_followed(home: Path, followed: Followed) -> None:
    write_file(home, _FILE, record_bytes(followed._asdict()))
