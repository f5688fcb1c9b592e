"""The tool loop: ask the model, pass its calls through the gate, and again, until it has finished."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reconciler.runtime.agent.gate import Gate
from reconciler.runtime.llm.conversation import Conversation
from reconciler.runtime.llm.messages import Message, ModelError, Reply, Request, TooLong, user
from reconciler.runtime.state.payloads import Compacted, Retried

MAX_SETBACKS = 5
_FULL = 0.8
_CUT_OFF = "Your reply reached the output limit and was cut off."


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
    _system: Sequence[str] = ()
    _counted: tuple[int, int] | None = None
    _said: str = ""

    def converse(self) -> str:
        """Returns the final answer. After NeedsApproval, call it again on the saved conversation."""
        self.conversation.drop_thinking()
        setbacks, self._counted, self._system = 0, None, self.brief()
        while True:
            for call in self.conversation.unanswered():
                self.conversation.answer(call, *self.gate.call(call))
            reply = self._ask()
            if reply.stop_reason in ("end_turn", "stop_sequence", "tool_use"):
                self._keep(reply)
                if not reply.calls:
                    return self._said + reply.text
                setbacks, self._said = 0, ""
                continue
            setbacks += 1
            if setbacks > MAX_SETBACKS:
                raise ModelError(f"the model stopped with {reply.stop_reason} {setbacks} times in a row")
            self._recover(reply)

    def _ask(self) -> Reply:
        models = self.gate.run.models
        if self._counted and self._counted[1] > models.find(self.model).window * _FULL:
            self._compact()
        while True:
            messages = list(self.conversation.messages)
            request = Request(messages, self._system, self.gate.offered(), counted=self._counted, cache=True)
            try:
                reply = models.complete(request, self.purpose, self.model, self.on_line)
            except TooLong:
                if not self._compact():
                    raise
            else:
                self._counted = len(messages), reply.tokens.input
                return reply

    def _keep(self, reply: Reply) -> None:
        if reply.parts:
            self.conversation.messages.append(Message("assistant", reply.parts))
            if self._counted:
                # Thinking is billed in full when it is sent back, though we hold only its summary.
                self._counted = self._counted[0], self._counted[1] + reply.tokens.output

    def _recover(self, reply: Reply) -> None:
        match reply.stop_reason:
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
                    "the model declined to go on",
                    "reword its instructions or the task, or drop a message with `gee comms dismiss`",
                )
            case unknown:
                raise ModelError(f"the model stopped for an unknown reason: {unknown}", "upgrade gee")

    def _continue_after_cut(self, reply: Reply) -> None:
        if not reply.text and not reply.calls:
            self.conversation.messages.append(user(f"{_CUT_OFF} Think less before you act."))
            return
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
            self._system = self.brief()
            self.gate.run.trail.record(Compacted(), "the conversation was cut down to fit the context")
        return shrunk
