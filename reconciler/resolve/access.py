"""Whether a Gee may use a tool, whether a person must approve, and what decides it."""

from typing import Literal, NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError, nearest
from reconciler.resolve.effective import EffectiveGee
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
        level = self.gee.autonomous.level
        if not needs_approval(level, writes=self.tool not in HARMLESS_TOOLS):
            return "never"
        # Git is the one tool whose calls are judged one by one.
        return "for writes" if self.tool == "Git" and not needs_approval(level, writes=False) else "always"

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
        raise GeeError(f"unknown tool '{tool}'", f"did you mean '{match}'?")
    return [Diagnostic(f"unknown tool '{tool}'", "the answer goes by its name alone", severity="warning")]
