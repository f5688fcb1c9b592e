"""What `gee test` found. Every output reads this."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, get_args

from reconciler.diagnostics import Diagnostic
from reconciler.operations.activations import Transcript
from reconciler.operations.results import Json, View
from reconciler.operations.testing.comparison import Result, Verdict
from reconciler.text import count, dollars, listing

Status = Literal["passed", "failed", "error"]
RESULTS: tuple[Result, ...] = get_args(Result)
WORDING = "Labels, kinds of post and changed files are compared. The wording of posts is not judged."


@dataclass(frozen=True)
class ExpectationResult(View):
    """One expectation, in one run."""

    expected: str
    holds: bool
    found: str

    def __str__(self) -> str:
        return f"expected: {self.expected}; but {self.found}"


@dataclass(frozen=True)
class TestRun(View):
    id: str | None = None
    """None if it never started. With a home, `gee show` takes it."""
    findings: list[ExpectationResult] = field(default_factory=list)
    error: str = ""
    """Why it could not be run or judged. That says nothing about the Gee."""
    needed_approval: list[str] = field(default_factory=list)
    """The calls that would have waited for a person."""
    cost_usd: float = 0
    seconds: float = 0
    transcript: Transcript | None = None

    @property
    def unmet(self) -> list[ExpectationResult]:
        return [finding for finding in self.findings if not finding.holds]

    @property
    def status(self) -> Status:
        return "failed" if self.unmet else "error" if self.error else "passed"

    def json_form(self) -> Json:
        return self._only("id", "status", "findings", "error", "needed_approval", "cost_usd", "seconds")


@dataclass(frozen=True)
class TestResult(View):
    name: str
    gee: str
    file: str
    line: int
    runs: list[TestRun]

    @property
    def status(self) -> Status:
        statuses = {run.status for run in self.runs}
        return "failed" if "failed" in statuses else "error" if "error" in statuses else "passed"

    @property
    def failures(self) -> list[str]:
        """Each once, however many runs had it."""
        found = (text for run in self.runs for text in (*map(str, run.unmet), run.error))
        return list(dict.fromkeys(filter(None, found)))

    @property
    def cost_usd(self) -> float:
        return round(sum(run.cost_usd for run in self.runs), 6)

    def json_form(self) -> Json:
        return self._only("name", "gee", "status", "failures", "cost_usd", "file", "line", "runs")


@dataclass(frozen=True)
class ComparedRun(View):
    id: str
    """`gee show` takes it."""
    effects: list[str]
    """Its labels, kinds of post and changed files."""
    cost_usd: float
    posts: list[str] = field(default_factory=list)
    result: str = ""
    """With `posts`, only in a report that is read from the home."""


@dataclass(frozen=True)
class Comparison(View):
    """One recorded activation, and its reruns."""

    activation: str
    gee_uid: str
    item: str | None
    outcome: str | None
    result: Result
    why: str
    """For `unknown`."""
    is_error: bool
    """Whether a run of it failed for a reason that says nothing about the Gee."""
    recorded: ComparedRun | None
    new: ComparedRun | None
    control: ComparedRun | None


@dataclass(frozen=True)
class RecordedResult(View):
    gee: str
    verdict: Verdict
    activations: list[Comparison]
    error: str = ""
    """Why none could be run."""
    promoted_version: int | None = None
    """The control, if that is not the applied version, which is then a canary or undone."""

    @property
    def counts(self) -> dict[Result, int]:
        found = Counter(comparison.result for comparison in self.activations)
        return {result: found[result] for result in RESULTS}

    @property
    def has_errors(self) -> bool:
        return bool(self.error) or any(comparison.is_error for comparison in self.activations)

    @property
    def was_compared(self) -> bool:
        return any(comparison.new for comparison in self.activations)

    @property
    def recorded_cost_usd(self) -> float:
        """Of those that were run again, so that it compares with `new_cost_usd`."""
        return _cost([comparison.recorded for comparison in self.activations if comparison.new])

    @property
    def new_cost_usd(self) -> float:
        return _cost([comparison.new for comparison in self.activations])

    @property
    def spent_usd(self) -> float:
        return self.new_cost_usd + _cost([comparison.control for comparison in self.activations])

    @property
    def cost_change(self) -> str:
        if not self.was_compared:
            return "-"
        before, after = self.recorded_cost_usd, self.new_cost_usd
        return f"{dollars(before)} -> {dollars(after)}" + (f" ({after / before - 1:+z.0%})" if before else "")

    @property
    def summary(self) -> str:
        if not self.was_compared:
            return f"no recorded work of {self.gee} was run"
        work = count(len(self.activations), "recorded activation")
        if failed := sum(comparison.is_error for comparison in self.activations):
            work += f" ({failed:,} could not be run)"
        if self.promoted_version:
            work += f", against version {self.promoted_version}"
        if self.counts["same"] == len(self.activations):
            return f"{self.gee} does the same on {work}"
        verdict = "not clearly better or worse" if self.verdict == "unclear" else self.verdict
        return f"{self.gee} is {verdict} on {work}"

    def json_form(self) -> Json:
        rest = self._only(
            "verdict", "recorded_cost_usd", "new_cost_usd", "error", "promoted_version", "activations"
        )
        return {"gee": self.gee, **{str(name): number for name, number in self.counts.items()}, **rest}


def _cost(runs: list[ComparedRun | None]) -> float:
    return round(sum(run.cost_usd for run in runs if run), 6)


@dataclass(frozen=True)
class TestReport(View):
    id: str
    tests: list[TestResult]
    untested: list[str]
    """The new or changed Gees that have no Test and no recorded work that was run."""
    cost_usd: float
    is_kept: bool
    """Whether it is on record in a home."""
    warnings: tuple[Diagnostic, ...] = ()
    """About the manifests."""
    recorded: list[RecordedResult] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        has_errors = any(run.error for test in self.tests for run in test.runs)
        has_run = self.tests or any(result.was_compared for result in self.recorded)
        if has_errors or any(result.has_errors for result in self.recorded):
            return 2
        if (self.untested or self.recorded) and not has_run:
            return 2
        has_failed = any(test.status == "failed" for test in self.tests)
        return 1 if has_failed or any(result.verdict == "worse" for result in self.recorded) else 0

    @property
    def outline(self) -> str:
        """Only names and counts, with the worst first."""
        worst_first = sorted(self.recorded, key=lambda result: result.verdict != "worse")
        parts = [listing((result.summary for result in worst_first), 3)] if self.recorded else []
        if self.tests:
            counts = Counter(test.status for test in self.tests)
            words: dict[Status, str] = {"failed": "failed", "error": "could not be run", "passed": "passed"}
            each = ", ".join(f"{counts[status]:,} {word}" for status, word in words.items() if counts[status])
            parts.append(f"{count(len(self.tests), 'Test')}: {each}")
        if parts and self.untested:
            parts.append(f"{count(len(self.untested), 'changed Gee')} not tested")
        why = "no Test is for a Gee that changes" if self.untested else "no Test or Gee's version changes"
        return "; ".join(parts) or f"Nothing was tested: {why}"

    @property
    def summary(self) -> str:
        return self.outline + (f", for {dollars(self.cost_usd)}" if self.tests or self.recorded else "")

    def json_form(self) -> Json:
        return self._only("id", "summary", "tests", "recorded", "untested", "cost_usd")
