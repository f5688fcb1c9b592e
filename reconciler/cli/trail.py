"""Arguments that choose a part of the record: whose, and since when."""

import re
from datetime import UTC, datetime, timedelta

from reconciler.diagnostics import GeeError
from reconciler.runtime.host import Host
from reconciler.runtime.state import events

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def parse_since(text: str | None, now: datetime) -> datetime | None:
    if text is None:
        return None
    typed = text.strip()
    try:
        if re.fullmatch(r"(\d+[smhdw])+", typed.lower()):
            parts = re.findall(r"(\d+)(\w)", typed.lower())
            return now - timedelta(seconds=sum(int(number) * _SECONDS[unit] for number, unit in parts))
        moment = datetime.fromisoformat(typed)
    except (ValueError, OverflowError):
        raise GeeError(
            f"--since cannot read '{text}'",
            "write a span such as 30m, 12h or 7d, or a time such as 2026-03-16T09:00",
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def recorded_uid(host: Host, name: str | None) -> str | None:
    """An applied Gee's uid, else that of a removed Gee that left records under this name."""
    if name is None:
        return None
    fleet = host.fleet()
    if name not in fleet.gees:
        with host.database.read() as connection:
            if uid := events.latest_uid(connection, name):
                return uid
    return fleet.gee(name).uid
