"""Noticing a prompt that a server has cut. Ollama and LM Studio drop what does not fit, and answer anyway."""

import re
from collections.abc import Iterator

from reconciler.runtime.llm.messages import Request, Text, ToolOutput, encoded

# No context is shorter, so a lower count is a server's way of counting, and no sign of a cut.
_SHORTEST_CONTEXT = 1024
_USUAL_BYTES_PER_TOKEN, _MOST_CHARACTERS_PER_TOKEN = 3.5, 6


def was_cut(request: Request, tokens_read: int, context_length: int | None) -> bool:
    """`context_length` is the server's own figure, if it gives one."""
    if context_length is None:
        return _SHORTEST_CONTEXT <= tokens_read < _fewest_tokens(request)
    if tokens_read >= context_length or tokens_read < _fewest_tokens(request):
        return True
    # The first message to go is the task, which may be too short to show in the count.
    return len(request.messages) > 1 and _likely_tokens(request) > context_length


def _texts(request: Request) -> Iterator[str]:
    yield from request.system
    yield from (tool.description for tool in request.tools)
    for message in request.messages:
        yield from (part.text for part in message.parts if isinstance(part, Text | ToolOutput))


def _fewest_tokens(request: Request) -> int:
    text = " ".join(_texts(request))
    return min(len(re.findall(r"\w+", text)), len(text) // _MOST_CHARACTERS_PER_TOKEN)


def _likely_tokens(request: Request) -> float:
    if request.counted is None:
        return len(encoded([request.system, request.tools, request.messages])) / _USUAL_BYTES_PER_TOKEN
    messages, tokens = request.counted
    added = [message for message in request.messages[messages:] if message.role == "user"]
    return tokens + len(encoded(added)) / _USUAL_BYTES_PER_TOKEN
