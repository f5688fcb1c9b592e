"""The state of Gees, daemons and this host, for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from reconciler.report.lines import Line, Style, table
from reconciler.text import count, dollars, listing, shorten

if TYPE_CHECKING:
    from reconciler.operations.doctor import Finding
    from reconciler.operations.needs import Need
    from reconciler.operations.status import FleetStatus, HostStatus
    from reconciler.operations.sync.health import SyncStatus

_BY_CONCERN = ("waiting", "held", "backoff", "running", "due", "limited", "paused", "idle", "manual")
_MOST_NEEDS = 20
_STYLES: dict[str, Style] = {"ok": "green", "warning": "yellow", "error": "red"}


def finding_lines(findings: Iterable[Finding]) -> list[Line]:
    lines: list[Line] = []
    for finding in findings:
        lines.append([(f"{finding.status:<8}", _STYLES[finding.status]), f"{finding.name}: {finding.detail}"])
        if finding.remedy:
            lines.append([" " * 10 + finding.remedy])
    return lines


def host_lines(hosts: Sequence[HostStatus]) -> list[Line]:
    if not hosts:
        return [["No daemon is running."]]
    rows = [(h.name, h.state, h.pid, h.version, h.as_json()["started_at"], listing(h.running)) for h in hosts]
    return table(["host", "state", "process", "version", "started", "running"], rows)


def sync_lines(sync: SyncStatus | None, now: datetime) -> list[Line]:
    if sync is None:
        return []
    branch = f"{sync.ref} of {sync.url}" if sync.ref else sync.url
    if sync.in_sync:
        checked = f"checked {span(now, sync.checked_at)} ago"
        return [[f"In sync with {branch}, at {(sync.commit or '')[:12]}; {checked}."]]
    heading = f" with {branch} for {span(now, sync.since)} ({sync.state})"
    return [[("Not in sync", "yellow"), f"{heading}: {shorten(sync.reason, 400)}"]]


def status_lines(status: FleetStatus, room: int | None = None) -> list[Line]:
    """With `room`, in that many lines, which go to the Gees that most need a look."""
    gees, states = status.gees, Counter(status.states)
    summary = ", ".join(f"{states[state]:,} {state}" for state in _BY_CONCERN if states[state]) or "no Gees"
    footer: list[Line] = [
        *_attention_lines(status.needs, _MOST_NEEDS if room is None else room // 6),
        [],
        [f"Revision {status.revision}: {summary}."],
        *sync_lines(status.sync, status.now),
        *host_lines(status.hosts),
    ]
    if room and len(gees) > (fitting := max(room - len(footer) - 2, 1)):
        footer.insert(0, [(f"and {count(len(gees) - fitting, 'more Gee')}", "dim")])
        gees = sorted(gees, key=lambda gee: _BY_CONCERN.index(gee.state))[:fitting]
    rows = [
        (
            gee.name,
            gee.state,
            "now" if gee.state == "due" else gee.next_run and f"in {span(gee.next_run, status.now)}",
            gee.last_result and f"{gee.last_result.status} {span(status.now, gee.last_result.time)} ago",
            f"{dollars(gee.spent_today_usd)} of {dollars(gee.max_cost_usd_per_day)}",
            shorten(" ".join(gee.reason.split()), 200),
        )
        for gee in gees
    ]
    return [*table(["gee", "state", "next run", "last result", "today", "reason"], rows), *footer]


def need_lines(need: Need, gees: Sequence[str] = ()) -> list[Line]:
    """With `gees`, for all those that share its cause and remedy."""
    who = listing(gees) or need.gee or need.objective
    seen = f", acknowledged by {need.acknowledged_by}" if need.acknowledged_by else ""
    mark = f"  ({need.id}{seen})" if len(gees) < 2 else ""
    cause = shorten(" ".join(need.cause.split()), 400)
    remedy = f"{need.remedy}: {need.url}" if need.url else need.remedy
    return [
        [(need.kind, "yellow"), f" {who}: {cause}" if who else f": {cause}", (mark, "dim")],
        [f"  {remedy}"],
    ]


def _attention_lines(needs: Sequence[Need], most: int) -> list[Line]:
    """Each cause once, with all the Gees that have it. The daemons and sync have lines of their own."""
    shared: dict[tuple[str, str, str | None], list[Need]] = {}
    for need in needs:
        if not need.acknowledged_by and need.kind not in ("daemon", "sync"):
            shared.setdefault((need.cause, need.remedy, need.url), []).append(need)
    lines: list[Line] = []
    for alike in list(shared.values())[:most]:
        lines += need_lines(alike[0], [need.gee for need in alike if need.gee])
    if len(shared) > most:
        lines.append([(f"and {len(shared) - most:,} more; `gee attention` lists them", "dim")])
    if acknowledged := sum(bool(need.acknowledged_by) for need in needs):
        lines.append([(f"{acknowledged:,} acknowledged; `gee attention --all` lists them", "dim")])
    return [[], *lines] if lines else []


def span(later: datetime, earlier: datetime) -> str:
    seconds = max(round((later - earlier).total_seconds()), 0)
    for unit, size in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size)}{unit}"
    return f"{seconds}s"
