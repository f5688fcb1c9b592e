"""The answers of `can-i` and `who-can`."""

from collections.abc import Iterator, Sequence
from typing import Any

from reconciler.report.lines import Line, table
from reconciler.report.sources import source_json, source_text
from reconciler.resolve.access import Access
from reconciler.resolve.view import FleetView
from reconciler.resources.tools import is_known_tool

_APPROVAL = {
    "never": "needs no approval",
    "for writes": "needs approval for commands that change things",
    "always": "needs approval for each call",
}


def _reason(access: Access) -> str:
    gee = access.gee
    if access.refusal:
        return f"{gee.name} may not use {access.tool}: {access.refusal}"
    return f"{gee.name} may use {access.tool}, and {_APPROVAL[access.approval]}"


def access_json(access: Access) -> dict[str, Any]:
    return {
        "name": access.gee.name,
        "tool": access.tool,
        "allowed": not access.refusal,
        "approval": None if access.refusal else access.approval,
        "level": access.gee.autonomous.level,
        "reason": _reason(access),
        "note": access.caveat,
    }


def answer_json(fleet: FleetView, access: Access) -> dict[str, Any]:
    return access_json(access) | {"sources": [source_json(fleet, found) for found in access.sources(fleet)]}


def answer_lines(fleet: FleetView, access: Access) -> Iterator[Line]:
    sources = [source_text(fleet, source) for source in access.sources(fleet)]
    if not (access.refusal or is_known_tool(access.tool)):
        yield [("no such tool", "yellow")]
        yield [f"  no guardrail of {access.gee.name} denies {access.tool}, but gee has no such tool"]
        return
    yield [("no", "red") if access.refusal else ("yes", "green")]
    yield [f"  {_reason(access)}"]
    if access.refusal:
        for source in sources:
            yield [(f"  denied by {source}", "dim")]
    else:
        origin = f"set by {', '.join(sources)}" if sources else "by default"
        yield [(f"  its level is {access.gee.autonomous.level}, {origin}", "dim")]
    if access.caveat:
        yield [(f"  but {access.caveat}, so gee does not offer it", "yellow")]


def holders_table(holders: Sequence[Access]) -> list[Line]:
    headings = ["gee", "level", "approval", *(["note"] if any(one.caveat for one in holders) else [])]
    rows = ((one.gee.name, one.gee.autonomous.level, one.approval, one.caveat) for one in holders)
    return table(headings, (row[: len(headings)] for row in rows))
