"""The tool loop: ask the model, pass its calls through the gate, and again, until it has finished."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from reconciler.resources.tools import TOOLS, mcp_server_of
from reconciler.runtime.agent.gate import Gate
from reconciler.runtime.llm.conversation import Conversation, Frame
from reconciler.runtime.llm.headline import headline
from reconciler.runtime.llm.messages import (
    MAX_OUTPUT_TOKENS,
    ROOMY_OUTPUT_TOKENS,
    Message,
    ModelError,
    Reply,
    Request,
    ThinkingRefused,
    ToolCall,
    ToolDefinition,
    TooLong,
    TooManyTools,
    user,
)
from reconciler.runtime.state.payloads import Compacted, Retried
from reconciler.runtime.state.receipts import MODEL_DECLINED
from reconciler.runtime.stops import Stop
from reconciler.text import count, listing

MAX_SETBACKS = 5
REPEATS_TOLD, REPEATS_STOPPED = 3, 10
_FULL = 0.8
_INSTRUCTION_PARTS = 2
"""Of a system prompt. The rest tell of the workspace and the past, which the work itself changes."""
_CUT_OFF = "Your reply reached the output limit and was cut off."
_NO_ANSWER = "Your reply was empty. Say what you did and what is left, or go on with the work."
_LEFT_OUT = "Your model takes only so many tools, so you do not have these:"
_CHANGED = "While you waited, these parts of your instructions changed. They now read:"


@dataclass
class Agent:
    """The Gee itself, or a supporting agent with a gate of its own on the same run."""

    gate: Gate
    brief: Callable[[], Sequence[str]]
    """Writes the system prompt: at the start, and after a compaction, so that it has the latest ledger."""
    conversation: Conversation
    purpose: str = "activation"
    model: str | None = None
    on_line: Callable[[str], None] = lambda _: None
    _counted: tuple[int, int] | None = None
    _said: str = ""
    _max_tokens: int = MAX_OUTPUT_TOKENS
    _low_effort: bool = False
    _most_tools: int | None = None
    """What the API has said that it takes."""
    _left_out: list[str] = field(default_factory=list)
    _failures: Counter[str] = field(default_factory=Counter)
    """How often each call has failed since any call last succeeded."""

    def converse(self) -> str:
        """Returns the final answer. After NeedsApproval, call it again on the saved conversation."""
        setbacks, asked_again, news = 0, False, self._changed_instructions()
        while True:
            for call in self.conversation.unanswered():
                self._answer(call)
            if news:
                self.conversation.messages.append(user(news))
            reply, news = self._ask(), ""
            if reply.stop_reason not in ("end_turn", "stop_sequence", "tool_use"):
                setbacks += 1
                if setbacks > MAX_SETBACKS:
                    raise ModelError(f"the model stopped with {reply.stop_reason} {setbacks} times in a row")
                self._recover(reply)
            elif reply.calls:
                self._keep(reply)
                setbacks, self._said = 0, ""
            elif answer := self._said + reply.text:
                self._keep(reply)
                return answer
            elif asked_again:
                remedy = "see what it did with `gee logs`, and say in its instructions what to report"
                self.gate.run.trail.problem("answer", "the model gave no answer, though asked twice", remedy)
                return ""
            else:
                asked_again, news = True, _NO_ANSWER

    def _changed_instructions(self) -> str:
        """After a wait the system prompt stays as it was, so what has changed in it is told in a message."""
        if self.conversation.frame is None:
            return ""
        old, new = (
            re.split(r"\n\n(?=# )", "\n\n".join(parts[:_INSTRUCTION_PARTS]))
            for parts in (self.conversation.frame.system, self.brief())
        )
        changed = [section for section in new if section not in old]
        return "\n\n".join([_CHANGED, *changed]) if changed else ""

    def _answer(self, call: ToolCall) -> None:
        text, failed = self.gate.call(call)
        same = json.dumps([call.name, call.input], sort_keys=True)
        if failed:
            self._failures[same] += 1
        elif TOOLS.get(call.name) == "reads" and call.name != "Task":  # It mends no other call.
            del self._failures[same]
        else:
            self._failures.clear()
        if (times := self._failures[same]) >= REPEATS_TOLD:
            text += (
                f"\n\n[This same call has now failed {times} times. Do not repeat it: change it, or stop.]"
            )
        self.conversation.answer(call, text, failed)
        if times >= REPEATS_STOPPED:
            reason = f"the same call failed {times} times: {headline(call.name, call.input)}"
            self.gate.run.trail.problem("repeats", reason, "`gee logs` shows why that call fails")
            raise Stop(reason)

    def _ask(self) -> Reply:
        models, dropped = self.gate.run.models, False
        if self._counted and self._counted[1] > models.find(self.model).window * _FULL:
            self._compact()
        while True:
            request = self._request()
            try:
                reply = models.complete(request, self.purpose, self.model, self.on_line)
            except TooLong:
                if not self._compact():
                    raise
            except TooManyTools as refusal:
                if refusal.most >= len(request.tools):
                    raise
                self._most_tools = refusal.most
            except ThinkingRefused:
                if dropped:
                    raise
                dropped, self._counted = True, None
                self.conversation.drop_thinking()
                self.gate.run.trail.record(Retried(), "the API refused earlier thinking, so it was dropped")
            else:
                self._counted = (len(request.messages), reply.tokens.input) if reply.measured else None
                return reply

    def _request(self) -> Request:
        conversation, model = self.conversation, self.gate.run.models.find(self.model)
        if conversation.frame is None:
            conversation.drop_thinking()
            conversation.frame = Frame(list(self.brief()), self.gate.offered())
        tools = self._tools_within(conversation.frame.tools, self._most_tools or model.most_tools)
        missing = [f"{_LEFT_OUT} {listing(self._left_out)}"] if self._left_out else []
        return Request(
            list(conversation.messages),
            [*conversation.frame.system, *missing],
            tools,
            max_tokens=min(self._max_tokens, int(model.window * round(1 - _FULL, 2))),
            counted=self._counted,
            cache=True,
            effort="low" if self._low_effort else None,
            notes=model.thinks,
        )

    def _tools_within(self, tools: list[ToolDefinition], most: int | None) -> list[ToolDefinition]:
        """An API refuses a whole request for one tool too many, so the last MCP tools are left out."""
        ours_first = sorted((tool.name for tool in tools), key=lambda name: bool(mcp_server_of(name)))
        left_out = ours_first[most:] if most else []
        if left_out and left_out != self._left_out:
            self.gate.run.trail.problem(
                "tools",
                f"its model takes {most} tools, so it goes without {count(len(left_out), 'tool')}: "
                f"{listing(left_out)}",
                "deny the tools that the Gee does not need, in `permissions.tools`",
            )
        self._left_out = left_out
        return [tool for tool in tools if tool.name not in left_out]

    def _keep(self, reply: Reply) -> None:
        if reply.parts:
            self.conversation.messages.append(Message("assistant", reply.parts))
            if self._counted:
                # Thinking is billed in full when it is sent back, though we hold only its summary.
                self._counted = self._counted[0], self._counted[1] + reply.tokens.output

    def _recover(self, reply: Reply) -> None:
        match reply.stop_reason:
            case "max_tokens" if not reply.text and not reply.calls:
                self._leave_room_to_answer()
            case "max_tokens":
                self._continue_after_cut(reply)
            case "pause_turn":
                self._keep(reply)
                self._said += reply.text
            case "schema_enforcement_failed":
                self.gate.run.trail.record(Retried(), "the reply did not match its schema, and was discarded")
            case "model_context_window_exceeded":
                if not self._compact():
                    raise TooLong("the prompt leaves the model no room to reply", "shorten the instructions")
            case "refusal":
                raise ModelError(
                    MODEL_DECLINED + (f" ({reply.refusal})" if reply.refusal else ""),
                    "reword its instructions or the task, or drop a message with `gee comms dismiss`",
                )
            case unknown:
                raise ModelError(f"the model stopped for an unknown reason: {unknown}", "upgrade gee")

    def _leave_room_to_answer(self) -> None:
        """Thinking took the whole reply. The same request again would only cost the same again."""
        if self._max_tokens < ROOMY_OUTPUT_TOKENS:
            self._max_tokens, change = ROOMY_OUTPUT_TOKENS, "more room"
        elif not self._low_effort and self.gate.run.models.find(self.model).thinks:
            self._low_effort, change = True, "less effort"
        else:
            remedy = "give it a smaller task, or raise its cost limits, which bound the length of a reply"
            raise ModelError("the model's thinking filled every reply, so it never answered", remedy)
        self.gate.run.trail.record(Retried(), f"thinking filled the reply; trying again with {change}")

    def _continue_after_cut(self, reply: Reply) -> None:
        self._keep(reply)
        for call in reply.calls:
            unrun = f"{_CUT_OFF} None of its calls was run. Send them again, in smaller pieces."
            self.conversation.answer(call, unrun, is_error=True)
        if not reply.calls:
            self._said += reply.text
            self.conversation.messages.append(user(f"{_CUT_OFF} Go on from exactly where it ended."))

    def _compact(self) -> bool:
        self._counted = None
        shrunk = self.conversation.compact()
        if shrunk:
            self.conversation.frame = None
            self.gate.run.trail.record(Compacted(), "the conversation was cut down to fit the context")
        return shrunk
