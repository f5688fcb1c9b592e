"""What each Gee has used in a period, and the most of it at one time."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from reconciler.resources.tools import OUR_TOOLS, mcp_server_of
from reconciler.runtime.clock import start_of_day
from reconciler.runtime.replay.calls import Record, parsed
from reconciler.runtime.state import approvals, history
from reconciler.runtime.state.spend import MICRO
from reconciler.sandbox.network.routes import PORTS, Target


@dataclass
class Used:
    finished: int = 0
    """Those that a model took to their end. One that was cut short does not show all that the work needs."""
    first_started: datetime | None = None
    tools: set[str] = field(default_factory=set)
    """All that it tried, whatever the verdict."""
    hosts: set[str] = field(default_factory=set)
    other_ports: set[Target] = field(default_factory=set)
    """What it reached on a port that no list of hosts allows."""
    all_hosts_recorded: bool = True
    peaks: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """By the name of the limit."""

    def saw(self, limit: str, value: float) -> None:
        self.peaks[limit] = max(self.peaks[limit], value)


def used_since(connection: Connection, since: datetime, zone: str, names: dict[str, str]) -> dict[str, Used]:
    """`names` says under which name each uid counts. Replicas share one, and each has its own peaks."""
    found: dict[str, Used] = defaultdict(Used)
    past = {
        id: one for id, one in history.activations_since(connection, since).items() if one.gee_uid in names
    }
    starts: dict[str, deque[float]] = defaultdict(deque)
    for one in past.values():
        used, recent = found[names[one.gee_uid]], starts[one.gee_uid]
        recent.append(one.started_at)
        while recent[0] <= one.started_at - 3600:
            recent.popleft()
        used.first_started = used.first_started or datetime.fromtimestamp(one.started_at, UTC)
        used.saw("max_activations_per_hour", len(recent))
        used.saw("max_actions_per_activation", one.actions)
        used.saw("max_seconds_per_activation", one.seconds)
    for activation, kind, text, _ in history.trail_since(connection, since):
        if activation in past and kind != "end":
            _note(found[names[past[activation].gee_uid]], kind, parsed(text))
    for waiting in approvals.pending(connection):
        if waiting.gee_uid in names:
            found[names[waiting.gee_uid]].tools.add(waiting.tool)
    answered = set[str]()
    by_activation, by_day = Counter[str](), Counter[tuple[str, date]]()
    for charge in history.charges_since(connection, start_of_day(since, zone)):
        if charge.gee_uid in names:
            used, day = (
                found[names[charge.gee_uid]],
                (charge.gee_uid, datetime.fromtimestamp(charge.at, UTC).astimezone(ZoneInfo(zone)).date()),
            )
            used.saw("max_cost_usd_per_day", (by_day[day] + charge.needed) / MICRO)
            by_day[day] += charge.amount
            if charge.activation_id in past:
                used.saw(
                    "max_cost_usd_per_activation",
                    (by_activation[charge.activation_id] + charge.needed) / MICRO,
                )
                by_activation[charge.activation_id] += charge.amount
                if charge.purpose == "activation":
                    answered.add(charge.activation_id)
    for run in past.values():
        found[names[run.gee_uid]].finished += run.status == "done" and run.id in answered
    return found


def is_on_other_port(record: Record) -> bool:
    return record["allowed"] and record["port"] not in PORTS


def _note(used: Used, kind: str, record: Record) -> None:
    if kind == "host":
        used.hosts.add(record["host"])
        if is_on_other_port(record):
            used.other_ports.add(Target(record["host"], record["port"]))
    elif kind != "call":
        used.all_hosts_recorded &= record.get("hosts_recorded", False)
    elif record["tool"] in OUR_TOOLS or (mcp_server_of(record["tool"]) and not record.get("malformed")):
        used.tools.add(record["tool"])
