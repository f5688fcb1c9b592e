"""The answers of `can-i` and `who-can`."""

from collections.abc import Iterator, Sequence
from typing import Any

from reconciler.report.lines import Line, table
from reconciler.report.sources import source_json, source_text
from reconciler.resolve.access import Access, HostAccess, rule_sources
from reconciler.resolve.view import FleetView
from reconciler.resources.tools import is_known_tool

_APPROVAL = {
    "never": "needs no approval",
    "for writes": "needs approval for commands that change things",
    "for some calls": "needs approval for some calls",
    "always": "needs approval for each call",
}


def _reason(access: Access) -> str:
    gee = access.gee
    if access.call is not None:
        outcome = (
            f": {access.refusal}" if access.refusal else ", with approval" * (access.approval == "always")
        )
        return f"{gee.name} may {'not ' * bool(access.refusal)}make this call of {access.tool}{outcome}"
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
        "rules": [rule.model_dump(mode="json") for rule in access.rules],
    }


def answer_json(fleet: FleetView, access: Access | HostAccess) -> dict[str, Any]:
    if isinstance(access, HostAccess):
        return _host_json(fleet, access)
    by_rule = [one for rule in access.rules for one in rule_sources(fleet, access.gee, rule)]
    sources = dict.fromkeys([*by_rule, *access.sources(fleet)])
    answer = access_json(access) | {"sources": [source_json(fleet, found) for found in sources]}
    return answer if access.call is None else answer | {"call": access.call}


def answer_lines(fleet: FleetView, access: Access | HostAccess) -> Iterator[Line]:
    return _host_lines(fleet, access) if isinstance(access, HostAccess) else _tool_lines(fleet, access)


def _tool_lines(fleet: FleetView, access: Access) -> Iterator[Line]:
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
        for rule in access.rules:
            places = ", ".join(source_text(fleet, one) for one in rule_sources(fleet, access.gee, rule))
            yield [f"  the rule {rule}, ", (f"set by {places}", "dim")]
        origin = f"set by {', '.join(sources)}" if sources else "by default"
        yield [(f"  its level is {access.gee.autonomous.level}, {origin}", "dim")]
    if access.caveat:
        yield [(f"  but {access.caveat}, so gee does not offer it", "yellow")]


def _host_reason(access: HostAccess) -> str:
    gee = access.gee
    if access.refusal:
        return f"{gee.name} may not reach {access.host}: {access.refusal}"
    if gee.runtime.sandbox == "unconfined":
        return f"{gee.name} may reach {access.host}, as it may any host"
    return f"{gee.name} may reach {access.host}, through the proxy"


def _host_json(fleet: FleetView, access: HostAccess) -> dict[str, Any]:
    return {
        "name": access.gee.name,
        "host": access.host,
        "allowed": not access.refusal,
        "reason": _host_reason(access),
        "note": access.caveat,
        "credentials": access.credentials,
        "sources": [source_json(fleet, found) for found in access.sources(fleet)],
    }


def _host_lines(fleet: FleetView, access: HostAccess) -> Iterator[Line]:
    yield [("no", "red") if access.refusal else ("yes", "green")]
    yield [f"  {_host_reason(access)}"]
    for source in access.sources(fleet):
        yield [(f"  {'denied' if access.refusal else 'permitted'} by {source_text(fleet, source)}", "dim")]
    if access.credentials:
        yield [f"  the proxy adds {', '.join(access.credentials)} to its requests there"]
    if access.caveat:
        yield [(f"  but {access.caveat}", "yellow")]


def holders_table(holders: Sequence[Access]) -> list[Line]:
    headings = ["gee", "level", "approval", *(["note"] if any(one.caveat for one in holders) else [])]
    rows = ((one.gee.name, one.gee.autonomous.level, one.approval, one.caveat) for one in holders)
    return table(headings, (row[: len(headings)] for row in rows))
