"""Whether a Gee may use a tool, whether a person must approve, and what decides it."""

from typing import Literal, NamedTuple

from reconciler.diagnostics import Diagnostic, NotFound, nearest
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.policy import CallFacts, judge
from reconciler.resolve.provenance import LADDER_PATHS, Provenance, Source
from reconciler.resolve.view import FleetView
from reconciler.resources.tools import (
    GEE_CODE_ONLY_TOOLS,
    HARMLESS_TOOLS,
    KNOWN_TOOLS,
    is_known_tool,
    mcp_server_of,
    needs_approval,
)

Approval = Literal["never", "for writes", "always"]
_LOADS_FROM = {"Skill": "skills", "Task": "agents"}


class Access(NamedTuple):
    gee: EffectiveGee
    tool: str

    @property
    def refusal(self) -> str | None:
        return self.gee.refusal(self.tool)

    @property
    def approval(self) -> Approval:
        if not self._asks(writes=self.tool not in HARMLESS_TOOLS):
            return "never"
        # Git is the one tool that only reads in some calls and writes in others.
        return "for writes" if self.tool == "Git" and not self._asks(writes=False) else "always"

    def _asks(self, *, writes: bool) -> bool:
        """For a tool that is denied, whether its level would ask if it were allowed."""
        outcome = judge(self.gee, CallFacts(self.tool, writes)).outcome
        if outcome == "deny":
            return needs_approval(self.gee.autonomous.level, writes=writes)
        return outcome == "ask"

    @property
    def caveat(self) -> str | None:
        """Why a tool that is allowed would still not be offered."""
        if self.refusal:
            return None
        if self.tool in GEE_CODE_ONLY_TOOLS:
            return f"only Gee-Code has {self.tool}"
        group = _LOADS_FROM.get(self.tool)
        if group and getattr(self.gee.guardrails.permissions, group).is_empty:
            return f"its guardrails allow no {group}"
        server = mcp_server_of(self.tool)
        if server and all(declared.name != server for declared in self.gee.mcp_servers):
            return f"it declares no MCP server {server}"
        return None

    def sources(self, fleet: FleetView) -> list[Source]:
        """All that denies the tool or, if nothing does, what set the level."""
        provenance = Provenance(fleet, self.gee)
        if not self.refusal:
            return provenance.of(LADDER_PATHS["level"])
        found = provenance.denying("tools", self.tool)
        if server := mcp_server_of(self.tool):
            found += provenance.denying("mcp_servers", server)
        if self.tool == "OpenPullRequest" and self.gee.autonomous.pr_workflow == "off":
            found += provenance.of(LADDER_PATHS["pr_workflow"])
        return found


def check_tool(fleet: FleetView, tool: str) -> list[Diagnostic]:
    """A warning for a name that we don't know. A likely typo is an error, since no list would deny it."""
    if is_known_tool(tool):
        return []
    listed = any(tool in gee.guardrails.permissions.tools.items for gee in fleet.gees.values())
    if not listed and (match := nearest(tool, KNOWN_TOOLS, 0.75)):
        raise NotFound(f"unknown tool '{tool}'", f"did you mean '{match}'?")
    remedy = "gee has no such tool, so no Gee is offered it; the answer goes by its name alone"
    return [Diagnostic(f"unknown tool '{tool}'", remedy, severity="warning")]
