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
from reconciler.operations.testing.controls import unpromoted_gees
from reconciler.operations.testing.recorded import RerunProgress, Reruns
from reconciler.operations.testing.results import RecordedResult, TestReport, TestResult, TestRun
from reconciler.operations.testing.selection import TestSelection, select_tests
from reconciler.operations.testing.session import Session, has_fleet, open_session
from reconciler.operations.testing.written import Progress, run_written
from reconciler.plan.desired import desired_fleet

MOST_JOBS, MOST_RECORDED = 64, 1000
DEFAULT_JOBS = 12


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
    unreviewed: bool = False,
    recorded: int | None = None,
    max_cost: float = 5,
    jobs: int = DEFAULT_JOBS,
    progress: Progress | None = None,
    rerun_progress: RerunProgress | None = None,
) -> TestReport:
    """If the home has a fleet, its policy binds, its pools pay, and it keeps the report."""
    check_number("--jobs", jobs, 1, MOST_JOBS)
    check_max_cost("--max-cost", max_cost)
    if unreviewed and base is None:
        raise GeeError("--unreviewed needs --base", "name the branch that is reviewed, as in --base main")
    applied = applied_fleet(home.path)
    if recorded is not None:
        check_number("--recorded", recorded, 1, MOST_RECORDED)
        if not has_fleet(home):
            raise GeeError(f"--recorded needs records, and nothing is applied in {home.path}", "check --home")
    policy, control = pinned_policy(home.path), applied if recorded else None
    unpromoted = unpromoted_gees(home.reader()) if recorded else ()
    selection = select_tests(
        names, files, overlays, gee, base, policy, control, unreviewed=unreviewed, unpromoted=unpromoted
    )
    # As with `diff`, the home of another fleet is refused: that fleet's pools would pay.
    desired_fleet(Manifests(selection.fleet.examined), applied, prune=False)
    with open_session(home, actor.author, max_cost, jobs) as session:
        return run_selection(session, selection, recorded or 0, progress, rerun_progress)


def check_max_cost(flag: str, max_cost: float) -> None:
    if not (math.isfinite(max_cost) and max_cost >= 0):
        raise GeeError(f"{flag} must be a number of dollars", "write one such as 5 or 0.25")


def run_selection(
    session: Session,
    selection: TestSelection,
    most_recorded: int,
    progress: Progress | None = None,
    rerun_progress: RerunProgress | None = None,
) -> TestReport:
    """Written Tests go first, since they are fewer, and so are not the ones that `--max-cost` cuts off."""
    refused_tests, refused_gees = selection.refused_tests, selection.refused_gees
    tests = [test for test in selection.tests if test.name not in refused_tests]
    gees = [name for name in selection.rerun_gees if name not in refused_gees]
    results: list[TestResult] = []
    recorded: list[RecordedResult] = []
    if tests or gees:
        bench = session.bench(selection.fleet)
        results = run_written(session, bench, tests, progress)
        if gees:
            reruns = Reruns(session, session.home.writer(), selection.fleet, bench, rerun_progress)
            recorded = [reruns.of_gee(name, most_recorded) for name in gees]
    for test in selection.tests:
        if why := refused_tests.get(test.name):
            results.append(TestResult(test.name, test.spec.gee, *test.place[:2], [TestRun(error=why)]))
    for name in selection.rerun_gees:
        if why := refused_gees.get(name):
            recorded.append(RecordedResult(name, "unclear", [], why))
    compared = {result.gee for result in recorded if result.was_compared}
    untested = [name for name in selection.untested if name not in compared]
    ledger = session.ledger
    report = TestReport(
        ledger.report_id, results, untested, ledger.spent_usd(), session.is_kept, selection.warnings, recorded
    )
    session.keep_report(report)
    return report
