"""The list of objectives, with children and events folded under their Objective or Trigger."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from reconciler.operations.objectives import Objective, progress_line
from reconciler.report.lines import Line, table
from reconciler.text import listing

_COLUMNS = ["id", "status", "priority", "claimed by", "source", "title"]
_MOST_BLOCKED = 10
Row = list[str | None]


def objective_lines(objectives: Sequence[Objective], *, fold: bool) -> list[Line]:
    return table(_COLUMNS, _folded(objectives) if fold else map(_row, objectives))


def _folded(objectives: Sequence[Objective]) -> list[Row]:
    """Those that are blocked need a person, so they stay in sight."""
    groups: dict[str, list[Objective]] = defaultdict(list)
    for objective in objectives:
        kind = "Trigger/" if objective.source == "event" else ""
        groups[kind + objective.parent if objective.parent else objective.id].append(objective)
    rows: list[Row] = []
    for name, members in groups.items():
        folded = [member for member in members if member.parent]
        if heads := [member for member in members if not member.parent]:
            rows.append(_row(heads[0]))
        else:
            progress = progress_line(Counter(event.status for event in folded))
            rows.append([name, progress, folded[0].priority, None, "event", "its events"])
        blocked = [member for member in folded if member.status == "blocked"]
        rows += [_row(member, indent="  ") for member in blocked[:_MOST_BLOCKED]]
    return rows


def _row(objective: Objective, indent: str = "") -> Row:
    status = objective.progress if objective.children else objective.status
    if objective.waits_for and objective.status not in ("done", "cancelled"):
        status += f", waits for {listing(objective.waits_for)}"
    facts = [objective.priority, objective.claimed_by, objective.source, objective.title]
    return [indent + objective.id, status, *facts]
