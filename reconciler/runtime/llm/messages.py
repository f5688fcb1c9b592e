"""What is sent to the model and what comes back, as plain JSON values."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from reconciler.diagnostics import GeeError
from reconciler.runtime.state.spend import Tokens

Block = dict[str, Any]
Message = dict[str, Any]

MAX_OUTPUT_TOKENS = 16_000
# The API adds instructions of its own, most of them about tools.
_API_OVERHEAD_TOKENS = 1_000
# Tool input that was not a JSON object is kept under this key, for the gate to refuse.
UNPARSED = "INVALID_JSON"


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def user(text: str) -> Message:
    return {"role": "user", "content": [text_block(text)]}


def cached(block: Block) -> Block:
    """Mark the end of a prefix that is worth caching."""
    return {**block, "cache_control": {"type": "ephemeral"}}


def encoded(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    system: Sequence[Block] = ()
    tools: Sequence[Block] = ()
    max_tokens: int = MAX_OUTPUT_TOKENS
    counted: tuple[int, int] | None = None
    """From the last call: this many messages, with the same system and tools, came to this many tokens."""

    def input_ceiling(self) -> int:
        """The most input tokens that it can be: a token is at least a byte."""
        if self.counted is None:
            return len(encoded([self.system, self.tools, self.messages])) + _API_OVERHEAD_TOKENS
        messages, tokens = self.counted
        return tokens + len(encoded(self.messages[messages:]))


@dataclass(frozen=True)
class Reply:
    content: list[Block]
    stop_reason: str
    tokens: Tokens

    @property
    def text(self) -> str:
        return "\n".join(block["text"] for block in self.content if block["type"] == "text")

    @property
    def calls(self) -> list[Block]:
        return [block for block in self.content if block["type"] == "tool_use"]


class ModelError(GeeError):
    """A call that brought no reply."""


class TooLong(ModelError):
    """The request does not fit the model's context."""


class Transient(ModelError):
    """Worth another attempt."""

    def __init__(self, message: str, remedy: str = "", retry_after: float | None = None) -> None:
        super().__init__(message, remedy)
        self.retry_after = retry_after


class Broken(Transient):
    """The API may have done, and billed, some of the work."""


class Client(Protocol):
    def stream(
        self, model_id: str, request: Request, check: Callable[[], None], on_text: Callable[[str], None]
    ) -> Reply:
        """One attempt. `check` is called often, and raises to give up."""
