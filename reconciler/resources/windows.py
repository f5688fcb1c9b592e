"""When a call rule holds. Its times are those on the wall in the Fleet's time zone."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from reconciler.resources.base import Model, with_keyword_field
from reconciler.text import shorten

_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS = tuple(name[:3] for name in _DAY_NAMES)
_MINUTES_A_DAY = 24 * 60
_WHOLE_WEEK = (1 << 7 * _MINUTES_A_DAY) - 1
_EARLIEST, _LATEST = datetime.fromisoformat("0001-01-01"), datetime.fromisoformat("9999-01-01")
_DASH = r"\s*[-\u2013]\s*"
_CLOCK = r"(\d\d?)(?::([0-5]\d))?"
_DATE_AND_TIME = re.compile(r"(\d{4}-\d\d-\d\d)(?:[Tt ]+(\d\d?):(\d\d)(?::00)?)?", re.ASCII)


def _local_time(text: str) -> str:
    """As 2026-12-21, or as 2026-12-21T18:00."""
    if found := _DATE_AND_TIME.fullmatch(text.strip()):
        day, hour, minute = found.groups()
        tidy = f"{day}T{hour:0>2}:{minute}" if hour else day
        try:
            year = datetime.fromisoformat(tidy).year
        except ValueError:
            raise ValueError(f"there is no such time as {tidy}\ncheck its month, day and hour") from None
        if not 1970 <= year < 3000:
            raise ValueError(f"the year {year} is out of range\nfor no start or no end, leave it out")
        return tidy
    raise ValueError(
        f"'{shorten(text, 40)}' is not a date or a time\n"
        "write 2026-12-21 or 2026-12-21T18:00, with no zone: it is in the Fleet's `timezone`"
    )


def _day_number(word: str) -> int:
    for number, name in enumerate(_DAY_NAMES):
        if len(word) >= 3 and name.startswith(word.lower()):
            return number
    raise ValueError(f"'{shorten(word, 40)}' is not a day of the week\nwrite [sat, sun], or a range: mon-fri")


def _as_list(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _days(items: tuple[str, ...]) -> tuple[str, ...]:
    numbers: set[int] = set()
    for item in items:
        ends = [_day_number(word) for word in re.split(_DASH, item.strip(), maxsplit=1)]
        numbers.update((ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1))
    return tuple(DAYS[number] for number in sorted(numbers))


def _minutes(hours: str) -> tuple[int, int]:
    """Of the day, at which they start and end."""
    if found := re.fullmatch(_CLOCK + _DASH + _CLOCK, hours.strip(), re.ASCII):
        start_hour, start_minute, end_hour, end_minute = (int(part or 0) for part in found.groups())
        start, end = start_hour * 60 + start_minute, end_hour * 60 + end_minute
        if end < start < 13 * 60 and end_hour and len(found[3]) == 1:
            end_of_day, overnight = (f"{hour:02}:{end_minute:02}" for hour in (end_hour + 12, end_hour))
            raise ValueError(
                f"'{hours.strip()}' could end in the afternoon, or on the next morning\n"
                f"use the 24-hour clock, and end it at {end_of_day} or at {overnight}"
            )
        if start != end and start < _MINUTES_A_DAY and end <= _MINUTES_A_DAY:
            return start, end
    raise ValueError(
        f"'{shorten(hours, 40)}' is not a range of hours\n"
        "write two different times on the 24-hour clock, as in 09:00-17:00 or 22:00-06:00"
    )


def _hours(text: str) -> str:
    return "-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in _minutes(text))


@lru_cache(maxsize=1024)
def _minutes_of_week(days: tuple[str, ...], hours: str | None) -> int:
    """A bit for each minute, from Monday's first. Hours that pass midnight belong to the day they start."""
    start, end = _minutes(hours) if hours else (0, _MINUTES_A_DAY)
    length = end - start if end > start else end + _MINUTES_A_DAY - start
    bits = 0
    for day in days or DAYS:
        bits |= ((1 << length) - 1) << (DAYS.index(day) * _MINUTES_A_DAY + start)
    return (bits | bits >> 7 * _MINUTES_A_DAY) & _WHOLE_WEEK


