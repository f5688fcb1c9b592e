"""Every feature that an activation has, and the tools that they add up to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.tools import TOOLS
from reconciler.runtime.agent.briefing import Briefing
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import Tool, Toolkit, ToolRunner, run_tool
from reconciler.runtime.features.authority.feature import AuthorityFeature
from reconciler.runtime.features.comms.feature import CommsFeature
from reconciler.runtime.features.identity.feature import IdentityFeature
from reconciler.runtime.features.objectives.feature import ObjectivesFeature
from reconciler.runtime.features.pulls.feature import PullsFeature
from reconciler.runtime.features.sessions.feature import SessionsFeature
from reconciler.runtime.features.triggers.feature import TriggersFeature
from reconciler.runtime.tools.asking import AskingFeature
from reconciler.runtime.tools.mcp_servers import McpFeature, RemoteMcpFeature
from reconciler.runtime.tools.notifications import NotificationsFeature
from reconciler.runtime.tools.sandboxed import SandboxFeature
from reconciler.runtime.tools.skills import SkillsFeature
from reconciler.runtime.tools.task import AgentsFeature

# In the order of their sections in a prompt.
FEATURES: list[Feature] = [
    IdentityFeature(),
    SessionsFeature(),
    SandboxFeature(),
    ObjectivesFeature(),
    PullsFeature(),
    TriggersFeature(),
    CommsFeature(),
    AuthorityFeature(),
    AskingFeature(),
    NotificationsFeature(),
    SkillsFeature(),
    McpFeature(),
    RemoteMcpFeature(),
    AgentsFeature(),
]


@dataclass(frozen=True)
class Equipment:
    """What an activation works with, beside its `Host`. A trial hands it others."""

    features: Sequence[Feature] = field(default_factory=lambda: FEATURES)
    runner: ToolRunner = run_tool

    def for_exposed(self) -> Self:
        return replace(self, features=[feature for feature in self.features if feature.serves_exposed])


def _place(name: str) -> tuple[int, bool]:
    """The tools of MCP servers come just before Task."""
    return list(TOOLS).index(name if name in TOOLS else "Task"), name in TOOLS


def build_tools(kit: Toolkit, features: Iterable[Feature]) -> list[Tool[Any]]:
    """The gate then leaves out what is denied."""
    usable = (feature for feature in features if not (feature.needs_sandbox and kit.workspace.unavailable))
    built = [(tool, feature.delegated) for feature in usable for tool in feature.build_tools(kit)]
    built.sort(key=lambda pair: _place(pair[0].name))
    kit.delegated.extend(tool for tool, delegated in built if delegated)
    return [tool for tool, _ in built]


def idle_tools(briefing: Briefing, features: Iterable[Feature]) -> dict[str, str]:
    return {name: why for feature in features for name, why in feature.idle_tools(briefing).items()}


def availability(gee: EffectiveGee, no_sandbox: str | None) -> Mapping[str, str | None]:
    """Each tool's name, with why it is withheld, or None if it is offered."""
    found = {
        name: gee.refusal(name) or (no_sandbox if feature.needs_sandbox else None)
        for feature in FEATURES
        for name in feature.tool_names(gee)
    }
    return {name: found[name] for name in sorted(found, key=_place)}


def allowed_tools(gee: EffectiveGee) -> list[str]:
    return [name for name, refusal in availability(gee, None).items() if not refusal]
