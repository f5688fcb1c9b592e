"""What has been spent, beside what may be."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet
from reconciler.home.retention import days_setting
from reconciler.operations.access import Scope
from reconciler.operations.arguments import Since, check_choice, start_of
from reconciler.operations.audit import recorded_uids
from reconciler.operations.declaration import operation
from reconciler.operations.results import View
from reconciler.resolve.effective import FLEET_POOL
from reconciler.runtime.clock import days_between, next_day, next_month, start_of_day, start_of_month
from reconciler.runtime.host import find_by_uid
from reconciler.runtime.limits import budget_caps, limits_of
from reconciler.runtime.state import spend, totals
from reconciler.runtime.state.retention import spend_kept_since
from reconciler.runtime.state.spend import MICRO, TESTS_OF, UNKNOWN_GROUPS, Cap, read_groups
from reconciler.runtime.state.totals import Total, Window

GROUPINGS = ("gee", "team", "endeavor", "model", "day")
NO_GROUP = "(none)"


@dataclass(frozen=True)
class UsageRow(View):
    name: str
    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost_usd: float
    unsettled_usd: float
    """The part of the cost that is a worst case, for calls in flight or broken off."""
    side_usd: float
    """The part of the cost that went on priming, reflection and distillation."""


@dataclass(frozen=True)
class GeeUsage(UsageRow):
    models: list[str]
    max_cost_usd_per_day: float | None


@dataclass(frozen=True)
class PoolUsage(View):
    name: str
    today_usd: float
    cap_usd: float


@dataclass(frozen=True)
class MonthlyPoolUsage(View):
    name: str
    month_usd: float
    cap_usd: float


@dataclass(frozen=True)
class Usage(View):
    since: datetime
    timezone: str
    total_usd: float
    gees: list[GeeUsage]
    pools: list[PoolUsage]
    monthly_pools: list[MonthlyPoolUsage]
    until: datetime | None
    by: str
    rows: Sequence[GeeUsage | UsageRow]
    """Grouped as `by` says. A Gee in two teams counts in both."""
    records_since: datetime | None = None
    """Set if `since` is earlier than the records are kept for, so that the figures may be too low."""
    tests: Sequence[GeeUsage] = ()
    """What `gee test` spent on each Gee. It is in the total, the pools and `rows`, and not in `gees`."""


@operation("viewer")
def usage(
    scope: Scope,
    name: str | None = None,
    *,
    since: Since = None,
    until: Since = None,
    month: str | None = None,
    by: str = "gee",
) -> Usage:
    """By default, the budget's day so far. `month` is YYYY-MM, or empty for this one.

    Pools are those of the Gees that spent, and always show this day and this month.
    """
    check_choice("grouping", by, GROUPINGS)
    uids, host = recorded_uids(scope, name), scope.home.reader()
    fleet, now = host.fleet(), host.clock.now()
    zone = fleet.settings.timezone
    payers = uids and {*uids, *(TESTS_OF + uid for uid in uids)}
    window = Window(*_period(since, until, month, now, zone), payers)
    with host.database.read() as connection:
        found = list(totals.totals(connection, window))
        gees, own_caps = _by_gee(fleet, [total for total in found if not total.gee_uid.startswith(TESTS_OF)])
        tests, test_caps = _by_gee(fleet, [total for total in found if total.gee_uid.startswith(TESTS_OF)])
        visible = (cap for cap in own_caps | test_caps if may_see_cap(scope, cap))
        caps = sorted(visible, key=lambda cap: cap.name)
        used = {cap: spend.spent(connection, cap, cap.period_start(now, zone)) / MICRO for cap in caps}
        rows = list(_by_day(connection, window, now, zone)) if by == "day" else _grouped(fleet, found, by)
        kept_since = spend_kept_since(connection, days_setting(host.home, host.environ), fleet.settings, now)
    return Usage(
        since=window.since,
        timezone=zone,
        total_usd=sum(total.amount for total in found) / MICRO,
        gees=gees,
        pools=[PoolUsage(cap.label, used[cap], cap.usd) for cap in caps if not cap.monthly],
        monthly_pools=[MonthlyPoolUsage(cap.label, used[cap], cap.usd) for cap in caps if cap.monthly],
        until=window.until,
        by=by,
        rows=[*gees, *map(_marked_as_tests, tests)] if by == "gee" else rows,
        records_since=kept_since if window.since < kept_since else None,
        tests=tests,
    )


def may_see_cap(scope: Scope, cap: Cap) -> bool:
    """A pool's total would give away what its other members spend."""
    if scope.uids is None or cap.scope != "pool":
        return True
    return cap.key != FLEET_POOL and cap.members <= scope.uids


