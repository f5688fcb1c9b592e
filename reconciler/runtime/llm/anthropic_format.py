"""Our messages as Anthropic's Messages API spells them, and back. It does not import the SDK."""

from typing import Any

from reconciler.resources.tools import SANDBOX_TOOLS
from reconciler.runtime.llm.messages import Opaque, Part, Request, Text, ToolCall, ToolOutput

PROVIDER = "anthropic"
_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
# The API takes four marks, and the last message has one.
_MOST_SHARED_MARKS = 3

Block = dict[str, Any]


def request_body(request: Request) -> dict[str, Any]:
    system: list[Block] = [{"type": "text", "text": text} for text in request.system]
    messages: list[dict[str, Any]] = [
        {"role": message.role, "content": content}
        for message in request.messages
        if (content := [block for block in map(_block, message.parts) if block])
    ]
    tools: list[Block] = [dict(vars(tool)) for tool in request.tools]
    # The ends of what is shared by every Gee, by replicas, and by one Gee's activations.
    common = [tool for tool in tools if tool["name"] in SANDBOX_TOOLS]
    ends = [*common[-1:], *system[:1], *system[2:3], *system[1:2]]
    for block in ends[:_MOST_SHARED_MARKS] if request.cache else ():
        block.update(_CACHE_MARK)
    if request.cache and messages[-1]["role"] == "user":
        messages[-1]["content"][-1] |= _CACHE_MARK
    body: dict[str, Any] = {"messages": messages, "system": system, "tools": tools}
    body |= {"output_config": request.effort and {"effort": request.effort}}
    return {key: value for key, value in body.items() if value}


def _block(part: Part) -> Block | None:
    match part:
        case Text():
            return {"type": "text", "text": part.text}
        case ToolCall():
            return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.input}
        case ToolOutput():
            about = {"tool_use_id": part.call_id, "content": part.text, "is_error": part.is_error}
            return {"type": "tool_result", **about}
        case Opaque():
            return dict(part.data) if part.provider == PROVIDER else None


def part_of(block: Block) -> Part:
    """Raises KeyError for a block that lacks what its type must have."""
    match block["type"]:
        case "text":
            return Text(block["text"])
        case "tool_use":
            return ToolCall(block["id"], block["name"], block["input"])
        case "tool_result":
            return ToolOutput(block["tool_use_id"], block["content"], block["is_error"])
        case other:
            return Opaque(PROVIDER, block, is_thinking=other in ("thinking", "redacted_thinking"))
