"""The state of Gees and daemons, as tables and as JSON."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from reconciler.report.lines import Line, table
from reconciler.runtime.clock import stamp
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.hosts import Presence
from reconciler.services.status import FleetStatus, GeeStatus
from reconciler.text import count, dollars, listing, shorten

_BY_CONCERN = ("waiting", "held", "backoff", "running", "due", "limited", "paused", "idle", "manual")


def gee_json(gee: GeeStatus) -> dict[str, Any]:
    last = gee.last
    return {
        "name": gee.name,
        "state": gee.state,
        "reason": gee.reason,
        "next_run": gee.next_run and stamp(gee.next_run),
        "activation": gee.activation and gee.activation.id,
        "host": gee.activation.host if gee.activation and gee.state == "running" else None,
        "last_result": last.ended_at
        and {"status": last.status, "reason": last.reason, "time": stamp(last.ended_at)},
        "spent_today_usd": gee.spent_today_usd,
        "max_cost_usd_per_day": gee.max_cost_usd_per_day,
    }


def hosts_json(hosts: Iterable[Presence], running: Sequence[Activation]) -> list[dict[str, Any]]:
    return [
        {
            "name": host.name,
            "state": host.state,
            "pid": host.pid,
            "version": host.version,
            "started_at": stamp(host.started_at),
            "running": sorted(
                one.gee_name for one in running if (one.host, one.pid) == (host.name, host.pid)
            ),
        }
        for host in hosts
    ]


def host_lines(hosts: Sequence[Presence], running: Sequence[Activation]) -> list[Line]:
    if not hosts:
        return [["No daemon is running."]]
    listed = hosts_json(hosts, running)
    rows = [
        (h["name"], h["state"], h["pid"], h["version"], h["started_at"], listing(h["running"]))
        for h in listed
    ]
    return table(["host", "state", "process", "version", "started", "running"], rows)


def status_lines(status: FleetStatus, gees: Sequence[GeeStatus], room: int | None = None) -> list[Line]:
    """With `room`, in that many lines, which go to the Gees that most need a look."""
    states = Counter(gee.state for gee in status.gees)
    summary = ", ".join(f"{states[state]:,} {state}" for state in _BY_CONCERN if states[state]) or "no Gees"
    footer: list[Line] = [
        [],
        [f"Revision {status.revision}: {summary}."],
        *host_lines(status.hosts, status.running),
    ]
    if room and len(gees) > (fitting := max(room - len(footer) - 2, 1)):
        footer.insert(0, [(f"and {count(len(gees) - fitting, 'more Gee')}", "dim")])
        gees = sorted(gees, key=lambda gee: _BY_CONCERN.index(gee.state))[:fitting]
    rows = [
        (
            gee.name,
            gee.state,
            "now" if gee.state == "due" else gee.next_run and f"in {_span(gee.next_run, status.now)}",
            gee.last.ended_at and f"{gee.last.status} {_span(status.now, gee.last.ended_at)} ago",
            f"{dollars(round(gee.spent_today_usd, 4))} of {dollars(gee.max_cost_usd_per_day)}",
            shorten(" ".join(gee.reason.split()), 200),
        )
        for gee in gees
    ]
    return [*table(["gee", "state", "next run", "last result", "today", "reason"], rows), *footer]


def _span(later: datetime, earlier: datetime) -> str:
    seconds = max(round((later - earlier).total_seconds()), 0)
    for unit, size in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size)}{unit}"
    return f"{seconds}s"
