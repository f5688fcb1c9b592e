"""The reports of `gee test` that a home keeps."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import TypeAdapter
from sqlalchemy import Connection

from reconciler.diagnostics import NotFound
from reconciler.operations.access import Scope
from reconciler.operations.arguments import check_number
from reconciler.operations.declaration import operation
from reconciler.operations.results import View
from reconciler.operations.testing.conduct import went_through
from reconciler.operations.testing.results import ComparedRun, Comparison, TestReport, TestResult
from reconciler.runtime.recording import Recording, read_recording
from reconciler.runtime.state import activations, test_reports
from reconciler.runtime.state.test_reports import KeptReport
from reconciler.runtime.trials.expectations import posted_texts

MOST_REPORTS = 1000


@dataclass(frozen=True)
class ReportRow(View):
    id: str
    at: datetime
    author: str
    summary: str
    exit_status: int
    cost_usd: float


@operation("viewer")
def list_reports(scope: Scope, *, tail: int = 50) -> list[ReportRow]:
    """The finished reports of `gee test`, newest first."""
    check_number("tail", tail, 1, MOST_REPORTS)
    rows = []
    with scope.home.reader().database.read() as connection:
        for kept in test_reports.newest(connection, tail if scope.is_whole else MOST_REPORTS):
            if found := _visible(scope, connection, kept):
                rows.append(
                    ReportRow(kept.id, kept.at, kept.author, found.summary, found.exit_status, found.cost_usd)
                )
    return rows[:tail]


@operation("viewer")
def read_report(scope: Scope, report: str) -> TestReport:
    """One report of `gee test`. For recorded work, it has what the recorded and the new run did and said."""
    wanted = report.strip().lower()
    with scope.home.reader().database.read() as connection:
        kept = test_reports.find(connection, wanted) if re.fullmatch(r"\w+", wanted, re.ASCII) else None
        if not (found := kept and _visible(scope, connection, kept)):
            raise NotFound(f"there is no finished report '{report}'", "`gee test --reports` lists them")
        recorded = [
            replace(result, activations=[_with_words(connection, each) for each in result.activations])
            for result in found.recorded
        ]
    return replace(found, recorded=recorded)


def _visible(scope: Scope, connection: Connection, kept: KeptReport) -> TestReport | None:
    """It goes by uid, since the manifests under test chose the names."""
    if kept.report is None:
        return None
    report = TypeAdapter(TestReport).validate_python(kept.report | {"is_kept": True})
    if scope.is_whole:
        return report
    uids = test_reports.gees_of_runs(connection, kept.id)

    def is_theirs(test: TestResult) -> bool:
        own = [uids[run.id] for run in test.runs if run.id in uids]
        return all(map(scope.has_uid, own)) if own else scope.has(test.gee)

    tests = list(filter(is_theirs, report.tests))
    recorded = [
        result
        for result in report.recorded
        if result.activations and all(scope.has_uid(each.gee_uid) for each in result.activations)
    ]
    cost = sum(test.cost_usd for test in tests) + sum(result.spent_usd for result in recorded)
    untested = list(filter(scope.has, report.untested))
    theirs = replace(report, tests=tests, recorded=recorded, untested=untested, cost_usd=round(cost, 6))
    return theirs if tests or recorded else None


def _with_words(connection: Connection, comparison: Comparison) -> Comparison:
    """A report stores none, so that they go when retention or `purge` takes the run."""

    def filled(run: ComparedRun | None) -> ComparedRun | None:
        if run is None:
            return None
        calls = filter(went_through, (read_recording(connection, run.id) or Recording()).calls)
        posts = [text for call in calls for text in posted_texts(call.tool, call.input)]
        if rerun := test_reports.find_run(connection, run.id):
            return replace(run, posts=posts, result=rerun.transcript["result"])
        original = activations.find(connection, run.id)
        return replace(run, posts=posts, result=original.result if original else "")

    recorded, new, control = map(filled, (comparison.recorded, comparison.new, comparison.control))
    return replace(comparison, recorded=recorded, new=new, control=control)
