"""Spend against each cap, and by day, for pages that ask again and again.

Adding up a busy month takes too long for a page, so the sums of the days before today are remembered for a
few minutes. The meter, and `gee usage`, never use those.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property, partial
from heapq import nlargest
from itertools import repeat
from typing import TypeVar, cast
from zoneinfo import ZoneInfo

from reconciler.home.applied import AppliedFleet
from reconciler.operations.access import Scope
from reconciler.operations.arguments import check_choice
from reconciler.operations.audit import recorded_uids
from reconciler.operations.home import Home
from reconciler.operations.results import View
from reconciler.operations.usage import group_names, may_see_cap
from reconciler.resolve.effective import FLEET_POOL, POOL_FIELDS
from reconciler.resources.kinds import Key
from reconciler.runtime.clock import days_between, start_of_day, start_of_month
from reconciler.runtime.limits import budget_caps, own_cap, pool_cap
from reconciler.runtime.state import spend, totals
from reconciler.runtime.state.spend import MICRO, TESTS_OF, UNKNOWN_GROUPS, Cap
from reconciler.runtime.state.totals import Total, Window

T = TypeVar("T")
MOST_DAYS = 30
MONTH_GROUPINGS = ("gee", "team", "endeavor", "model")
_KEPT_SECONDS = 600


@dataclass(frozen=True)
class Budget(View):
    """One cap, and how much of it is used."""

    name: str
    """`Fleet`, or KIND/NAME."""
    monthly: bool
    spent_usd: float
    cap_usd: float
    reserved_usd: float = 0
    """For calls in flight. It is not in `spent_usd`."""

    @property
    def share(self) -> float:
        return min(self.spent_usd / self.cap_usd, 1) if self.cap_usd else 1


@dataclass(frozen=True)
class MonthSpend(View):
    """This month so far, without what is reserved."""

    total_usd: float
    reserved_usd: float
    rows: list[tuple[str, float]]
    """Dearest first. A Gee in two teams counts in both."""


def month_spend(scope: Scope, by: str) -> MonthSpend:
    check_choice("grouping", by, MONTH_GROUPINGS)
    fleet, sums = scope.home.fleet(), _Sums(scope.home)
    found = [total for total in sums.month() if scope.has_uid(total.gee_uid)]
    amounts, labels = Counter[str](), dict[str, Collection[str]]()
    for total in found:
        if by == "model":
            amounts[total.model] += total.amount
        elif by == "gee":
            key = fleet.keys.get(total.gee_uid.removeprefix(TESTS_OF))
            suffix = " (tests)" if total.gee_uid.startswith(TESTS_OF) else ""
            amounts[(key.name if key else total.gee_name) + suffix] += total.amount
        else:
            alike = total.gee_uid if total.groups == UNKNOWN_GROUPS else total.groups
            if alike not in labels:
                labels[alike] = group_names(
                    fleet, total.gee_uid, total.gee_name, total.groups, by.capitalize()
                )
            for name in labels[alike]:
                amounts[name] += total.amount
    return MonthSpend(
        sum(total.amount for total in found) / MICRO,
        _total(sums.reserved, scope.uids) / MICRO,
        [(name, amount / MICRO) for name, amount in amounts.most_common()],
    )


def daily_spend(scope: Scope, days: int, gee: str | None = None) -> dict[date, float]:
    """Today and the days before it, with those on which nothing was spent."""
    return _Sums(scope.home).by_day(days, recorded_uids(scope, gee))


def budgets_of(scope: Scope, key: Key) -> list[Budget]:
    """The caps that bind a Gee, or those of a team or an endeavor."""
    fleet = scope.home.fleet()
    if key.kind == "Gee":
        caps = list(budget_caps(fleet, scope.gee(key.name)))
    else:
        caps = [cap for cap in _pools(fleet, scope.uids) if cap.label == str(key)]
    return _Sums(scope.home).budgets([cap for cap in caps if may_see_cap(scope, cap)])


def spend_summary(scope: Scope, days: int, most: int) -> tuple[dict[date, float], list[Budget]]:
    """Spend by day; and the fleet's own pools, then the `most` other caps that are nearest to their limit."""
    fleet, sums = scope.home.fleet(), _Sums(scope.home)
    pools, today = [cap for cap in _pools(fleet, scope.uids) if may_see_cap(scope, cap)], sums.today
    own = [own_cap(fleet.gees[name]) for name in fleet.gee_names(filter(scope.has_uid, today))]

    def share(cap: Cap) -> float:
        """Only to rank them, so it leaves out what a pool's former members have spent today."""
        used = _total(today, cap.members or {cap.key}) + sums.before_today(cap)
        return used / MICRO / cap.usd if cap.usd else 1

    others = nlargest(most, [*(cap for cap in pools if cap.key != FLEET_POOL), *own], key=share)
    fullest = sums.budgets([*(cap for cap in pools if cap.key == FLEET_POOL), *others])
    return sums.by_day(days, scope.uids), fullest


