"""Time, passed in so that a schedule or an expiry can be tested without waiting for it."""

import time
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


def start_of_day(moment: datetime, timezone: str) -> datetime:
    local = moment.astimezone(ZoneInfo(timezone))
    return local.replace(hour=0, minute=0, second=0, microsecond=0, fold=0).astimezone(UTC)


def stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def next_day(day: datetime, timezone: str) -> datetime:
    """From the start of one to the start of the next, which may be 23 or 25 hours later."""
    return start_of_day(day + timedelta(hours=36), timezone)


def start_of_month(moment: datetime, timezone: str) -> datetime:
    return start_of_day(moment.astimezone(ZoneInfo(timezone)).replace(day=1, hour=12), timezone)


def next_month(month: datetime, timezone: str) -> datetime:
    return start_of_month(month + timedelta(days=40), timezone)


def days_between(start: datetime, end: datetime, timezone: str) -> Iterator[tuple[date, datetime, datetime]]:
    """Each with its start and its end. The first begins at `start`."""
    while start < end:
        following = next_day(start_of_day(start, timezone), timezone)
        yield start.astimezone(ZoneInfo(timezone)).date(), start, following
        start = following
