"""What is sent to a model and what comes back, in a form that belongs to no provider."""

import json
import queue
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Protocol, TypeVar

from pydantic import Field
from pydantic_core import from_json

from reconciler.diagnostics import Unavailable
from reconciler.runtime.llm.prices import Model
from reconciler.runtime.state.spend import Tokens
from reconciler.text import shorten

MAX_OUTPUT_TOKENS = 16_000
# What a model gets once it has spent all of the above on thinking.
ROOMY_OUTPUT_TOKENS = 64_000
# The API adds instructions of its own, most of them about tools.
_API_OVERHEAD_TOKENS = 1_000
# Tool input that was not a JSON object is kept under this key, for the gate to refuse.
UNPARSED = "INVALID_JSON"
CONNECT_SECONDS, SILENT_SECONDS = 10, 300


@dataclass(frozen=True)
class Text:
    text: str
    type: Literal["text"] = "text"


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    input: dict[str, Any]
    type: Literal["tool_call"] = "tool_call"


@dataclass(frozen=True)
class ToolOutput:
    call_id: str
    text: str
    is_error: bool = False
    type: Literal["tool_output"] = "tool_output"


@dataclass(frozen=True)
class Opaque:
    """What only its provider understands, such as signed thinking. It goes back to that one, unchanged."""

    provider: str
    data: dict[str, Any]
    is_thinking: bool = False
    type: Literal["opaque"] = "opaque"


Part = Annotated[Text | ToolCall | ToolOutput | Opaque, Field(discriminator="type")]


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    parts: Annotated[list[Part], Field(min_length=1)]


@dataclass(frozen=True)
class ToolDefinition:
    name: str
    description: str
    input_schema: dict[str, Any]


def user(text: str) -> Message:
    return Message("user", [Text(text)])


def encoded(value: object) -> bytes:
    """Messages as JSON, to measure them."""
    return json.dumps(value, ensure_ascii=False, default=vars).encode(errors="replace")


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    system: Sequence[str] = ()
    tools: Sequence[ToolDefinition] = ()
    max_tokens: int = MAX_OUTPUT_TOKENS
    counted: tuple[int, int] | None = None
    """From the last call: this many messages, with the same system and tools, came to this many tokens."""
    cache: bool = False
    """Whether later calls will begin with the first parts of `system`, or with all of these messages."""
    effort: str | None = None
    notes: bool = False
    """Whether to ask for the notes that a model writes between its tool calls."""
    max_price: tuple[float, float] | None = None
    """For a router: the most that its host may charge for a million input and output tokens, in dollars."""

    def input_ceiling(self) -> int:
        """The most input tokens that it can be: a token is at least a byte."""
        if self.counted is None:
            return len(encoded([self.system, self.tools, self.messages])) + _API_OVERHEAD_TOKENS
        messages, tokens = self.counted
        return tokens + len(encoded(self.messages[messages:]))


@dataclass(frozen=True)
class Reply:
    parts: list[Part]
    stop_reason: str
    tokens: Tokens
    notes: str = ""
    geo: str = ""
    """Where it was computed, which bears on the price."""
    refusal: str = ""
    """Why the model declined, if it says."""
    measured: bool = True
    """False if the server did not say how many tokens it used."""
    charged: int = 0
    """What a router says that it cost, in millionths of a dollar. Its hosts' prices differ."""

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


class ModelError(Unavailable):
    """A call that brought no reply."""

    billed: Tokens | None = Tokens()
    """What it cost. None if that is not known, so that its worst case stays spent."""


class ThinkingRefused(ModelError):
    """The API does not accept thinking from earlier in the conversation."""


class TooLong(ModelError):
    """The request does not fit the model's context."""


class TooManyTools(ModelError):
    def __init__(self, message: str, most: int) -> None:
        super().__init__(message, "deny the tools that the Gee does not need, in `permissions.tools`")
        self.most = most


class NotSent(ModelError):
    """Refused on this host. It cost nothing, and another attempt would end the same way."""

    def __init__(self, cause: BaseException, remedy: str) -> None:
        why = shorten(str(cause), 500) or type(cause).__name__
        super().__init__(f"the request to the model could not be sent: {why}", remedy)


