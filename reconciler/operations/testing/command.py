"""The operation behind `gee test`."""

import math
from collections.abc import Sequence

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.home.policy import pinned_policy
from reconciler.manifest.load import Manifests
from reconciler.operations.arguments import check_number
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.planning import applied_fleet
from reconciler.operations.testing.results import TestReport
from reconciler.operations.testing.selection import select_tests
from reconciler.operations.testing.session import open_session
from reconciler.operations.testing.written import Progress, run_written
from reconciler.plan.desired import desired_fleet

MOST_JOBS = 64


@host_operation
def run_tests(
    home: Home,
    actor: Actor,
    names: Sequence[str],
    files: Sequence[str],
    overlays: Sequence[str],
    *,
    gee: str | None = None,
    base: str | None = None,
    max_cost: float = 5,
    jobs: int = 12,
    progress: Progress | None = None,
) -> TestReport:
    """If the home has a fleet, its policy binds, its pools pay, and it keeps the report."""
    check_number("--jobs", jobs, 1, MOST_JOBS)
    if not (math.isfinite(max_cost) and max_cost >= 0):
        raise GeeError("--max-cost must be a number of dollars", "write one such as 5 or 0.25")
    applied = applied_fleet(home.path)
    selection = select_tests(names, files, overlays, gee, base, pinned_policy(home.path))
    # As with `diff`, the home of another fleet is refused: that fleet's pools would pay.
    desired_fleet(Manifests(selection.fleet.examined), applied, prune=False)
    with open_session(home, actor.author, max_cost, jobs) as session:
        tests = selection.tests
        results = run_written(session, session.bench(selection.fleet), tests, progress) if tests else []
        ledger = session.ledger
        report = TestReport(
            ledger.report_id,
            results,
            selection.untested,
            ledger.spent_usd(),
            session.is_kept,
            selection.warnings,
        )
        session.keep_report(report)
    return report
