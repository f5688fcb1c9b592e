"""What `gee test` found: for a terminal, as Markdown, and as JUnit XML."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from xml.etree import ElementTree

from reconciler.markdown import code_block, code_span
from reconciler.operations.testing.counts import recorded_markdown
from reconciler.operations.testing.results import (
    WORDING,
    Comparison,
    RecordedResult,
    Status,
    TestReport,
    TestResult,
    TestRun,
)
from reconciler.report.lines import Line, Style, render, unstyled
from reconciler.report.transcript import transcript_lines
from reconciler.text import count, dollars, listing, shorten, visible_lines

Where = Callable[[TestRun], str]
"""Says where a run's transcript can be read, or nothing."""

_MARKS: dict[Status, tuple[str, Style]] = {
    "passed": ("pass ", "green"),
    "failed": ("FAIL ", "red"),
    "error": ("ERROR", "yellow"),
}
# Forges refuse a comment over 65,536 characters.
_ROOM, _LONGEST_DETAILS = 55_000, 3000
_MOST_SHOWN = 3
# `visible_lines` spells out all others that XML cannot hold.
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def headline(test: TestResult) -> Line:
    passed = sum(run.status == "passed" for run in test.runs)
    runs = f", {passed} of {len(test.runs)} runs passed" if len(test.runs) > 1 else ""
    return [_MARKS[test.status], f" {test.name}", (f"  ({test.gee}, {dollars(test.cost_usd)}{runs})", "dim")]


def _details(test: TestResult, where: Where) -> Iterator[str]:
    """Of the runs that did not pass. Those that went wrong alike are told once."""
    told = set()
    for run in test.runs:
        lines = [
            line for unmet in run.unmet for line in (f"expected: {unmet.expected}", f"but {unmet.found}")
        ]
        if (text := "\n".join(filter(None, [*lines, run.error]))) and text not in told:
            told.add(text)
            yield from text.split("\n")
            if place := where(run):
                yield f"transcript: {place}"


def _approvals(test: TestResult) -> list[str]:
    return list(dict.fromkeys(call for run in test.runs for call in run.needed_approval))


def _untested(report: TestReport, show: Callable[[str], str] = str) -> str:
    return f"No Test covers the change to {listing(map(show, report.untested))}." if report.untested else ""


def _recorded_headline(result: RecordedResult) -> Line:
    style: Style = "red" if result.verdict == "worse" else "green" if result.verdict == "better" else "yellow"
    counts = ", ".join(f"{number:,} {name}" for name, number in result.counts.items() if number)
    cost = f"  (cost {result.cost_change})" if result.was_compared else ""
    return [(result.verdict, style), f"  {result.gee}: {counts or 'no recorded work'}", (cost, "dim")]


def _recorded_details(result: RecordedResult) -> Iterator[str]:
    """A few of each result that is not `same`. Those that are unknown for one reason are told once."""
    if result.error:
        yield result.error
    for name in ("regressed", "fixed", "changed"):
        found = [comparison for comparison in result.activations if comparison.result == name]
        yield from (f"{name:<9}  {_difference(comparison)}" for comparison in found[:_MOST_SHOWN])
        if len(found) > _MOST_SHOWN:
            yield f"{name:<9}  and {len(found) - _MOST_SHOWN:,} more"
    reasons = Counter(comparison.why for comparison in result.activations if comparison.why)
    yield from (f"{'unknown':<9}  {number:,}: {why}" for why, number in reasons.most_common(_MOST_SHOWN))


def _difference(comparison: Comparison) -> str:
    before, after = comparison.recorded, comparison.new
    assert before and after
    changes = [f"- {effect}" for effect in before.effects if effect not in after.effects]
    changes += [f"+ {effect}" for effect in after.effects if effect not in before.effects]
    item = f"{comparison.item}: " if comparison.item else ""
    return f"{item}{listing(changes, 6)}  ({before.id} -> {after.id})"


def report_lines(report: TestReport, where: Where) -> Iterator[Line]:
    for test in report.tests:
        yield headline(test)
        yield from ([f"      {line}"] for line in _details(test, where))
        if approvals := _approvals(test):
            yield [(f"      would need approval: {listing(approvals, 3)}", "dim")]
    for result in report.recorded:
        yield _recorded_headline(result)
        yield from ([f"      {line}"] for line in _recorded_details(result))
    if report.tests or report.recorded:
        yield []
    if report.recorded:
        yield [(WORDING, "dim")]
    if report.untested:
        yield [(_untested(report), "yellow")]
    yield [(f"{report.summary}.", "bold")]