def _total(amounts: Mapping[str, int], uids: Iterable[str] | None) -> int:
    return sum(amounts.values() if uids is None else map(amounts.get, uids, repeat(0)))


def read_ahead(home: Home) -> None:
    """Renew the remembered sums before they are too old, so that no page has to."""
    sums = _Sums(home, _KEPT_SECONDS / 2)
    sums.earlier_days(MOST_DAYS)
    sums.month_before_today()
    for cap in _pools(home.fleet(), None):
        sums.before_today(cap)
    for key, (at, _) in list(home.remembered.items()):
        if time.monotonic() - at > _KEPT_SECONDS:
            home.remembered.pop(key, None)


def _pools(fleet: AppliedFleet, gee_uids: frozenset[str] | None) -> Iterator[Cap]:
    """Those that bind any of these Gees."""
    for kind, field in POOL_FIELDS.items():
        if (usd := fleet.stored.fleet_cap(field)) is not None:
            yield pool_cap(fleet.pool(FLEET_POOL, usd, kind == "monthly_pools"))
    specs = {}
    for key, members in fleet.members.items():
        if key in fleet.stored.resources and (gee_uids is None or not gee_uids.isdisjoint(members)):
            specs[str(key)] = fleet.stored.spec(key)
    for label, spec in specs.items():
        for kind, field in POOL_FIELDS.items():
            if (usd := getattr(spec, field)) is not None:
                yield pool_cap(fleet.pool(label, usd, kind == "monthly_pools"))


class _Sums:
    def __init__(self, home: Home, oldest_seconds: float = _KEPT_SECONDS) -> None:
        self._home, self._oldest_seconds, self._database = home, oldest_seconds, home.reader().database
        self._zone = home.fleet().settings.timezone
        self._today = start_of_day(home.reader().clock.now(), self._zone)

    def _remembered(self, key: Hashable, add_up: Callable[[], T]) -> T:
        found = self._home.remembered.get(key)
        if found is None or time.monotonic() - found[0] > self._oldest_seconds:
            found = self._home.remembered[key] = time.monotonic(), add_up()
        return cast(T, found[1])

    def _by_gee(self, start: datetime, end: datetime | None) -> Mapping[str, int]:
        with self._database.read() as connection:
            return {
                sys.intern(uid): amount
                for uid, amount in totals.amount_by_gee(connection, Window(start, end)).items()
            }

    def earlier_days(self, number: int) -> dict[date, Mapping[str, int]]:
        first = start_of_day(self._today - timedelta(days=number - 1.5), self._zone)
        days = days_between(first, self._today, self._zone)
        return {
            day: self._remembered((start, end), partial(self._by_gee, start, end)) for day, start, end in days
        }

    @cached_property
    def today(self) -> Mapping[str, int]:
        return Counter(self._by_gee(self._today, None)) - self.reserved

    @cached_property
    def reserved(self) -> Counter[str]:
        with self._database.read() as connection:
            return totals.reserved_by_gee(connection, self._today)

    def _totals(self, start: datetime, end: datetime | None) -> list[Total]:
        with self._database.read() as connection:
            return list(totals.totals(connection, Window(start, end)))

    def month_before_today(self) -> list[Total]:
        start = start_of_month(self._today, self._zone)
        return self._remembered(("month", start, self._today), partial(self._totals, start, self._today))

    def month(self) -> Iterator[Total]:
        yield from self.month_before_today()
        in_flight = self.reserved.copy()
        for total in self._totals(self._today, None):
            held = min(in_flight[total.gee_uid], total.unsettled)
            in_flight[total.gee_uid] -= held
            yield total._replace(amount=total.amount - held) if held else total

    def by_day(self, number: int, uids: Iterable[str] | None) -> dict[date, float]:
        days = self.earlier_days(number) | {self._today.astimezone(ZoneInfo(self._zone)).date(): self.today}
        return {day: _total(amounts, uids) / MICRO for day, amounts in days.items()}

    def before_today(self, cap: Cap) -> int:
        if not cap.monthly:
            return 0

        def add_up() -> int:
            with self._database.snapshot() as connection:
                month = spend.spent(connection, cap, cap.period_start(self._today, self._zone))
                return month - spend.spent(connection, cap, self._today)

        return self._remembered((cap.key, cap.members, self._today), add_up)

    def budgets(self, caps: Sequence[Cap]) -> list[Budget]:
        keys = self._home.fleet().keys
        with self._database.read() as connection:
            today = [spend.spent(connection, cap._replace(monthly=False), self._today) for cap in caps]
        return [
            Budget(
                str(keys.get(cap.key, cap.label)),
                cap.monthly,
                (self.before_today(cap) + max(amount - self._reserved_under(cap), 0)) / MICRO,
                cap.usd,
                self._reserved_under(cap) / MICRO,
            )
            for cap, amount in zip(caps, today, strict=True)
        ]

    def _reserved_under(self, cap: Cap) -> int:
        held = self.reserved.items()
        return sum(amount for uid, amount in held if cap.key in (FLEET_POOL, uid) or uid in cap.members)
