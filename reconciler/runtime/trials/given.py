"""What a trial hands to an activation in place of the world. A Test makes one, and so does a recording."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import Tool, ToolResult
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.workspace.mirror import RepoAtCommit


@dataclass
class Given(ABC):
    """Runs may share one, and be going at the same time."""

    wake: Wake
    event: Event | None = None
    trigger: str | None = None
    """The name of the Trigger that takes the event in, or of the Objective whose child it is."""
    server_tools: Sequence[ToolDefinition] = ()
    """Offered for the MCP servers that are not started."""
    answered_servers: Collection[str] = ()
    """Local servers that are not started, beside those that need a secret."""
    at: datetime | None = None
    """When it happens. Default: now."""
    keeps_notes: bool = False
    """Whether the scratch home has all that the prompt tells of, so that tools can keep notes in it."""

    @abstractmethod
    def repos(self, gee: EffectiveGee) -> Sequence[RepoAtCommit]:
        """In place of those that the event has left to the Gee."""

    @abstractmethod
    def answer(self, tool: Tool[Any], arguments: BaseModel) -> ToolResult:
        """For ReadForge, AskUserQuestion, or one of `server_tools`."""

    def with_past(self, feature: Feature) -> Feature:
        """In place of a feature whose sections tell of the Gee's past. By default, it has none."""
        return feature
