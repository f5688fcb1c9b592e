"""SendNotification."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.notices import MAX_TEXT
from reconciler.text import count

# It leaves room for the heading, so that what an approver saw is what is sent.
_LONGEST_MESSAGE = MAX_TEXT - 400
_NOBODY = "no webhook in the Fleet's `notify` takes the event `result`; put it in your last message instead"


class SendNotificationInput(ToolInput):
    message: str = Field(pattern=r"\S", max_length=_LONGEST_MESSAGE, description="Plain text.")
    subject: str = Field(default="", max_length=200)
    priority: Literal["low", "normal", "medium", "high", "urgent", "critical"] = "normal"
    channel: str = Field(
        default="", max_length=60, description="One of the Fleet's channels. Any other word is a label."
    )


class SendNotification(RunTool[SendNotificationInput]):
    name = "SendNotification"
    description = "Tell the people who run the fleet something that cannot wait for your last message."
    input_model = SendNotificationInput

    def preview(self, call: SendNotificationInput) -> str:
        where = f"channel {channel}" if (channel := self._channel(call)) else "webhooks"
        return f"Post to the Fleet's {where}:\n{self._text(call)}"

    def definition(self) -> ToolDefinition:
        channels = sorted({one.channel for one in self._run.fleet.settings.notify if one.channel})
        choice = f" The Fleet's channels: {', '.join(channels)}." if channels else ""
        return replace(super().definition(), description=self.description + choice)

    def _channel(self, call: SendNotificationInput) -> str | None:
        known = any(one.channel == call.channel for one in self._run.fleet.settings.notify)
        return call.channel if known else None

    def run(self, call: SendNotificationInput) -> ToolResult:
        sent = self._run.trail.post_result(self._text(call), self._channel(call))
        if not sent.delivered:
            raise ToolError("; ".join(sent.problems) or _NOBODY)
        return ToolResult("\n".join([f"Sent to {count(sent.delivered, 'webhook')}.", *sent.problems]))

    def _text(self, call: SendNotificationInput) -> str:
        """The Gee's name comes first, so that it cannot pass for gee itself or for another Gee."""
        labels = [label for label in (call.priority, call.channel) if label not in ("", "normal")]
        tag = f" [{', '.join(labels)}]" if labels else ""
        heading = " ".join(f"{self._run.gee.name} says{tag}: {call.subject}".split())
        return f"{heading}\n{call.message}"


class NotificationsFeature(Feature):
    tools = (SendNotification,)
    serves_exposed = True
