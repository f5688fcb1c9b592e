"""What `sync` records of each round: which branch the home follows, and whether it is in step."""

from pathlib import Path
from typing import Literal, NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.home.store import read_record, record_bytes
from reconciler.locations import STATE_FOLDER
from reconciler.safe_files import write_file

FOLDER = f"{STATE_FOLDER}/sync"
_FILE = f"{FOLDER}/health.json"
SyncState = Literal["synced", "held", "refused", "failed", "unreachable", "stopped", "overtaken"]


class Health(NamedTuple):
    state: SyncState
    reason: str
    url: str
    ref: str | None
    paths: list[str]
    overlays: list[str]
    commit: str | None
    revision: int
    checked_at: str
    since: str
    interval: float | None
    """The pause before the next round. None after `--once`, and 0 once a follower has been stopped."""

    @property
    def news(self) -> tuple[str, ...]:
        """What people are told of once. A remote that is away fails in many wordings."""
        return (self.state, self.commit or "") if self.state in ("refused", "failed") else (self.state,)


def read_health(home: Path) -> Health | None:
    """It only informs, so a damaged record stops nothing, and the next round replaces it."""
    try:
        return Health(**read_record(home / _FILE, *Health._fields))
    except GeeError:
        return None


def write_health(home: Path, health: Health) -> None:
    write_file(home, _FILE, record_bytes(health._asdict()))
