"""Anthropic's prompt cache, by its documented rules, for a scripted API that bills as the real one does.

- A prompt is its tools, then its system blocks, then its messages. Only an exact prefix can be read, and
  only by the same model.
- A prefix is written where a block has `cache_control`, unless it is shorter than the model's minimum.
- From each such block, the 20 positions up to it are searched for the longest prefix that was written.
- An entry lasts five minutes from its last use.

A token is taken to be four bytes of JSON.
"""

import hashlib
import json
import threading
from typing import NamedTuple

BYTES_PER_TOKEN = 4
LOOKBACK_BLOCKS = 20
LIFETIME_SECONDS = 300
# The figures for Sonnet 5, Opus 5 and Haiku 4.5.
FEWEST_TOKENS = {"sonnet": 1024, "opus": 512, "haiku": 4096}


class InputTokens(NamedTuple):
    plain: int
    written: int
    read: int


class Prefix(NamedTuple):
    digest: str
    tokens: int
    is_marked: bool


def prefixes(request):
    """One for each block."""
    blocks = [("tool", tool) for tool in request.get("tools", [])]
    blocks += [("system", block) for block in request.get("system", [])]
    blocks += [(message["role"], block) for message in request["messages"] for block in message["content"]]
    digest, size = hashlib.sha256(request["model"].encode()), 0
    for place, block in blocks:
        content = {key: value for key, value in block.items() if key != "cache_control"}
        text = json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode()
        digest.update(place.encode() + text)
        size += len(text)
        yield Prefix(digest.hexdigest(), size // BYTES_PER_TOKEN, "cache_control" in block)


class PromptCache:
    def __init__(self):
        self._last_used = {}
        self._lock = threading.Lock()

    def bill(self, request, now):
        """`now` is in seconds."""
        found = list(prefixes(request))
        fewest = FEWEST_TOKENS[request["model"].split("-")[1]]
        marks = [index for index, prefix in enumerate(found) if prefix.is_marked and prefix.tokens >= fewest]
        searched = [prefix for mark in marks for prefix in found[: mark + 1][-LOOKBACK_BLOCKS:]]
        with self._lock:
            hits = [prefix for prefix in searched if self._holds(prefix, now)]
            for prefix in (*hits, *(found[mark] for mark in marks)):
                self._last_used[prefix.digest] = now
        read = max((prefix.tokens for prefix in hits), default=0)
        cached = found[marks[-1]].tokens if marks else 0
        return InputTokens(found[-1].tokens - cached, cached - read, read)

    def _holds(self, prefix, now):
        return prefix.digest in self._last_used and now - self._last_used[prefix.digest] <= LIFETIME_SECONDS
