"""A report as Markdown with only names and numbers, for a place where recorded text must not go."""

from reconciler.markdown import code_span
from reconciler.operations.testing.results import RESULTS, WORDING, RecordedResult, TestReport
from reconciler.text import dollars, listing

# Forges refuse a comment over 65,536 characters.
_MOST_ROWS = 100


def counts_markdown(report: TestReport) -> str:
    blocks = [recorded_markdown(report.recorded)]
    for status, title in (("failed", "Failed"), ("error", "Could not be run")):
        if names := [code_span(test.name) for test in report.tests if test.status == status]:
            blocks.append(f"**{title}:** {listing(names, 50)}")
    if report.untested:
        blocks.append(f"No Test covers the change to {listing(map(code_span, report.untested))}.")
    if report.cost_usd:
        blocks.append(f"Testing cost {code_span(dollars(report.cost_usd))}.")
    return "\n\n".join(filter(None, blocks))


def recorded_markdown(recorded: list[RecordedResult]) -> str:
    if not recorded:
        return ""
    shown = sorted(recorded, key=lambda result: result.verdict != "worse")[:_MOST_ROWS]
    rows = [["Gee", "Verdict", *map(str.capitalize, RESULTS), "Cost"], ["---"] * (len(RESULTS) + 3)]
    for result in shown:
        counts = map(str, result.counts.values())
        rows.append([code_span(result.gee), f"**{result.verdict}**", *counts, code_span(result.cost_change)])
    notes = [
        f"{code_span(result.gee)} was not run: {code_span(result.error)}" for result in shown if result.error
    ]
    if len(recorded) > len(shown):
        notes.append(f"The report has {len(recorded) - len(shown):,} more.")
    return "\n\n".join(["\n".join(f"| {' | '.join(row)} |" for row in rows), *notes, WORDING])
