"""What `sync` keeps in a home: the branch that it follows, and whether the last round found it in step."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.home.store import Damaged, Record, read_record, record_bytes
from reconciler.locations import STATE_FOLDER
from reconciler.safe_files import write_file

FOLDER = f"{STATE_FOLDER}/sync"
_HEALTH = f"{FOLDER}/health.json"
_TARGET = f"{FOLDER}/target.json"
DEFAULT_STATUS_CONTEXT = "gee/sync"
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
        return Health(**read_record(home / _HEALTH, *Health._fields))
    except GeeError:
        return None


def write_health(home: Path, health: Health) -> None:
    write_file(home, _HEALTH, record_bytes(health._asdict()))


class Followed(NamedTuple):
    """`sync` uses it for whatever a later call leaves out."""

    url: str
    ref: str | None
    paths: list[str]
    overlays: list[str]
    status_context: str = DEFAULT_STATUS_CONTEXT
    fail_on_widening: bool = False
    signers: str | None = None
    """The absolute path of the allowed-signers file, if the tip must be signed."""
    own_widening: Sequence[str] = ()
    """Each `team:NAME` of `--allow-widening`. A Gee's name there is for one call."""


def _from_format_1(record: Record) -> Record:
    return record | {"signers": None, "own_widening": []}


def read_followed(home: Path) -> Followed | None:
    """None if the home has never followed a branch."""
    if not (home / _TARGET).exists():
        # Before there was this record, only the last round's said what is followed.
        health = read_health(home)
        return health and Followed(health.url, health.ref, health.paths, health.overlays)
    try:
        return Followed(**read_record(home / _TARGET, *Followed._fields, upgrades=[_from_format_1]))
    except Damaged as error:
        raise GeeError(
            error.message, "delete it, and run `gee sync` with the URL and every option that it needs"
        ) from None


def write_followed(home: Path, followed: Followed) -> None:
    write_file(home, _TARGET, record_bytes(followed._asdict(), 2))
