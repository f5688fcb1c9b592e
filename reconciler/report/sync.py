"""What `sync` says about a round."""

from reconciler.operations.sync.follower import HELD, Round, State
from reconciler.report.lines import Line
from reconciler.report.plan import plan_lines, summary_lines

_OUTCOMES: dict[State, str] = {
    "synced": "in sync",
    "held": HELD,
    "refused": "not applied, since it widens authority",
    "failed": "not applied",
    "unreachable": "the branch could not be fetched",
}


def round_lines(result: Round) -> list[Line]:
    lines: list[Line] = []
    applied = result.applied
    if result.refused:
        lines += [*plan_lines(result.refused), *summary_lines(result.refused, prefix="Not applied: ")]
    if applied and applied.revision:
        lines += [*plan_lines(applied.plan), *summary_lines(applied.plan, done=True, prefix="Applied: ")]
    subject = f"Commit {result.commit[:12]}" if result.commit else "No commit"
    number = applied and (applied.revision or applied.proposal.before).number
    running = f" Revision {number} is running." if number else ""
    return [*lines, [f"{subject}: {_OUTCOMES[result.state]}.{running}"]]
