"""Five-field cron expressions and time zones."""

import re
from functools import cache

from reconciler.diagnostics import suggest
from reconciler.text import shorten

_CRON_FORM = "write five fields: minute, hour, day of month, month, day of week, as in '0 9 * * mon'"
# croniter's random and hashed fields would make a slot differ from one reading to the next.
_UNSTABLE_FIELD = re.compile(r"(^|[ ,])[hr]($|[ ,(/])", re.IGNORECASE)


@cache
def check_cron(expression: str) -> str:
    """The expression with single spaces, or a ValueError of the problem and its remedy."""
    from datetime import UTC, datetime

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

    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        remedy = suggest(name, available_timezones(), "use an IANA name, such as Europe/Paris")
        raise ValueError(f"unknown time zone '{shorten(name, 60)}'\n{remedy}") from None
    return name
