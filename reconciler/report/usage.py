"""Spend, as tables for a terminal and as CSV."""

from dataclasses import fields

from reconciler.operations.usage import GeeUsage, Usage, UsageRow
from reconciler.report.lines import Line, table
from reconciler.report.spreadsheets import csv_text
from reconciler.text import dollars

_LEGEND: tuple[Line, ...] = (
    [("SIDE CALLS is the share of the cost that went on preparing for work and learning from it.", "dim")],
    [("UNSETTLED is the worst case, counted as spent, of calls whose real cost is not known.", "dim")],
)


def usage_lines(usage: Usage) -> list[Line]:
    facts = usage.as_json()
    until = f", until {facts['until']}" if usage.until else ""
    tests = f", of which {dollars(sum(row.cost_usd for row in usage.tests))} on tests" if usage.tests else ""
    lines: list[Line] = [[f"{dollars(usage.total_usd)} since {facts['since']}{until}{tests}"]]
    if usage.rows:
        headings = [usage.by, "calls", "input", "cached", "output", "cost", "side calls", "unsettled"]
        lines += [
            [],
            *table([*headings, "daily cap"] if usage.by == "gee" else headings, map(_cells, usage.rows)),
            *_LEGEND,
        ]
    if usage.pools:
        pools = [(pool.name, dollars(pool.today_usd), dollars(pool.cap_usd)) for pool in usage.pools]
        lines += [[], *table(["pool", "today", "daily cap"], pools)]
    if usage.monthly_pools:
        pools = [(pool.name, dollars(pool.month_usd), dollars(pool.cap_usd)) for pool in usage.monthly_pools]
        lines += [[], *table(["pool", "this month", "monthly cap"], pools)]
    return lines


def _share(part: float, whole: float) -> str | None:
    return f"{part / whole:.0%}" if whole else None


def _cells(row: UsageRow) -> list[str | None]:
    cells = [
        row.name,
        f"{row.calls:,}",
        f"{row.input_tokens:,}",
        _share(row.cached_tokens, row.input_tokens),
        f"{row.output_tokens:,}",
        dollars(row.cost_usd),
        _share(row.side_usd, row.cost_usd),
        dollars(row.unsettled_usd) if row.unsettled_usd else None,
    ]
    if isinstance(row, GeeUsage):
        cells.append(None if row.max_cost_usd_per_day is None else dollars(row.max_cost_usd_per_day))
    return cells


def usage_csv(usage: Usage) -> str:
    columns = [field.name for field in fields(UsageRow)][1:]
    rows = ([row.name, *(getattr(row, column) for column in columns)] for row in usage.rows)
    return csv_text([usage.by, *columns], rows)
