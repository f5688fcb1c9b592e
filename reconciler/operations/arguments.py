"""Checks of what a caller passes, since only the command line has a parser in front of the operations."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from reconciler.diagnostics import Conflict, GeeError, suggest

if TYPE_CHECKING:
    from reconciler.home.applied import AppliedFleet, AppliedGee

Since = str | datetime | timedelta | None
MAX_TAIL = 10**9
_FURTHEST_END = timedelta(days=3653)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def check_choice(what: str, given: str, choices: Sequence[str]) -> None:
    if given not in choices:
        remedy = suggest(str(given), choices, f"choose from {', '.join(choices)}")
        raise GeeError(f"there is no {what} '{given}'", remedy)


def check_number(what: str, given: int, least: int, most: int | None = None) -> None:
    if type(given) is not int or given < least or (most is not None and given > most):
        span = f", {least} or more" if most is None else f" from {least} to {most:,}"
        raise GeeError(f"{what} is {given!r}", f"give a whole number{span}")


def check_one_or_all(name: str | None, everyone: bool) -> None:
    """Leaving out the name never means every Gee."""
    if (name is None) != everyone:
        raise GeeError("name one Gee, or give --all")


def listen_address(text: str, flag: str, example: int) -> tuple[str, int]:
    name, _, port = text.strip().rpartition(":")
    if not (re.fullmatch("[0-9]{1,5}", port) and int(port) < 2**16):
        raise GeeError(f"{flag} cannot read '{text}'", f"write a port, as in {example} or 0.0.0.0:{example}")
    return name.strip("[]") or "127.0.0.1", int(port)


def gees_named(fleet: "AppliedFleet", name: str) -> "list[AppliedGee]":
    """The Gee, or all the replicas that the name stands for."""
    from reconciler.resolve.references import replica_names
    from reconciler.resources.kinds import Key

    replicas = (
        fleet.stored.spec(key).replicas if (key := Key("Gee", name)) in fleet.stored.resources else None
    )
    return [fleet.gees[each] for each in sorted(replica_names(name, replicas or 0))] or [fleet.gee(name)]


def start_of(since: Since, now: datetime, flag: str = "--since") -> datetime | None:
    """A span counts back from now. A time with no zone is in UTC."""
    if since is None:
        return None
    try:
        given = _parsed(since.strip()) if isinstance(since, str) else since
        moment = now - given if isinstance(given, timedelta) else given
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise GeeError(
            f"{flag} cannot read '{since}'",
            "write a span such as 30m, 12h or 7d, or a time such as 2026-03-16T09:00",
        ) from None


def end_of(until: Since, now: datetime) -> datetime | None:
    """As `start_of`, but a span counts forward, and the time must be yet to come."""
    moment = start_of(until, now, "--until")
    if moment is None:
        return None
    if isinstance(_parsed(until.strip()) if isinstance(until, str) else until, timedelta):
        moment = now + (now - moment)
    if not now < moment < now + _FURTHEST_END:
        raise GeeError(
            f"--until is {moment:%Y-%m-%d %H:%M} UTC, which is {'too far off' if moment > now else 'past'}",
            "write a span such as 2h, or a time within ten years, in UTC unless it has an offset",
        )
    return moment


def _parsed(typed: str) -> datetime | timedelta:
    if not re.fullmatch(r"(\d+[smhdw])+", typed.lower()):
        return datetime.fromisoformat(typed)
    parts = re.findall(r"(\d+)(\w)", typed.lower())
    return timedelta(seconds=sum(int(number) * _SECONDS[unit] for number, unit in parts))


def period_in_words(given: Since, start: datetime) -> str:
    is_span = isinstance(given, str) and isinstance(_parsed(given.strip()), timedelta)
    return f"in the last {str(given).strip().lower()}" if is_span else f"since {start:%Y-%m-%d %H:%M} UTC"


def check_unchanged(seen: str, now: str, what: str) -> None:
    """A form says what its page showed. One that does not say is taken to mean the present."""
    if seen and seen != now:
        raise Conflict(f"{what} since that page was shown, so nothing was done", "go back, and look again")
