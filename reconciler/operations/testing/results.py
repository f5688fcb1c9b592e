"""What `gee test` found. Every output reads this."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from reconciler.diagnostics import Diagnostic
from reconciler.operations.activations import Transcript
from reconciler.operations.results import Json, View
from reconciler.text import count, dollars

Status = Literal["passed", "failed", "error"]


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
class TestReport(View):
    id: str
    tests: list[TestResult]
    untested: list[str]
    """With `--base`: the Gees whose version changes, and that have no Test."""
    cost_usd: float
    is_kept: bool
    """Whether it is on record in a home."""
    warnings: tuple[Diagnostic, ...] = ()
    """About the manifests."""
    recorded: list[Json] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        if any(run.error for test in self.tests for run in test.runs) or (self.untested and not self.tests):
            return 2
        return 1 if any(test.status == "failed" for test in self.tests) else 0

    @property
    def summary(self) -> str:
        if not self.tests:
            why = "no Test is for a Gee that changes" if self.untested else "no Test or Gee's version changes"
            return f"Nothing was tested: {why}"
        counts = Counter(test.status for test in self.tests)
        words: dict[Status, str] = {"failed": "failed", "error": "could not be run", "passed": "passed"}
        parts = ", ".join(f"{counts[status]:,} {word}" for status, word in words.items() if counts[status])
        return f"{count(len(self.tests), 'Test')}: {parts}, for {dollars(self.cost_usd)}"

    def json_form(self) -> Json:
        return self._only("id", "summary", "tests", "recorded", "untested", "cost_usd")
