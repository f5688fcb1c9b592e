"""Five-field cron expressions and time zones."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache, partial

from reconciler.diagnostics import suggest
from reconciler.text import shorten

_CRON_FORM = "write five fields: minute, hour, day of month, month, day of week, as in '0 9 * * mon'"
_ZONE_FORM = "use an IANA name, such as Europe/Paris"
_HOSTS_OWN_ZONES = {"localtime", "posixrules"}
# croniter's random and hashed fields would make a slot differ from one reading to the next.
_UNSTABLE_FIELD = re.compile(r"(^|[ ,])[hr]($|[ ,(/])", re.IGNORECASE)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_NUMBERS = {name: at for at, name in (*enumerate(_MONTHS, 1), *enumerate(_WEEKDAYS))}
_RANGE = re.compile(r"(\w+)-(\w+)(?:/(\d+))?")
# Each field's unit, what it starts again with, and its first and last value.
_FIELDS = (
    ("minute", "hour", 0, 59),
    ("hour", "day", 0, 23),
    ("day", "month", 1, 31),
    ("month", "year", 1, 12),
    ("day", "week", 0, 6),
)


@cache
def check_cron(expression: str) -> str:
    """The expression with single spaces, or a ValueError of the problem and its remedy."""
    from croniter import CroniterBadDateError, croniter

    tidy = " ".join(expression.split())
    if len(tidy) > 500 or tidy.count(" ") != 4 or _UNSTABLE_FIELD.search(tidy) or not croniter.is_valid(tidy):
        raise ValueError(f"'{shorten(tidy, 60)}' is not a cron expression\n{_CRON_FORM}")
    try:
        croniter(for_croniter(tidy), datetime(2000, 1, 1, tzinfo=UTC)).get_next(datetime)
    except CroniterBadDateError:
        raise ValueError(f"the cron expression '{tidy}' never fires\ncheck its day and month") from None
    return tidy


def _number(word: str) -> int | None:
    return int(word) if word.isdecimal() else _NUMBERS.get(word.lower())


def for_croniter(expression: str) -> str:
    """With each range of one value as that value. croniter takes `9-9` to go once round the clock."""

    def single(found: re.Match[str], weekdays: bool) -> str:
        first, last = _number(found[1]), _number(found[2])
        same = first is not None and (first == last or (weekdays and (first, last) == (7, 0)))
        return found[1] if same else found[0]

    fields = enumerate(expression.split())
    return " ".join(_RANGE.sub(partial(single, weekdays=at == 4), field) for at, field in fields)


def misreadings(expression: str) -> Iterator[tuple[str, str]]:
    """Each way in which a valid expression does not run as it reads, and the remedy."""
    fields = expression.lower().split()
    for field, shape in zip(fields, _FIELDS, strict=True):
        for part in field.split(","):
            yield from _misread_step(part, *shape)
    days, months, weekdays = fields[2:]
    if not {days, weekdays} & {"*", "?"}:
        yield (
            "names both days of the month and days of the week, so it runs on either",
            "put * in one of the two; the first Monday of a month is `mon#1`",
        )
    elif re.fullmatch(r"[\d,]+", days):
        for month in map(_number, months.split(",")):
            if month and min(map(int, days.split(","))) > monthrange(2000, month)[1]:
                yield f"never runs in {_MONTHS[month - 1]}, which is too short", "a month's last day is `L`"


def _misread_step(part: str, unit: str, cycle: str, first: int, last: int) -> Iterator[tuple[str, str]]:
    values, _, written = part.partition("/")
    step, size = int(written) if written.isdecimal() else 1, last - first + 1
    if step < 2:
        return
    if found := _RANGE.fullmatch(values):
        start, end = _number(found[1]), _number(found[2])
        if (
            start is not None
            and end is not None
            and step > (end - start if end >= start else end - start + size)
        ):
            yield (
                f"steps past the end of {values}, so it runs only at its start",
                "lower the step, or remove it",
            )
    elif (values == "*" or _number(values) == first) and (size % step or cycle == "month"):
        meant = f"{first}-{last}/{step}" if step < size else first
        yield (
            f"starts counting again each {cycle}, so it is not every {step} {unit}s",
            f"write {meant} if that is meant; a Gee's heartbeat_interval_seconds keeps even gaps",
        )


@cache
def check_zone(name: str) -> str:
    from zoneinfo import ZoneInfo, available_timezones

    if name.rpartition("/")[2].lower() in _HOSTS_OWN_ZONES:
        raise ValueError(f"the time zone '{shorten(name, 60)}' differs from host to host\n{_ZONE_FORM}")
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        remedy = suggest(name, available_timezones() - _HOSTS_OWN_ZONES, _ZONE_FORM)
        raise ValueError(f"unknown time zone '{shorten(name, 60)}'\n{remedy}") from None
    return name


def next_slot(expression: str, zone: str, after: datetime) -> datetime:
    """The first time that it fires later than `after`."""
    return _nearest(expression, zone, after.replace(second=0, microsecond=0), forward=True)


def latest_slot(expression: str, zone: str, now: datetime) -> datetime:
    """The last time that it fired, `now` included."""
    return _nearest(expression, zone, now.replace(second=0, microsecond=0), forward=False)


@lru_cache(maxsize=2**15)
def _nearest(expression: str, zone: str, moment: datetime, forward: bool) -> datetime:
    """croniter only counts wall-clock times here: given a zone, it fires a daily time twice in autumn."""
    from zoneinfo import ZoneInfo

    from croniter import croniter

    local = moment.astimezone(ZoneInfo(zone))
    # In an hour that repeats, a time that looks past can be yet to come, and the other way round.
    repeat = local.replace(fold=1).astimezone(UTC) - local.replace(fold=0).astimezone(UTC)
    start = local.replace(tzinfo=None, fold=0) + (-repeat if forward else repeat + timedelta(seconds=1))
    walls, found = croniter(for_croniter(expression), start), []
    every_hour = walls.expanded[1] == ["*"]
    while True:
        wall = (walls.get_next if forward else walls.get_prev)(datetime)
        instants = _instants(wall.replace(tzinfo=local.tzinfo), every_hour)
        wanted = [instant for instant in instants if (instant > moment) == forward]
        found += wanted
        if wanted and wanted == instants:
            return min(found) if forward else max(found)


def _instants(wall: datetime, every_hour: bool) -> list[datetime]:
    """When a wall-clock time fires: once, unless the hour is a wildcard, which follows real time."""
    first, second = (wall.replace(fold=fold).astimezone(UTC) for fold in (0, 1))
    if first <= second:
        return sorted({first, second}) if every_hour else [first]
    if every_hour:
        return []
    # The clocks jump over it, so it fires at the jump.
    while second.astimezone(wall.tzinfo).replace(tzinfo=None) < wall.replace(tzinfo=None):
        second += timedelta(minutes=1)
    return [second]