def _minute_of_week(wall: datetime) -> int:
    return wall.weekday() * _MINUTES_A_DAY + wall.hour * 60 + wall.minute


def is_absent(value: object) -> bool:
    return not value


LocalTime = Annotated[str, AfterValidator(_local_time)]
Days = Annotated[
    tuple[str, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str]), AfterValidator(_days)
]


class _Window(Model):
    """The times that meet all of these, in the Fleet's time zone."""

    until: LocalTime | None = Field(
        default=None, exclude_if=is_absent, description="Its last day, or its end time."
    )
    days: Days = Field(default=(), exclude_if=is_absent, description="As in [sat, sun], or mon-fri.")
    hours: Annotated[str, AfterValidator(_hours)] | None = Field(
        default=None, exclude_if=is_absent, description="As in 09:00-17:00. They may pass midnight."
    )

    @model_validator(mode="after")
    def _holds_some_time(self) -> Self:
        if not str(self):
            raise ValueError("this names no time\ngive it `from`, `until`, `days` or `hours`, or remove it")
        if self.start >= self.end:
            raise ValueError("this ends before it begins, so the rule would never hold\ncheck both dates")
        if not self._minutes_spanned & self.minutes_of_week:
            raise ValueError(
                "none of these days and hours lies between its dates, so the rule would never hold\n"
                "a call must meet every part; for either of two times, write two rules"
            )
        return self

    @property
    def _minutes_spanned(self) -> int:
        """The minutes of the week that come between its start and its end."""
        length = min(self.end - self.start, timedelta(weeks=1)) // timedelta(minutes=1)
        bits = ((1 << length) - 1) << _minute_of_week(self.start)
        return (bits | bits >> 7 * _MINUTES_A_DAY) & _WHOLE_WEEK

    @property
    def start(self) -> datetime:
        given = getattr(self, "from")
        return datetime.fromisoformat(given) if given else _EARLIEST

    @property
    def end(self) -> datetime:
        if self.until is None:
            return _LATEST
        return datetime.fromisoformat(self.until) + timedelta(days=0 if "T" in self.until else 1)

    @property
    def minutes_of_week(self) -> int:
        return _minutes_of_week(self.days, self.hours)

    def holds_at(self, moment: datetime) -> bool:
        """`moment` is in the Fleet's zone. If the clocks go back over an end, it counts at its outer one."""
        wall, instant = moment.replace(tzinfo=None), moment.astimezone(UTC)
        if wall < self.start and instant < self.start.replace(tzinfo=moment.tzinfo):
            return False
        if wall >= self.end and instant >= self.end.replace(tzinfo=moment.tzinfo, fold=1):
            return False
        return bool(self.minutes_of_week >> _minute_of_week(wall) & 1)

    def __str__(self) -> str:
        parts = {
            "from": getattr(self, "from"),
            "until": self.until,
            "days": ", ".join(self.days),
            "hours": self.hours,
        }
        return " ".join(f"{word} {value}" for word, value in parts.items() if value)


if TYPE_CHECKING:
    Window = _Window
else:
    _FROM = Field(default=None, exclude_if=is_absent, description="As in 2026-12-21, or 2026-12-21T18:00.")
    Window = with_keyword_field(_Window, "from", LocalTime | None, _FROM)


def in_zone(moment: datetime, timezone: str) -> datetime:
    return moment.astimezone(ZoneInfo(timezone))


def is_covered(window: Window | None, by: Sequence[Window | None]) -> bool:
    """Whether at each of its times one of the others holds. None stands for always."""
    if None in by:
        return True
    others = [other for other in by if other]
    start, end = (window.start, window.end) if window else (_EARLIEST, _LATEST)
    needed = window.minutes_of_week if window else _WHOLE_WEEK
    cuts = {start, end, *(cut for other in others for cut in (other.start, other.end) if start < cut < end)}
    for first, last in pairwise(sorted(cuts)):
        held = 0
        for other in others:
            if other.start <= first and last <= other.end:
                held |= other.minutes_of_week
        if needed & ~held:
            return False
    return True
