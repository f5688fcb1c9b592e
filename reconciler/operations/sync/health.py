"""Whether the home is in step with its branch."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from reconciler.home.store import Store
from reconciler.home.sync_records import SyncState, read_health
from reconciler.operations.access import Scope
from reconciler.operations.results import View
from reconciler.runtime.clock import Clock, stamp

# A round may wait for the lock, or apply a large fleet.
_LONGEST_ROUND = timedelta(minutes=10)


@dataclass(frozen=True)
class SyncStatus(View):
    """Whether the home is in step with its branch, as of the last round of `gee sync`."""

    state: SyncState
    reason: str
    url: str
    ref: str | None
    commit: str | None
    checked_at: datetime
    since: datetime
    """When it came to this state."""

    @property
    def in_sync(self) -> bool:
        return self.state == "synced"


def sync_status(scope: Scope) -> SyncStatus | None:
    """None if the home has never followed a branch."""
    health = read_health(scope.home.path)
    if health is None:
        return None
    checked_at, since = map(datetime.fromisoformat, (health.checked_at, health.since))
    state, reason, current = health.state, health.reason, Store(scope.home.path).current().revision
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
