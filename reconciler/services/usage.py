"""What has been spent, beside what may be."""

from dataclasses import dataclass
from datetime import datetime

from reconciler.runtime.clock import start_of_day
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.limits import daily_caps, limits_of
from reconciler.runtime.state import spend
from reconciler.runtime.state.spend import MICRO, Cap, Total


@dataclass(frozen=True)
class GeeUsage:
    name: str
    models: list[str]
    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost_usd: float
    unsettled_usd: float
    """The part of the cost that is a worst case, for calls in flight or broken off."""
    max_cost_usd_per_day: float | None


@dataclass(frozen=True)
class PoolUsage:
    name: str
    today_usd: float
    cap_usd: float


@dataclass(frozen=True)
class Usage:
    since: datetime
    timezone: str
    total_usd: float
    gees: list[GeeUsage]
    pools: list[PoolUsage]


def usage(host: Host, since: datetime | None = None, gee_uid: str | None = None) -> Usage:
    """By default, the budget's day so far. Pools are those of the Gees that spent, and always today's."""
    fleet = host.fleet()
    day = start_of_day(host.clock.now(), fleet.settings.timezone)
    by_gee: dict[str, list[Total]] = {}
    pools: set[Cap] = set()
    rows = []
    with host.database.read() as connection:
        for total in spend.totals(connection, since or day):
            if gee_uid in (None, total.gee_uid):
                by_gee.setdefault(total.gee_uid, []).append(total)
        for uid, totals in by_gee.items():
            if gee := find_by_uid(fleet, uid, totals[0].gee_name):
                pools.update(daily_caps(fleet, gee)[1:])
                rows.append(_row(gee.name, totals, limits_of(gee.spec).max_cost_usd_per_day))
            else:
                rows.append(_row(totals[0].gee_name, totals, None))
        shared = [PoolUsage(cap.label, spend.spent(connection, cap, day) / MICRO, cap.usd) for cap in pools]
    return Usage(
        since or day,
        fleet.settings.timezone,
        sum(total.amount for totals in by_gee.values() for total in totals) / MICRO,
        sorted(rows, key=lambda row: (-row.cost_usd, row.name)),
        sorted(shared, key=lambda pool: pool.name),
    )


def _row(name: str, totals: list[Total], cap: float | None) -> GeeUsage:
    return GeeUsage(
        name=name,
        models=sorted(total.model for total in totals),
        calls=sum(total.calls for total in totals),
        input_tokens=sum(total.input_tokens for total in totals),
        cached_tokens=sum(total.cached_tokens for total in totals),
        output_tokens=sum(total.output_tokens for total in totals),
        cost_usd=sum(total.amount for total in totals) / MICRO,
        unsettled_usd=sum(total.unsettled for total in totals) / MICRO,
        max_cost_usd_per_day=cap,
    )