def _marked_as_tests(row: GeeUsage) -> GeeUsage:
    return replace(row, name=f"{row.name} (tests)")


def _period(
    since: Since, until: Since, month: str | None, now: datetime, zone: str
) -> tuple[datetime, datetime | None]:
    if month is None:
        start, end = start_of(since, now) or start_of_day(now, zone), start_of(until, now, "--until")
        if end and end <= start:
            raise GeeError("--until is not after the start of the period", "give an earlier --since")
        return start, end
    if since or until:
        raise GeeError("--month is a whole period", "leave out --since and --until")
    if month and not re.fullmatch(r"2\d{3}-(0[1-9]|1[0-2])", month, re.ASCII):
        raise GeeError(f"--month cannot read '{month}'", "write a month such as 2026-03")
    within = datetime.fromisoformat(f"{month}-15").replace(tzinfo=ZoneInfo(zone)) if month else now
    return start_of_month(within, zone), next_month(start_of_month(within, zone), zone)


def _row(name: str, found: Sequence[Total]) -> UsageRow:
    return UsageRow(
        name=name,
        calls=sum(total.calls for total in found),
        input_tokens=sum(total.input_tokens for total in found),
        cached_tokens=sum(total.cached_tokens for total in found),
        output_tokens=sum(total.output_tokens for total in found),
        cost_usd=sum(total.amount for total in found) / MICRO,
        unsettled_usd=sum(total.unsettled for total in found) / MICRO,
        side_usd=sum(total.side for total in found) / MICRO,
    )


def _dearest_first(row: UsageRow) -> tuple[float, str]:
    return -row.cost_usd, row.name


def _by_gee(fleet: AppliedFleet, found: Sequence[Total]) -> tuple[list[GeeUsage], set[Cap]]:
    """With their pools."""
    by_uid: dict[str, list[Total]] = defaultdict(list)
    for total in found:
        by_uid[total.gee_uid].append(total)
    rows, pools = [], set[Cap]()
    for uid, own in by_uid.items():
        gee = find_by_uid(fleet, uid.removeprefix(TESTS_OF), own[0].gee_name)
        pools.update(budget_caps(fleet, gee)[1:] if gee else ())
        cap = limits_of(gee.spec).max_cost_usd_per_day if gee and gee.uid == uid else None
        row, models = (
            _row(gee.name if gee else own[0].gee_name, own),
            sorted({charge.model for charge in own}),
        )
        rows.append(GeeUsage(**vars(row), models=models, max_cost_usd_per_day=cap))
    return sorted(rows, key=_dearest_first), pools


def _grouped(fleet: AppliedFleet, found: Sequence[Total], by: str) -> list[UsageRow]:
    groups: dict[str, list[Total]] = defaultdict(list)
    for total in found if by != "gee" else ():
        spender = total.gee_uid, total.gee_name, total.groups
        for name in [total.model] if by == "model" else group_names(fleet, *spender, by.capitalize()):
            groups[name].append(total)
    return sorted((_row(*pair) for pair in groups.items()), key=_dearest_first)


def group_names(fleet: AppliedFleet, gee_uid: str, gee_name: str, recorded: str, kind: str) -> set[str]:
    """Those that the Gee was in when it spent, by today's names. Where that was not recorded, today's."""
    if recorded == UNKNOWN_GROUPS:
        gee = find_by_uid(fleet, gee_uid, gee_name)
        groups = fleet.groups(gee) if gee else {}
    else:
        groups = read_groups(recorded)
    return {fleet.keys.get(uid, key).name for uid, key in groups.items() if key.kind == kind} or {NO_GROUP}


def _by_day(connection: Connection, window: Window, now: datetime, zone: str) -> Iterator[UsageRow]:
    tomorrow = next_day(start_of_day(now, zone), zone)
    first, last = max(window.since, totals.oldest(connection) or now), min(window.until or tomorrow, tomorrow)
    for day, start, end in days_between(first, last, zone):
        if found := list(totals.totals(connection, Window(start, min(end, last), window.gee_uids))):
            yield _row(day.isoformat(), found)
