"""Where things go in the console's charts: spend by day, and outcomes over time."""

import math
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from reconciler.operations.outcome_trends import Period, Trend
from reconciler.report.outcomes import FEWEST_DECIDED


class Bar(NamedTuple):
    day: date
    usd: float
    height: float
    """In percent of the chart's."""


class Chart(NamedTuple):
    bars: list[Bar]
    top_usd: float
    cap_usd: float | None
    cap_height: float | None
    """None if the cap is so far above the bars that it would flatten them."""


def chart(spend: Mapping[date, float], cap: float | None) -> Chart:
    highest = max(spend.values())
    in_view = cap is not None and 0 < cap <= 4 * highest
    top = _round_up(max(highest, cap if cap and in_view else 0) or 1)
    bars = [Bar(day, usd, round(100 * usd / top, 2)) for day, usd in spend.items()]
    return Chart(bars, top, cap, round(100 * cap / top, 2) if cap and in_view else None)


def _round_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1.2, 1.6, 2, 3, 4, 5, 6, 8, 10, 12) if step * unit > value)


class Column(NamedTuple):
    """One period. Positions are in percent of the chart, from its top left."""

    period: Period
    x: float
    interval: tuple[float, float] | None
    """Its top and its bottom."""
    rate_y: float | None
    """None if there are too few results to tell."""
    cost_height: float | None


class TrendChart(NamedTuple):
    columns: list[Column]
    top_usd: float


def trend_chart(trend: Trend) -> TrendChart:
    top = _round_up(max(period.figures.usd_per_accepted or 0 for period in trend.periods) or 1)
    slot = 100 / len(trend.periods)
    return TrendChart(
        [_column(period, slot * (number + 0.5), top) for number, period in enumerate(trend.periods)], top
    )


def _column(period: Period, x: float, top_usd: float) -> Column:
    row, interval, rate_y = period.figures, None, None
    if row.low is not None and row.high is not None:
        interval = _from_top(row.high), _from_top(row.low)
    if row.rate is not None and row.accepted + row.rejected >= FEWEST_DECIDED:
        rate_y = _from_top(row.rate)
    height = None if row.usd_per_accepted is None else round(100 * row.usd_per_accepted / top_usd, 2)
    return Column(period, round(x, 2), interval, rate_y, height)


def _from_top(share: float) -> float:
    return round(100 * (1 - share), 2)
