"""Running written Tests."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from reconciler.diagnostics import GeeError
from reconciler.operations.testing.results import ExpectationResult, TestResult, TestRun
from reconciler.operations.testing.session import Session
from reconciler.resolve.tests import ResolvedTest
from reconciler.resources.tools import QUESTION_TOOL
from reconciler.runtime.llm.headline import headline
from reconciler.runtime.stops import Stop
from reconciler.runtime.trials.bench import Bench, Trial
from reconciler.runtime.trials.expectations import Commands, check
from reconciler.runtime.trials.written import Written

Progress = Callable[[TestResult, int, int], None]
"""Hears each Test's result as it comes, how many are done, and of how many."""


def run_written(
    session: Session, bench: Bench, tests: Sequence[ResolvedTest], progress: Progress | None = None
) -> list[TestResult]:
    """In the order of `tests`."""
    planned = [test for test in tests for _ in range(test.spec.runs)]
    runs: dict[str, list[TestRun]] = defaultdict(list)
    results: dict[str, TestResult] = {}

    def done(place: int, run: TestRun) -> None:
        test = planned[place]
        runs[test.name].append(run)
        if len(runs[test.name]) == test.spec.runs:
            where = test.place.file, test.place.line
            results[test.name] = TestResult(test.name, test.spec.gee, *where, runs[test.name])
            if progress:
                progress(results[test.name], len(results), len(tests))

    session.at_once([partial(_run_once, session, bench, test) for test in planned], done)
    return [results[test.name] for test in tests]


def _run_once(session: Session, bench: Bench, test: ResolvedTest) -> TestRun:
    began, commands = time.monotonic(), Commands(test.spec)
    try:
        bench.check_may_start()
        if test.gee not in bench.fleet.gees:
            raise GeeError(f"{test.spec.gee} has no replica to run", "set its `replicas` to 1 or more")
        given = Written(test, bench.fleet.stored, bench.repositories)
        with bench.trial(test.gee, given, [commands]) as trial:
            findings, error = _judged(test, trial, commands)
            approved = (call.called for call in trial.calls if call.called.verdict == "approved")
            return TestRun(
                trial.outcome.activation_id,
                findings,
                error,
                [headline(called.tool, called.input) for called in approved if called.tool != QUESTION_TOOL],
                trial.cost_usd,
                round(time.monotonic() - began, 3),
                session.keep_run(bench, trial),
            )
    except (GeeError, Stop, OSError) as error:
        return TestRun(error=in_words(error))


def _judged(test: ResolvedTest, trial: Trial, commands: Commands) -> tuple[list[ExpectationResult], str]:
    """With why the rest could not be judged."""
    if trial.fault:
        return [], trial.fault
    if trial.outcome.status == "stopped":
        return [ExpectationResult("it finishes", False, f"it was stopped: {trial.outcome.reason}")], ""
    findings, errors = [], []
    for expectation in test.spec.expect:
        try:
            findings.append(ExpectationResult(str(expectation), *check(expectation, trial, commands)))
        except (GeeError, Stop) as error:
            errors.append(f"cannot check `{expectation}`: {in_words(error)}")
    return findings, "\n".join(errors)


def in_words(error: Exception) -> str:
    return "; ".join(filter(None, error.diagnostics[0][:2])) if isinstance(error, GeeError) else str(error)
