"""Notes on a fleet as it stands: advice that fails nothing. Those on a change are in `authority/notes.py`."""

from collections.abc import Iterator

from reconciler.diagnostics import Diagnostic
from reconciler.resolve.lint_permissions import partial_denials
from reconciler.resolve.provenance import LADDER_PATHS, Provenance, SpecLocation, value_at
from reconciler.resolve.scopes import sandbox_ceiling
from reconciler.resolve.view import FleetView
from reconciler.resources.front_matter import front_matter
from reconciler.resources.kinds import Key
from reconciler.resources.tools import OUR_TOOLS, mcp_server_of
from reconciler.text import dollars, listing, shorten

_IGNORED_IN_SUBAGENTS = ("hooks", "permissionMode", "mcpServers", "skills", "maxTurns")


def gee_notes(provenance: Provenance) -> Iterator[Diagnostic]:
    return (note for find in _FINDERS for note in find(provenance))


def overbooked_pools(fleet: FleetView) -> Iterator[Diagnostic]:
    """Where the owning Teams can use up the fleet's budget, each within its own, and so stop other Gees."""
    teams = [key for key in fleet.shared if key.kind == "Team" and fleet.spec(key).owns]
    a_day = a_month = 0.0
    for spec in map(fleet.spec, teams):
        daily, monthly = spec.shared_max_cost_usd_per_day or 0, spec.shared_max_cost_usd_per_month
        a_day += daily if monthly is None else min(daily, monthly)
        a_month += 31 * daily if monthly is None else min(31 * daily, monthly)
    for period, total in (("day", a_day), ("month", a_month)):
        field = f"shared_max_cost_usd_per_{period}"
        cap, setter = fleet.fleet_caps.get(field, (None, None))
        if cap is not None and total > cap:
            yield Diagnostic(
                f"the owning Teams may spend {dollars(total, exact=True)} a {period} "
                f"and the whole fleet {dollars(cap, exact=True)}, "
                "so some Teams can leave nothing for the rest",
                f"give the Teams a {field} that adds up to less, or raise the fleet's",
                SpecLocation(setter or teams[0], (field,)).location(fleet),
                "note",
            )


def _above_a_ceiling(provenance: Provenance) -> Iterator[Diagnostic]:
    gee = provenance.gee
    for name, path in LADDER_PATHS.items():
        ceiling = (
            sandbox_ceiling(gee.guardrails) if name == "sandbox" else getattr(gee.guardrails.ceilings, name)
        )
        if ceiling and ceiling == value_at(gee, path) != (asked := value_at(provenance.own_spec, path)):
            for source in provenance.own(path):
                cap = provenance.of(path)[0]
                yield Diagnostic(
                    f"{source.resource} asks for {name} {asked}, but {cap.resource} caps it at {ceiling}",
                    f"write {ceiling}, or it rises when the ceiling at {cap.location(provenance.fleet)} goes",
                    source.location(provenance.fleet),
                    "note",
                )


def idle_heartbeat(provenance: Provenance) -> Iterator[Diagnostic]:
    """Not a warning: it is how a Gee is switched off, with its schedule kept."""
    if provenance.gee.autonomous.level != "none" or provenance.own_spec.autonomous.level != "none":
        return
    for field in ("heartbeat_cron", "heartbeat_interval_seconds"):
        for source in provenance.of(("autonomous", field)):
            yield Diagnostic(
                f"{provenance.key} has a {field}, but its level is none, so no daemon starts it",
                "raise autonomous.level if it should run on that schedule",
                source.location(provenance.fleet),
                "note",
            )


def _idle_assignee(provenance: Provenance) -> Iterator[Diagnostic]:
    for name in provenance.gee.triggers if provenance.gee.autonomous.level == "none" else ():
        yield Diagnostic(
            f"{provenance.key} has Trigger/{name}, but its level is none, so no daemon starts it",
            "raise autonomous.level if it should answer them",
            SpecLocation(Key("Trigger", name), ("assign",)).location(provenance.fleet),
            "note",
        )


def _subagent_files(provenance: Provenance) -> Iterator[Diagnostic]:
    """What a file that was written for Claude Code asks for, and does not get here."""
    for agent in provenance.gee.supporting_agents:
        header, gaps = front_matter(agent.system_prompt), []
        lacking = [
            tool
            for tool in header.names("tools") or header.names("allowed-tools") or ()
            if "(" not in tool and not (tool in OUR_TOOLS or mcp_server_of(tool) or tool.endswith("*"))
        ]
        if lacking:
            gaps.append(
                (
                    f"does not get {shorten(listing(lacking), 200)}, which gee lacks",
                    "it keeps its other tools; all of an MCP server's are mcp__NAME__*",
                )
            )
        if ignored := [key for key in _IGNORED_IN_SUBAGENTS if header.text(key)]:
            remedy = "it has the Gee's own guardrails, skills and servers"
            gaps.append((f"has {listing(ignored)} in its front matter, which gee ignores", remedy))
        for gap, remedy in gaps:
            for source in provenance.own(("supporting_agents", agent.name)):
                message = f"the agent {agent.name} of {source.resource} {gap}"
                yield Diagnostic(message, remedy, source.location(provenance.fleet), "note")


_FINDERS = (_above_a_ceiling, idle_heartbeat, _idle_assignee, partial_denials, _subagent_files)
