"""SendNotification."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from reconciler.resources.specs import Notification
from reconciler.runtime.agent.briefing import Briefing
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.notices import MAX_TEXT, result_entries
from reconciler.text import count

# It leaves room for the heading, so that what an approver saw is what is sent.
_LONGEST_MESSAGE = MAX_TEXT - 400
_NOBODY = "no webhook in the Fleet's `notify` takes the event `result`; put it in your last message instead"


class SendNotificationInput(ToolInput):
    message: str = Field(pattern=r"\S", max_length=_LONGEST_MESSAGE, description="Plain text.")
    subject: str = Field(default="", max_length=200)
    priority: Literal["low", "normal", "medium", "high", "urgent", "critical"] = "normal"
    channel: str = Field(
        default="", max_length=60, description="One of the Fleet's channels, or empty for its default."
    )


class SendNotification(RunTool[SendNotificationInput]):
    name = "SendNotification"
    description = "Tell the people who run the fleet something that cannot wait for your last message."
    input_model = SendNotificationInput

    def preview(self, call: SendNotificationInput) -> str:
        self.check(call)
        where = f"channel {call.channel}" if call.channel else "webhooks"
        return f"Post to the Fleet's {where}:\n{self._text(call)}"

    def definition(self) -> ToolDefinition:
        choice = f" The Fleet's channels: {', '.join(channels)}." if (channels := self._channels()) else ""
        return replace(super().definition(), description=self.description + choice)

    def _entries(self, channel: str) -> list[Notification]:
        return result_entries(self._run.fleet.stored, self._run.gee.name, channel)

    def _channels(self) -> list[str]:
        named = {entry.channel for entry in self._run.fleet.settings.notify if entry.channel}
        return sorted(filter(self._entries, named))

    def check(self, call: SendNotificationInput) -> None:
        if self._entries(call.channel):
            return
        choices = [f"channel '{channel}'" for channel in self._channels()]
        if self._entries(""):
            choices.append("no channel")
        if not choices:  # An entry may be applied while the call waits for approval.
            return
        why = (
            f"you have no channel '{call.channel}'" if call.channel else "every `notify` entry has a channel"
        )
        raise ToolError(f"nothing was sent, since {why}; give {' or '.join(choices)}")

    def run(self, call: SendNotificationInput) -> ToolResult:
        sent = self._run.trail.send_result(self._text(call), self._entries(call.channel))
        lines = [*sent.problems, "Do not send it again."] if sent.retrying else sent.problems
        if not sent.delivered:
            raise ToolError("\n".join(lines) or _NOBODY)
        return ToolResult("\n".join([f"Sent to {count(sent.delivered, 'webhook')}.", *lines]))

    def _text(self, call: SendNotificationInput) -> str:
        """The Gee's name comes first, so that it cannot pass for gee itself or for another Gee."""
        labels = [label for label in (call.priority, call.channel) if label not in ("", "normal")]
        tag = f" [{', '.join(labels)}]" if labels else ""
        heading = " ".join(f"{self._run.gee.name} says{tag}: {call.subject}".split())
        return f"{heading}\n{call.message}"


class NotificationsFeature(Feature):
    tools = (SendNotification,)
    serves_exposed = True

    def idle_tools(self, briefing: Briefing) -> dict[str, str]:
        fleet = briefing.fleet
        channels = {entry.channel or "" for entry in fleet.settings.notify}
        if any(result_entries(fleet.stored, briefing.gee.name, channel) for channel in channels):
            return {}
        return {SendNotification.name: "no entry in the Fleet's `notify` takes its results"}
