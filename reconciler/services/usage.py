"""What has been spent, beside what may be."""

from reconciler.actor import Actor
from reconciler.home.retention import days_setting
from reconciler.runtime.clock import start_of_day
from reconciler.runtime.host import find_by_uid
from reconciler.runtime.limits import daily_caps, limits_of
from reconciler.runtime.state import spend
from reconciler.runtime.state.retention import spend_kept_since
from reconciler.runtime.state.spend import MICRO, Cap, Total
from reconciler.services.arguments import Since, start_of
from reconciler.services.audit import recorded_uid
from reconciler.services.home import Home
from reconciler.services.views import GeeUsage, PoolUsage, Usage


def usage(home: Home, actor: Actor, name: str | None = None, *, since: Since = None) -> Usage:
    """By default, the budget's day so far. Pools are those of the Gees that spent, and always today's."""
    host = home.reader()
    fleet, now = host.fleet(), host.clock.now()
    day = start_of_day(now, fleet.settings.timezone)
    start, gee_uid = start_of(since, now) or day, recorded_uid(host, name)
    by_gee: dict[str, list[Total]] = {}
    pools: set[Cap] = set()
    rows = []
    with host.database.read() as connection:
        for total in spend.totals(connection, start):
            if gee_uid in (None, total.gee_uid):
                by_gee.setdefault(total.gee_uid, []).append(total)
        for uid, totals in by_gee.items():
            if gee := find_by_uid(fleet, uid, totals[0].gee_name):
                pools.update(daily_caps(fleet, gee)[1:])
                rows.append(_row(gee.name, totals, limits_of(gee.spec).max_cost_usd_per_day))
            else:
                rows.append(_row(totals[0].gee_name, totals, None))
        shared = [PoolUsage(cap.label, spend.spent(connection, cap, day) / MICRO, cap.usd) for cap in pools]
        days = days_setting(host.home, host.environ)
        kept_since = spend_kept_since(connection, days, fleet.settings.retention.days, now)
    return Usage(
        start,
        fleet.settings.timezone,
        sum(total.amount for totals in by_gee.values() for total in totals) / MICRO,
        sorted(rows, key=lambda row: (-row.cost_usd, row.name)),
        sorted(shared, key=lambda pool: pool.name),
        kept_since if start < kept_since else None,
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
