"""Whether the home is in step with its branch. `sync` records each round, and others read that."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.home.store import Store, read_record, record_bytes
from reconciler.runtime.clock import Clock, stamp
from reconciler.safe_files import write_file
from reconciler.services.access import scope_of
from reconciler.services.home import Home
from reconciler.services.sync.state import FOLDER
from reconciler.services.views import SyncState, SyncStatus

_FILE = f"{FOLDER}/health.json"
# A round may wait for the lock, or apply a large fleet.
_LONGEST_ROUND = timedelta(minutes=10)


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


def sync_status(home: Home, actor: Actor) -> SyncStatus | None:
    """None if the home has never followed a branch."""
    scope, health = scope_of(home, actor), read_health(home.path)
    if health is None:
        return None
    checked_at, since = map(datetime.fromisoformat, (health.checked_at, health.since))
    state, reason, current = health.state, health.reason, Store(home.path).current().revision
    overdue = (
        health.interval and Clock().now() - checked_at > timedelta(seconds=health.interval) + _LONGEST_ROUND
    )
    if health.interval == 0 or overdue:
        earlier = f" Before that: {reason}" if reason else ""
        state, since = "stopped", checked_at
        reason = f"`gee sync` is not running; its last round was at {stamp(checked_at)}.{earlier}"
    elif state == "synced" and current and current.number > health.revision and current.command != "sync":
        state, since = "overtaken", datetime.fromisoformat(current.time)
        reason = f"`gee {current.command}` has made revision {current.number} since the last round"
    if not scope.is_whole and state in ("refused", "failed", "stopped"):  # The words may name any Gee.
        reason = "someone with access to every Gee can see why"
    return SyncStatus(state, reason, health.url, health.ref, health.commit, checked_at, since)
