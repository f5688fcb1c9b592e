"""The answers of `can-i` and `who-can`."""

from collections.abc import Iterator, Sequence

from reconciler.operations.questions import host_reason, tool_reason
from reconciler.report.lines import Line, table
from reconciler.resolve.access import Access, HostAccess, rule_sources
from reconciler.resolve.provenance import SpecLocation
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.resources.tools import is_known_tool

_YES = {
    "never": "yes",
    "for writes": "yes, with approval for commands that change things",
    "for some calls": "yes, with approval for some calls",
    "always": "yes, with approval for each call",
}


def answer_lines(fleet: FleetView, access: Access | HostAccess) -> Iterator[Line]:
    return _host_lines(fleet, access) if isinstance(access, HostAccess) else _tool_lines(fleet, access)


def _tool_lines(fleet: FleetView, access: Access) -> Iterator[Line]:
    sources = [source_text(fleet, source) for source in access.sources(fleet)]
    if not (access.refusal or is_known_tool(access.tool)):
        yield [("no such tool", "yellow")]
        yield [f"  no guardrail of {access.gee.name} denies {access.tool}, but gee has no such tool"]
        return
    yield [("no", "red") if access.refusal else ("yes", "green")]
    yield [f"  {tool_reason(access)}"]
    if access.refusal:
        for source in sources:
            yield [(f"  denied by {source}", "dim")]
    else:
        for rule in access.rules:
            places = ", ".join(source_text(fleet, origin) for origin in rule_sources(fleet, access.gee, rule))
            yield [f"  the rule {rule}, ", (f"set by {places}", "dim")]
        if access.tool == "SendMessage" and (team := access.gee.owned_by):
            owns = source_text(fleet, SpecLocation(Key("Team", team), ("owns",)))
            yield [
                "  a message beyond its teams and endeavors waits for approval, ",
                (f"set by {owns}", "dim"),
            ]
        origin = f"set by {', '.join(sources)}" if sources else "by default"
        yield [(f"  its level is {access.gee.autonomous.level}, {origin}", "dim")]
    for rule in access.lifted_rules:
        yield [(f"  the rule {rule} does not apply", "dim")]
    if access.at and any(rule.during for rule in access.gee.rules_on(access.tool)):
        yield [(f"  as of {access.at:%a %Y-%m-%d %H:%M} in {access.at.tzinfo}", "dim")]
    if access.caveat:
        yield [(f"  but {access.caveat}, so gee does not offer it", "yellow")]


def _host_lines(fleet: FleetView, access: HostAccess) -> Iterator[Line]:
    yield [("no", "red") if access.refusal else ("yes", "green")]
    yield [f"  {host_reason(access)}"]
    for source in access.sources(fleet):
        yield [(f"  {'denied' if access.refusal else 'permitted'} by {source_text(fleet, source)}", "dim")]
    if access.credentials:
        yield [f"  the proxy adds {', '.join(access.credentials)} to its requests there"]
    if access.caveat:
        yield [(f"  but {access.caveat}", "yellow")]


def tool_rows(fleet: FleetView, answers: Sequence[Access]) -> list[tuple[str, list[str], list[str]]]:
    """Each answer, with the tools that get it and the scopes that deny them. What it may use comes first."""
    alike: dict[tuple[bool, str, tuple[str, ...]], list[str]] = {}
    for access in answers:
        why = access.refusal or access.caveat
        said = f"no: {why}" if why else _YES[access.approval]
        sources = (
            tuple(source_text(fleet, source) for source in access.sources(fleet)) if access.refusal else ()
        )
        alike.setdefault((bool(why), said.replace(f"deny {access.tool}", "deny it"), sources), []).append(
            access.tool
        )
    return [(said, tools, list(sources)) for (_, said, sources), tools in sorted(alike.items())]


def holders_table(holders: Sequence[Access]) -> list[Line]:
    headings = ["gee", "level", "approval", *(["note"] if any(holder.caveat for holder in holders) else [])]
    rows = (
        (holder.gee.name, holder.gee.autonomous.level, holder.approval, holder.caveat) for holder in holders
    )
    return table(headings, (row[: len(headings)] for row in rows))


def source_text(fleet: FleetView, source: SpecLocation) -> str:
    place = source.location(fleet)
    return f"{source.resource} ({place.file}:{place.line})"
