"""Our messages as pydantic-ai spells them, and back."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from reconciler.runtime.llm.messages import (
    Broken,
    Message,
    Opaque,
    Part,
    Reply,
    Request,
    Text,
    ToolCall,
    ToolOutput,
    check_calls,
    tool_input,
)
from reconciler.runtime.state.spend import MICRO, Tokens

_THOUGHT_FIELDS = ("content", "id", "signature", "provider_name", "provider_details")
# Gemini signs its thinking on the text or the call that follows it, and OpenAI ties it to that part's id.
_NEXT_PART = "next_part"
_SIGNS_CALLS = re.compile(r"google/gemini-(?![12]\b)")
_SUBSCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_NAMED_SUBSCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal", "error": "schema_enforcement_failed"}


def _whole(text: str) -> str:
    """Half a character could not be sent."""
    return text.encode(errors="replace").decode()


def parameters_of(request: Request, marks_cache: bool) -> ModelRequestParameters:
    """With `marks_cache`, the system prompt goes here in parts, so that the first can be cached alone."""
    tools = [
        ToolDefinition(
            name=tool.name,
            description=_whole(tool.description),
            parameters_json_schema={"properties": {}, **_with_items(tool.input_schema)},
            strict=False,
        )
        for tool in request.tools
    ]
    parts = [ai.InstructionPart(_whole(text), dynamic=place > 0) for place, text in enumerate(request.system)]
    return ModelRequestParameters(function_tools=tools, instruction_parts=parts if marks_cache else None)


def _with_items(schema: Any) -> Any:
    """OpenAI refuses a whole request for one array that does not say what it holds."""
    if isinstance(schema, list):
        return [_with_items(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    filled = dict(schema)
    for key, value in schema.items():
        if key in _SUBSCHEMAS:
            filled[key] = _with_items(value)
        elif key in _NAMED_SUBSCHEMAS and isinstance(value, dict):
            filled[key] = {name: _with_items(inner) for name, inner in value.items()}
    kind = schema.get("type")
    if kind == "array" or (isinstance(kind, list) and "array" in kind):
        filled.setdefault("items", {})
    return filled


def history_of(request: Request, provider: str, model_id: str, marks_cache: bool) -> list[ai.ModelMessage]:
    history: list[ai.ModelMessage] = []
    if request.system and not marks_cache:  # As one, since many local models' templates take no second.
        history.append(ai.ModelRequest([ai.SystemPromptPart(_whole("\n\n".join(request.system)))]))
    called: dict[str, str] = {}
    for message in request.messages:
        called |= {part.id: part.name for part in message.parts if isinstance(part, ToolCall)}
        if message.role == "user":
            history.append(ai.ModelRequest(list(_told(message, called))))
        elif said := list(_said(message, provider)):
            history.append(ai.ModelResponse(said))
    if _SIGNS_CALLS.search(model_id):
        _end_turn_after_unsigned_calls(history)
    return history


def _end_turn_after_unsigned_calls(history: list[ai.ModelMessage]) -> None:
    """Gemini wants a signature on each call since the user last spoke, and a compaction drops them."""
    for index in reversed(range(len(history))):
        parts = history[index].parts
        if any(isinstance(part, ai.UserPromptPart) for part in parts):
            return
        calls = [part for part in parts if isinstance(part, ai.ToolCallPart)]
        thoughts = [part for part in parts if isinstance(part, ai.ThinkingPart) and part.signature]
        if calls and not (thoughts or calls[0].provider_details):
            history.insert(index + 2, ai.ModelRequest([ai.UserPromptPart("Go on.")]))
            return


def _told(message: Message, called: dict[str, str]) -> Iterator[ai.ModelRequestPart]:
    for part in message.parts:
        if isinstance(part, Text):
            yield ai.UserPromptPart(_whole(part.text))
        elif isinstance(part, ToolOutput):
            yield ai.ToolReturnPart(
                called[part.call_id],
                _whole(part.text),
                part.call_id,
                outcome="failed" if part.is_error else "success",
            )


def _said(message: Message, provider: str) -> Iterator[ai.ModelResponsePart]:
    signed: dict[str, Any] = {}
    for part in message.parts:
        if isinstance(part, Text):
            yield ai.TextPart(_whole(part.text), **signed)
        elif isinstance(part, ToolCall):
            yield ai.ToolCallPart(part.name, part.input, part.id, **signed)
        own = part.data if isinstance(part, Opaque) and part.provider == provider else {}
        signed = own.get(_NEXT_PART, {})
        if own and not signed:
            yield ai.ThinkingPart(**own)


def reply_of(response: ai.ModelResponse, provider: str) -> Reply:
    details, usage = response.provider_details or {}, response.usage
    # `finish_reason` is "stop" even for a stream that was cut; the details hold what the server said.
    if not details.get("finish_reason") and response.finish_reason != "content_filter":
        raise Broken("the model's reply broke off before its end")
    parts = [ours for part in response.parts for ours in _parts(part, provider)]
    if details.get("finish_reason") == "max_output_tokens":  # OpenAI refuses reasoning that leads nowhere.
        while parts and isinstance(parts[-1], Opaque):
            parts.pop()
    check_calls(parts)
    natural = "tool_use" if any(isinstance(part, ToolCall) for part in parts) else "end_turn"
    stop_reason = _STOP_REASONS.get(response.finish_reason or "", natural)
    why = details.get("refusal") or details.get("block_reason") or details.get("finish_reason")
    # Some servers count reasoning apart from the completion, of which it then cannot be a part.
    reasoning = usage.details.get("reasoning_tokens", 0)
    output = usage.output_tokens + (reasoning if reasoning > usage.output_tokens else 0)
    return Reply(
        parts,
        stop_reason,
        Tokens(usage.input_tokens, output, usage.cache_read_tokens, usage.cache_write_tokens),
        refusal=str(why) if stop_reason == "refusal" else "",
        measured=usage.input_tokens > 0 and (output > 0 or not parts) and not usage.unmeasured_requests,
        charged=math.ceil((usage.cost or 0) * MICRO) if "cost" in details else 0,
    )


def _parts(part: ai.ModelResponsePart, provider: str) -> Iterator[Part]:
    if isinstance(part, ai.ThinkingPart):
        yield Opaque(provider, {name: getattr(part, name) for name in _THOUGHT_FIELDS}, is_thinking=True)
    elif isinstance(part, ai.ToolCallPart) or (isinstance(part, ai.TextPart) and part.content.strip()):
        if part.provider_details or (part.id and part.provider_name):
            signed = {name: getattr(part, name) for name in ("id", "provider_name", "provider_details")}
            yield Opaque(provider, {_NEXT_PART: signed}, is_thinking=True)
        if isinstance(part, ai.TextPart):
            yield Text(part.content)
        else:
            raw = part.args if isinstance(part.args, str) else json.dumps(part.args or {})
            yield ToolCall(part.tool_call_id, part.tool_name, tool_input(raw or "{}"))
