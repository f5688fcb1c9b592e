"""The messages of one agent, and how they are cut down when they outgrow the context."""

from dataclasses import dataclass, field

from reconciler.runtime.agent.tool import ToolResult
from reconciler.runtime.llm.messages import Block, Message, cached, encoded, text_block, user
from reconciler.runtime.tools.headline import headline
from reconciler.text import shorten

_DIGEST = "[Earlier steps were removed to fit the context. In outline:]"
_DIGEST_CHARACTERS = 8_000
_CLIPPED_CHARACTERS = 2_000
_THINKING = ("thinking", "redacted_thinking")


@dataclass
class Conversation:
    """Plain JSON values: `vars()` saves it and `Conversation(**saved)` brings it back."""

    messages: list[Message] = field(default_factory=list)
    results: list[Block] = field(default_factory=list)
    """Answers so far to the calls in the last message."""
    task: str = ""
    """The latest thing that was asked, which no compaction may lose."""

    def ask(self, text: str) -> None:
        """Add a user's turn. Calls that an earlier activation left open are closed, never replayed."""
        for use in self.unanswered():
            self.answer(use, ToolResult("This call was interrupted, and may or may not have run.", True))
        self.messages.append(user(text))
        self.task = text

    def unanswered(self) -> list[Block]:
        if not self.messages or self.messages[-1]["role"] != "assistant":
            return []
        calls = [block for block in self.messages[-1]["content"] if block["type"] == "tool_use"]
        return calls[len(self.results) :]

    def answer(self, use: Block, result: ToolResult) -> None:
        content = result.text if result.text.strip() else "(no output)"
        self.results.append(
            {"type": "tool_result", "tool_use_id": use["id"], "content": content, "is_error": result.is_error}
        )
        if not self.unanswered():
            self.messages.append({"role": "user", "content": self.results})
            self.results = []

    def for_request(self) -> list[Message]:
        """With the end marked, so that the next call reads all of this from the cache."""
        *earlier, last = self.messages
        if last["role"] != "user":
            return list(self.messages)
        *blocks, final = last["content"]
        return [*earlier, {**last, "content": [*blocks, cached(final)]}]

    def drop_thinking(self) -> None:
        """The API refuses a thinking block once anything before it, such as the prompt, has changed."""
        self.messages = [
            {**message, "content": content}
            for message in self.messages
            if (content := [block for block in message["content"] if block["type"] not in _THINKING])
        ]

    def compact(self) -> bool:
        """Outline the older half; if that saves little, clip long results. False if neither helps."""
        before = len(encoded(self.messages))
        self.drop_thinking()
        turns = [index for index, message in enumerate(self.messages) if message["role"] == "assistant"][1:]
        if turns:
            small = (index for index in turns if len(encoded(self.messages[index:])) <= before // 2)
            self._outline_before(next(small, turns[-1]))
        if len(encoded(self.messages)) > before * 3 // 4:
            self.messages = [{**one, "content": list(map(_clipped, one["content"]))} for one in self.messages]
        return bool(turns) or len(encoded(self.messages)) < before

    def _outline_before(self, cut: int) -> None:
        first, kept = self.messages[0], self.messages[cut:]
        opening = [block for block in first["content"] if not block["text"].startswith(_DIGEST)]
        earlier = [block["text"].removeprefix(_DIGEST) for block in first["content"] if block not in opening]
        steps = [_outlined(block) for message in self.messages[1:cut] for block in message["content"]]
        outline = "\n".join(filter(None, [*earlier, *steps]))[-_DIGEST_CHARACTERS:]
        if user(self.task) in self.messages[1:cut]:
            opening = [text_block(self.task)]
        self.messages = [{"role": "user", "content": [*opening, text_block(f"{_DIGEST}\n{outline}")]}, *kept]


def _outlined(block: Block) -> str:
    if block["type"] == "tool_use":
        return f"- called {headline(block['name'], block['input'])}"
    if block["type"] == "tool_result":
        return f"  -> {shorten(' '.join(block['content'].split()), 120)}"
    return f"- said: {shorten(block['text'], 400)}" if block["type"] == "text" else ""


def _clipped(block: Block) -> Block:
    if block["type"] != "tool_result" or len(block["content"]) <= 2 * _CLIPPED_CHARACTERS:
        return block
    return {**block, "content": block["content"][:_CLIPPED_CHARACTERS] + "\n[cut to fit the context]"}
