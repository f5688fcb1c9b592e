"""Whether a new version does recorded work better or worse than the applied one. It runs nothing itself."""

from collections.abc import Callable, Mapping, Sequence
from math import comb
from typing import Literal, NamedTuple

from reconciler.operations.testing.conduct import Conduct, Feedback

Result = Literal["same", "fixed", "regressed", "changed", "unknown"]
Verdict = Literal["better", "worse", "unclear"]
SIGNIFICANCE = 0.05


class Case(NamedTuple):
    """One recorded activation, and what the new version did with it."""

    recorded: Conduct
    feedback: Feedback
    new: Conduct | None
    """None if it could not be run."""

    @property
    def grade(self) -> int:
        return 0 if self.new is None else self.feedback.grade(self.new)

    @property
    def is_judged(self) -> bool:
        return self.new is not None and bool(self.feedback.accepted or self.feedback.rejected)


RunControls = Callable[[Sequence[int]], Mapping[int, Conduct | None]]
"""Runs the applied version on the cases at these places. None is for one that could not be run."""


def compare(cases: Sequence[Case], run_controls: RunControls) -> tuple[list[Result], Verdict]:
    """A control costs money, so it is run only where it could change a result or the verdict."""
    controls = dict(run_controls([place for place, case in enumerate(cases) if case.grade]))
    results = [_result(case, controls.get(place)) for place, case in enumerate(cases)]
    fixed, regressed = results.count("fixed"), results.count("regressed")
    if not is_significant(max(fixed, regressed), min(fixed, regressed)):
        return results, "unclear"

    # A model that varies drops accepted work under either version. Where people accepted all of it,
    # nothing can be `fixed`, and chance alone would be `worse`. So the applied version's slips count too.
    judged = [place for place, case in enumerate(cases) if case.is_judged]
    controls.update(run_controls([place for place in judged if place not in controls]))
    direction = 1 if fixed > regressed else -1
    leads = [_lead(cases[place], controls[place], direction) for place in judged]
    if not is_significant(sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)):
        return results, "unclear"
    return results, "better" if direction > 0 else "worse"


def is_significant(agreeing: int, opposing: int) -> bool:
    """A one-sided sign test."""
    total = agreeing + opposing
    ways = sum(comb(total, number) for number in range(agreeing, total + 1))
    return ways / (1 << total) <= SIGNIFICANCE


def _lead(case: Case, control: Conduct | None, direction: int) -> int:
    """Positive if the case bears the verdict out. A control that could not be run counts against it."""
    return -1 if control is None else (case.grade - case.feedback.grade(control)) * direction


def _result(case: Case, control: Conduct | None) -> Result:
    if case.new is None:
        return "unknown"
    if not case.grade:
        return "same" if case.new == case.recorded else "changed"
    if control is None or case.feedback.grade(control) == case.grade:
        return "unknown"
    return "fixed" if case.grade > 0 else "regressed"