class Transient(ModelError):
    """Worth another attempt."""

    def __init__(self, message: str, remedy: str = "", retry_after: float | None = None) -> None:
        super().__init__(message, remedy)
        self.retry_after = retry_after


class Broken(Transient):
    """The API may have done, and billed, some of the work."""

    billed: Tokens | None = None


_TOO_LONG = re.compile(
    r"(prompt|input) is too long|context (limit|size|length|window)|exceeds the maximum number of tokens"
    r"|tokens exceed the configured limit|maximum prompt length",
    re.IGNORECASE,
)
_THINKING_REFUSED = re.compile(
    r"`(redacted_)?thinking` block|encrypted.content|type 'reasoning'|Item with id '|thought.signature",
    re.IGNORECASE,
)
_TOO_MANY_TOOLS = re.compile(r"'tools'.{0,60}?maximum (?:length|number of items is) (\d+)")


def failure_of(status: int, message: str, headers: Mapping[str, str], remedy: str) -> ModelError:
    """What an API's refusal means, whoever the provider is."""
    if status == 413 or (status not in (401, 403, 429) and _TOO_LONG.search(message)):
        return TooLong(message, "shorten the Gee's instructions, or set the model's `context_window`")
    if status in (400, 404) and _THINKING_REFUSED.search(message):
        return ThinkingRefused(message)
    if status == 400 and (limit := _TOO_MANY_TOOLS.search(message)):
        return TooManyTools(message, int(limit[1]))
    if status == 404 and "max price" in message:
        return ModelError(message, "raise the model's `usd_per_mtok` to what OpenRouter charges for it")
    retry = {"true": True, "false": False}.get(headers.get("x-should-retry", ""))
    if retry or (retry is None and (status in (408, 409, 429) or status >= 500)):
        asked = headers.get("retry-after", "")
        return Transient(
            message, "try again later", float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else None
        )
    return ModelError(message, remedy)


def lost_connection(error: BaseException, address_setting: str) -> ModelError:
    """A request that never reached the server cost nothing. Any other may have."""
    import httpx2

    cause = error
    while cause.__cause__ and not isinstance(cause, httpx2.HTTPError):
        cause = cause.__cause__
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return Transient(f"cannot reach the model's API: {cause}", f"check the network and {address_setting}")
    if isinstance(cause, httpx2.UnsupportedProtocol | httpx2.InvalidURL):
        return NotSent(cause, f"check {address_setting}")
    return Broken(f"the model's reply broke off: {shorten(str(cause), 500) or type(cause).__name__}")


def tool_input(raw: str) -> dict[str, Any]:
    try:
        # It refuses what could be neither stored nor sent back: deep nesting, half a character, 1e999.
        parsed = from_json(raw)
        json.dumps(parsed, allow_nan=False)
    except ValueError:
        parsed = None
    return parsed if isinstance(parsed, dict) else {UNPARSED: shorten(raw, 2000)}


def check_calls(parts: Sequence[Part]) -> None:
    """Raises TypeError unless each call has a name and an id of its own, without which it has no answer."""
    calls = [part for part in parts if isinstance(part, ToolCall)]
    named = all(isinstance(text, str) and text for call in calls for text in (call.id, call.name))
    if not named or len({call.id for call in calls}) < len(calls):
        raise TypeError("a tool call lacks its name, or an id of its own")


_Arrival = TypeVar("_Arrival")


def next_arrival(arrivals: queue.SimpleQueue[_Arrival], check: Callable[[], None]) -> _Arrival:
    while True:
        check()
        with suppress(queue.Empty):
            return arrivals.get(timeout=0.1)


class Client(Protocol):
    def try_key(self) -> bool:
        """List the models, which is free. False if the server has no such list, as the clouds do not."""

    def check_model(self, model: Model) -> None:
        """Raise for whatever would keep a Gee from using it, as far as that can be seen for free."""

    def stream(
        self, model_id: str, request: Request, check: Callable[[], None], on_text: Callable[[str], None]
    ) -> Reply:
        """One attempt. `check` is called often, and raises to give up."""
