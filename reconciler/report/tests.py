"""What `gee test` found: for a terminal, as Markdown, and as JUnit XML."""

import re
from collections.abc import Callable, Iterator
from xml.etree import ElementTree

from reconciler.markdown import code_block, code_span
from reconciler.operations.testing.results import Status, TestReport, TestResult, TestRun
from reconciler.report.lines import Line, Style, render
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


def report_lines(report: TestReport, where: Where) -> Iterator[Line]:
    for test in report.tests:
        yield headline(test)
        yield from ([f"      {line}"] for line in _details(test, where))
        if approvals := _approvals(test):
            yield [(f"      would need approval: {listing(approvals, 3)}", "dim")]
    if report.tests:
        yield []
    if report.untested:
        yield [(_untested(report), "yellow")]
    yield [(f"{report.summary}.", "bold")]


def report_markdown(report: TestReport, where: Where) -> str:
    """What did not pass comes first, so that it is the last to be left out."""
    # In code, or a forge would typeset what stands between two dollar signs.
    heading = re.sub(r"\$[\d.,]+", lambda amount: code_span(amount[0]), report.summary)
    blocks = [f"## {heading}", _untested(report, code_span)]
    troubled = [test for test in report.tests if test.status != "passed"]
    room = _ROOM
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
    ElementTree.indent(root)
    # In ASCII, it reads the same whatever the encoding of the terminal or the pipe.
    text = ElementTree.tostring(root, encoding="us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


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
