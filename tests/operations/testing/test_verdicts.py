"""What a report of `gee test` concludes, what of it is posted, and who may read it."""

from types import SimpleNamespace

import pytest

from reconciler.actor import Actor, Claims
from reconciler.operations.home import Home
from reconciler.operations.testing import results
from reconciler.operations.testing.counts import counts_markdown
from reconciler.operations.testing.reports import read_report
from reconciler.operations.testing.results import ComparedRun, Comparison, ExpectationResult, RecordedResult
from reconciler.operations.testing.session import open_session
from reconciler.resources.tests import Expectation
from reconciler.runtime.state import test_reports as reports
from reconciler.runtime.trials.expectations import check
from reconciler.sandbox.sandbox import CommandResult
from tests.support.activations import fleet, run, talker
from tests.support.model import call, error, say
from tests.support.project import gee, limits

PRIVATE = "the-customers-words"
PASSED, ERROR = results.TestRun(), results.TestRun(error=PRIVATE)
FAILED = results.TestRun(findings=[ExpectationResult("says x", False, PRIVATE)])
RUN = ComparedRun("id", [f"label {PRIVATE}"], 0)
COMPARED = Comparison("id", "uid", PRIVATE, None, "same", "", False, RUN, RUN, None)
BROKEN = Comparison("id", "uid", PRIVATE, None, "unknown", PRIVATE, True, RUN, None, None)


def report(*runs, recorded=()):
    tests = [results.TestResult("t", "fixer", "tests.yaml", 1, list(runs))] if runs else []
    return results.TestReport("id", tests, [], 0, True, (), list(recorded))


@pytest.mark.parametrize(
    ("found", "status"),
    [
        (report(PASSED, recorded=[RecordedResult("a", "unclear", [COMPARED])]), 0),
        (report(PASSED, recorded=[RecordedResult("a", "worse", [COMPARED])]), 1),
        (report(PASSED, FAILED), 1),
        (report(PASSED, ERROR), 2),
        (report(FAILED, ERROR), 2),
        (report(recorded=[RecordedResult("a", "better", [COMPARED, BROKEN])]), 2),
        (report(PASSED, recorded=[RecordedResult("a", "unclear", [], "merge it first")]), 2),
    ],
)
def test_the_exit_status_and_that_a_comment_has_no_recorded_text(found, status):
    assert found.exit_status == status
    assert PRIVATE not in found.outline + counts_markdown(found)


@pytest.mark.parametrize(("status", "holds"), [(0, True), (1, False), (127, False), (None, False)])
def test_a_command_passes_only_by_exiting_with_0(status, holds):
    commands = SimpleNamespace(results={"make": CommandResult(status, "")})
    assert check(Expectation(passes="make"), None, commands).holds is holds


def test_dropping_accepted_work_is_worse_and_an_outage_is_not(project, model, webhook):
    def declare(instructions):
        spec = {"instructions": instructions, "guardrails": limits(max_activations_per_hour=100)}
        project.declare(fleet(notify=[{"url": {"secret": "hook"}}]), talker(**spec))

    def answer(request):
        if "Break down." in request.system:
            return error(400)
        is_done = request.turn or "Keep quiet." in request.system
        return say("Done.") if is_done else call("SendNotification", message="It is down")

    def tested(instructions, code):
        declare(instructions)
        (result,) = project.gee("test", "--recorded", "5", "-o", "json").expect(code).json["recorded"]
        return result["regressed"], result["unknown"], result["verdict"]

    declare("Raise the alarm.")
    project.apply()
    model.script(then=answer)
    activations = [run(project, "-m", f"Alert {number}")["id"] for number in range(5)]
    for activation in activations:
        project.gee("rate", activation, "good").expect()
    assert tested("Keep quiet.", 1) == (5, 0, "worse")
    assert tested("Break down.", 2) == (0, 5, "unclear")

    project.gee("rate", activations[0], "bad").expect()
    draft = project.gee("test", "--from", activations[0], "-o", "json").expect().json
    assert draft["spec"]["expect"] == [{"never_calls": "SendNotification"}]


def test_a_viewer_reads_the_runs_of_their_gees_whatever_the_change_called_them(project):
    access = [{"role": "viewer", "users": ["ann"], "gees": {"gees": ["mine"]}}]
    project.apply(fleet(access=access), gee("mine"), gee("hidden"))
    with Home() as home, open_session(home, "tester", 5, 1) as session:
        uids, report_id, tests = home.fleet().gee_uids, session.ledger.report_id, []
        for applied, called in (("mine", "renamed"), ("hidden", "mine")):
            with session.ledger.database.write() as connection:
                reports.add_run(connection, reports.KeptRun(applied, report_id, uids[applied], {}))
            tests.append(results.TestResult(f"of-{applied}", called, "", 1, [results.TestRun(applied)]))
        theirs = Comparison("id", uids["hidden"], None, None, "same", "", False, None, None, None)
        recorded = [RecordedResult("mine", "unclear", [theirs])]
        session.keep_report(results.TestReport(report_id, tests, [], 0, True, (), recorded))
        found = read_report(home, Actor("ann", claims=Claims("ann")), report_id)
    assert [test.name for test in found.tests] == ["of-mine"] and not found.recorded
