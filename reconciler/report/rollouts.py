"""Rollouts, for a terminal."""

from collections.abc import Sequence

from reconciler.operations.rollouts import RolloutStatus
from reconciler.report.lines import Line, table
from reconciler.text import dollars

_HEADINGS = ("gee", "state", "version", "share", "accepted", "rejected", "pending", "cost")


def rollout_lines(found: Sequence[RolloutStatus]) -> list[Line]:
    rows = [
        (
            status.gee,
            status.state if side.version == status.version else "previous",
            side.version,
            f"{side.share}%",
            *(f"{number:,}" for number in (side.accepted, side.rejected, side.pending)),
            dollars(side.cost_usd),
        )
        for status in found
        for side in status.sides
    ]
    notes = [line for status in found for line in _notes(status)]
    return [*table(_HEADINGS, rows), *([[], *notes] if notes else [])]


def _notes(status: RolloutStatus) -> list[Line]:
    lines: list[Line] = []
    subject = f"{status.gee}: version {status.version}"
    if status.state == "canary":
        decided = status.sides[0].accepted + status.sides[0].rejected
        lines.append([f"{subject} has {decided:,} of the {status.outcomes_wanted:,} outcomes that it needs."])
    elif status.reason:
        done = "undone" if status.state == "undone" else "promoted"
        lines.append([f"{subject} was {done}{f' by {status.by}' if status.by else ''} ({status.reason})."])
    if status.problem:
        lines += [[("problem", "yellow"), f" {status.problem}"], [f"  {status.remedy}"]]
    return lines
