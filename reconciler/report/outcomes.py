"""Outcomes, as a table for a terminal and as CSV."""

from dataclasses import astuple, fields

from reconciler.operations.outcomes import Outcomes, OutcomesRow
from reconciler.report.lines import Line, table
from reconciler.report.spreadsheets import csv_text
from reconciler.text import dollars

FEWEST_DECIDED = 10
"""With fewer, the table gives no rate, since a reader would remember it and forget its interval."""
_TOO_FEW = "too few to tell"
_WHY_NOTHING_COUNTS = (
    "Reactions from the forge token's account do not count. "
    "If it is yours, give the Gees their own, or use `gee rate`."
)


def outcome_lines(found: Outcomes) -> list[Line]:
    headings = [
        found.by,
        "accepted",
        "rejected",
        "pending",
        "ignored",
        "kept",
        "likely",
        "cost",
        "per accepted",
    ]
    lines = table(headings, map(_cells, found.rows))
    legend = "KEPT is accepted over accepted and rejected. LIKELY is its 95% interval."
    if any(row.accepted + row.rejected < FEWEST_DECIDED for row in found.rows):
        legend += f" A rate needs {FEWEST_DECIDED} such results."
    lines += [[], [(legend, "dim")]]
    if any(row.pending + row.ignored and not row.accepted + row.rejected for row in found.rows):
        lines.append([(_WHY_NOTHING_COUNTS, "dim")])
    return lines


def _cells(row: OutcomesRow) -> list[str | None]:
    return [
        row.name,
        *(f"{number:,}" for number in (row.accepted, row.rejected, row.pending, row.ignored)),
        f"{row.rate:.0%}" if row.accepted + row.rejected >= FEWEST_DECIDED else _TOO_FEW,
        None if row.rate is None else f"{row.low:.0%} to {row.high:.0%}",
        dollars(row.cost_usd),
        None if row.usd_per_accepted is None else dollars(row.usd_per_accepted),
    ]


def outcomes_csv(found: Outcomes) -> str:
    return csv_text([field.name for field in fields(OutcomesRow)], map(astuple, found.rows))
