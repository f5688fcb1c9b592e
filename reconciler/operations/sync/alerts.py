"""Telling people what a round of `sync` found, through the outbox."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, select

from reconciler.diagnostics import GeeError
from reconciler.home.applied import load_applied
from reconciler.home.sync_records import Health
from reconciler.operations.reconcile.apply import Applied
from reconciler.runtime.host import Host, open_host
from reconciler.runtime.notices import drift_wording, queue_notice, send_queued
from reconciler.runtime.state import events
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pauses import EVERYONE
from reconciler.runtime.state.payloads import Payload

_TOPICS = {"drift": "drift", "sync": "state of the sync"}


@dataclass(frozen=True)
class SyncChanged(Payload):
    kind = "sync"
    news: list[str]


def report_round(
    home: Path, environ: Mapping[str, str], health: Health, applied: Applied | None
) -> list[str]:
    """Returns what went wrong. It also retries what earlier rounds left, as there may be no daemon."""
    if not health.revision:
        return []
    try:
        fleet = load_applied(home)
        if not any(_TOPICS.keys() & entry.events for entry in fleet.settings.notify):
            return []
        with open_host(home, environ, fleet=fleet) as host:
            with host.database.write() as connection:
                if applied:
                    _queue_drift(connection, host, applied)
                _queue_health(connection, host, health)
            return [
                f"the {subject} was not reported to {warning.summary}"
                for topic, subject in _TOPICS.items()
                for warning in _send(host, topic)
            ]
    except GeeError as error:
        remedy = error.diagnostics[0].remedy
        return [f"this round's notifications were not sent: {error.message}" + (remedy and f"; {remedy}")]


def _send(host: Host, topic: str) -> list[events.TrailEvent]:
    return list(send_queued(host, lambda notice: notice.payload["event"] == topic))


def _queue_drift(connection: Connection, host: Host, applied: Applied) -> None:
    if applied.revision and applied.plan.drifted:
        number = applied.revision.number
        text = f"gee sync repaired drift in {{}}. `gee history {number}` shows what was overwritten."
        source = Source(EVERYONE, EVERYONE, "", number)
        queue_notice(connection, host, source, "drift", *drift_wording(applied.plan.drifted, text))


def _queue_health(connection: Connection, host: Host, health: Health) -> None:
    """What people were last told is kept with the notice, so a round that cannot queue it loses nothing."""
    column = events.events.c
    latest = select(column.detail).where(column.gee_uid == EVERYONE, column.kind == SyncChanged.kind)
    told = connection.scalar(latest.order_by(column.id.desc()).limit(1)) or {"news": ["synced"]}
    if list(health.news) == told["news"]:
        return

    def wording(heard: list[str]) -> str:
        if not health.reason:
            return "The home is in sync again."
        # The reason may name any Gee, so an entry with `gees` hears it only if it asks for `sync`.
        return f"The home is not in sync with its branch: {heard[0] if heard else health.state}"

    source, about = Source(EVERYONE, EVERYONE, "", health.revision), [health.reason]
    commit = health.commit or ""
    if queue_notice(connection, host, source, "sync", wording, about, state=health.state, commit=commit):
        events.record(connection, source, host.clock.now(), SyncChanged(list(health.news)), wording(about))
