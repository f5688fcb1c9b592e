"""What `sync` says about a round, and its rounds without end."""

import time
from contextlib import suppress

from reconciler.cli.options import Format
from reconciler.cli.output import show_diagnostics, show_json, show_lines
from reconciler.plan.model import Plan
from reconciler.report.plan import plan_lines, summary_lines
from reconciler.services.sync.follower import HELD, Follower, Round, State

_OUTCOMES: dict[State, str] = {
    "synced": "in sync",
    "held": HELD,
    "refused": "not applied, since it widens authority",
    "failed": "not applied",
    "unreachable": "the branch could not be fetched",
}


def exit_status(result: Round) -> int:
    return 3 if result.state == "refused" else 2 if result.errors else 0


def report(result: Round, output: Format) -> None:
    show_diagnostics(result.diagnostics)
    plan = result.applied.plan if result.applied else Plan()
    revision = result.applied.revision if result.applied else None
    if output is Format.json:
        facts = {"state": result.state, "commit": result.commit, "revision": revision and revision.number}
        refused = result.refused and result.refused.as_json()
        show_json(facts | plan.as_json() | {"refused": refused, "errors": list(map(str, result.errors))})
        return
    if result.refused:
        show_lines([*plan_lines(result.refused), *summary_lines(result.refused, prefix="Not applied: ")])
    if revision:
        show_lines([*plan_lines(plan), *summary_lines(plan, done=True, prefix="Applied: ")])
    subject = f"Commit {result.commit[:12]}" if result.commit else "No commit"
    number = revision.number if revision else result.applied and result.applied.proposal.before.number
    running = f" Revision {number} is running." if number else ""
    show_lines([[f"{subject}: {_OUTCOMES[result.state]}.{running}"]])


def keep_following(follower: Follower, interval: float, output: Format) -> None:
    """Until Ctrl-C or SIGTERM. A round that changes nothing and brings no news is not reported."""
    from reconciler.cli.live import ending_on_sigterm

    last = None
    with suppress(KeyboardInterrupt), ending_on_sigterm():
        while True:
            result = follower.sync()
            news = result.state, result.commit, result.diagnostics
            if news != last or (result.applied and result.applied.revision):
                report(result, output)
            last = news
            time.sleep(interval)