def report_markdown(report: TestReport, where: Where) -> str:
    """What did not pass comes first, so that it is the last to be left out."""
    # In code, or a forge would typeset what stands between two dollar signs.
    heading = re.sub(r"\$[\d.,]+", lambda amount: code_span(amount[0]), report.summary)
    blocks = [f"## {heading}", _untested(report, code_span), recorded_markdown(report.recorded)]
    troubled = [test for test in report.tests if test.status != "passed"]
    room = _ROOM - len(blocks[-1].encode())
    for number, test in enumerate(troubled):
        title = "Failed" if test.status == "failed" else "Could not be run"
        details = code_block(shorten("\n".join(_details(test, where)), _LONGEST_DETAILS))
        block = f"**{title}:** {code_span(test.name)}, for {code_span(test.gee)}\n{details}"
        if (room := room - len(block.encode()) - 2) < 0:
            blocks.append(
                f"{count(len(troubled) - number, 'more Test')} did not pass. `gee test` shows them."
            )
            break
        blocks.append(block)
    if passed := [code_span(test.name) for test in report.tests if test.status == "passed"]:
        blocks.append(f"**Passed:** {listing(passed, 50)}")
    return "\n\n".join(filter(None, blocks)) + "\n"


def transcript_text(run: TestRun) -> str:
    if run.transcript is None:
        return ""
    checks = (
        [f"{'met' if each.holds else 'NOT MET'}: {each.expected}: {each.found}"] for each in run.findings
    )
    return render([*transcript_lines(run.transcript), [], *checks])


def report_junit(report: TestReport, where: Where) -> str:
    """A suite for each Gee. A Test that did not pass brings its transcript, since CI keeps no other."""
    root = _element(None, "testsuites", name="gee test", **_totals(report.tests))
    for gee in sorted({test.gee for test in report.tests}):
        tests = [test for test in report.tests if test.gee == gee]
        suite = _element(root, "testsuite", name=gee, **_totals(tests))
        for test in tests:
            place = {"classname": gee, "file": test.file, "line": str(test.line)}
            case = _element(suite, "testcase", name=test.name, time=_seconds([test]), **place)
            if test.status != "passed":
                tag = "failure" if test.status == "failed" else "error"
                message = test.failures[0].partition("\n")[0]
                _element(case, tag, "\n".join(_details(test, where)), message=message)
                shown = next(run for run in test.runs if run.status == test.status)
                _element(case, "system-out", transcript_text(shown))
    for result in report.recorded:
        _add_recorded_suite(root, result)
    _add_untested_suite(root, report)
    ElementTree.indent(root)
    # In ASCII, it reads the same whatever the encoding of the terminal or the pipe.
    text = ElementTree.tostring(root, encoding="us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _add_recorded_suite(root: ElementTree.Element, result: RecordedResult) -> None:
    """It has one case, which is the verdict, since one activation that differs is no failure."""
    is_worse = result.verdict == "worse"
    is_error = not is_worse and (result.has_errors or not result.was_compared)
    totals = {"tests": 1, "failures": int(is_worse), "errors": int(is_error)}
    suite = _element(root, "testsuite", name=f"{result.gee} (recorded)")
    for name, number in totals.items():
        suite.set(name, str(number))
        root.set(name, str(int(root.attrib[name]) + number))
    case = _element(suite, "testcase", name="recorded work", classname=result.gee)
    details = "\n".join([unstyled(_recorded_headline(result)), *_recorded_details(result), WORDING])
    if is_worse or is_error:
        _element(case, "failure" if is_worse else "error", details, message=result.summary)
    else:
        _element(case, "system-out", details)


def _add_untested_suite(root: ElementTree.Element, report: TestReport) -> None:
    """CI shows only the cases, so a gap must be one. It is an error where the exit status says so."""
    gaps = {gee: f"No Test covers the change to {gee}." for gee in report.untested}
    has_cases = bool(report.tests or report.recorded)
    if not (gaps or has_cases):
        gaps = {"gee test": f"{report.summary}."}
    if not gaps:
        return
    tag, total = ("error", "errors") if report.untested and not has_cases else ("skipped", "skipped")
    suite = _element(root, "testsuite", name="not tested", tests=str(len(gaps)), **{total: str(len(gaps))})
    for name in ("tests", total):
        root.set(name, str(int(root.get(name, 0)) + len(gaps)))
    for gee, why in gaps.items():
        _element(_element(suite, "testcase", name="not tested", classname=gee), tag, message=why)


def _seconds(tests: list[TestResult]) -> str:
    return f"{sum(run.seconds for test in tests for run in test.runs):.3f}"


def _totals(tests: list[TestResult]) -> dict[str, str]:
    statuses = [test.status for test in tests]
    counts = {"tests": len(tests), "failures": statuses.count("failed"), "errors": statuses.count("error")}
    return {name: str(number) for name, number in counts.items()} | {"time": _seconds(tests)}


def _element(
    parent: ElementTree.Element | None, tag: str, text: str = "", /, **attributes: str
) -> ElementTree.Element:
    element = ElementTree.Element(tag, {name: _for_xml(value) for name, value in attributes.items()})
    element.text = _for_xml(text) or None
    if parent is not None:
        parent.append(element)
    return element


def _for_xml(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", visible_lines(text))
