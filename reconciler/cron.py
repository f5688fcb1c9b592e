"""Five-field cron expressions and time zones."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache

from reconciler.diagnostics import suggest
from reconciler.text import shorten

_CRON_FORM = "write five fields: minute, hour, day of month, month, day of week, as in '0 9 * * mon'"
_ZONE_FORM = "use an IANA name, such as Europe/Paris"
_HOSTS_OWN_ZONES = {"localtime", "posixrules"}
# croniter's random and hashed fields would make a slot differ from one reading to the next.
_UNSTABLE_FIELD = re.compile(r"(^|[ ,])[hr]($|[ ,(/])", re.IGNORECASE)


@cache
def check_cron(expression: str) -> str:
    """The expression with single spaces, or a ValueError of the problem and its remedy."""
    from croniter import CroniterBadDateError, croniter

    tidy = " ".join(expression.split())
    if len(tidy) > 500 or tidy.count(" ") != 4 or _UNSTABLE_FIELD.search(tidy) or not croniter.is_valid(tidy):
        raise ValueError(f"'{shorten(tidy, 60)}' is not a cron expression\n{_CRON_FORM}")
    try:
        croniter(tidy, datetime(2000, 1, 1, tzinfo=UTC)).get_next(datetime)
    except CroniterBadDateError:
        raise ValueError(f"the cron expression '{tidy}' never fires\ncheck its day and month") from None
    return tidy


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
    walls, found = croniter(expression, start), []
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
