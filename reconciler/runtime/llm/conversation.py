"""The messages of one agent: how they grow, how they are cut down to fit the context, how they are saved."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter

from reconciler.diagnostics import GeeError
from reconciler.runtime.llm.anthropic_format import part_of
from reconciler.runtime.llm.headline import headline
from reconciler.runtime.llm.messages import (
    Message,
    Opaque,
    Part,
    Text,
    ToolCall,
    ToolDefinition,
    ToolOutput,
    encoded,
    user,
)
from reconciler.text import shorten

FORMAT = 2
_DIGEST = "[Earlier steps were removed to fit the context. In outline:]"
_SKILL_TOOL = "Skill"
_SKILLS_REMOVED = "[The instructions of these skills were removed too. Load again each that you still need:]"
_CUT = "[cut to fit the context]"
_SKILL_CUT = "[cut to fit the context. Load this skill again before you go on with it]"
_DIGEST_CHARACTERS = 8_000
_CLIPPED_CHARACTERS = 2_000


@dataclass(frozen=True)
class Frame:
    """The system prompt and the tools. A model's thinking is valid only after the very ones that it saw."""

    system: list[str]
    tools: list[ToolDefinition]


@dataclass
class Conversation:
    messages: list[Message] = field(default_factory=list)
    results: list[ToolOutput] = field(default_factory=list)
    """Answers so far to the calls in the last message."""
    task: str = ""
    """The latest thing that was asked, which no compaction may lose."""
    frame: Frame | None = None
    """Kept until the next task or compaction."""

    def ask(self, text: str) -> None:
        """Add a user's turn. Calls that an earlier activation left open are closed, never replayed."""
        for call in self.unanswered():
            self.answer(call, "This call was interrupted, and may or may not have run.", True)
        self.messages.append(user(text))
        self.task, self.frame = text, None

    def unanswered(self) -> list[ToolCall]:
        if not self.messages or self.messages[-1].role != "assistant":
            return []
        return [part for part in self.messages[-1].parts if isinstance(part, ToolCall)][len(self.results) :]

    def answer(self, call: ToolCall, text: str, is_error: bool = False) -> None:
        self.results.append(ToolOutput(call.id, text if text.strip() else "(no output)", is_error))
        if not self.unanswered():
            self.messages.append(Message("user", [*self.results]))
            self.results = []

    def drop_thinking(self) -> None:
        """The API refuses a thinking block once anything before it, such as the prompt, has changed."""
        self.messages = [
            Message(message.role, parts)
            for message in self.messages
            if (parts := [one for one in message.parts if not (isinstance(one, Opaque) and one.is_thinking)])
        ]

    def compact(self) -> bool:
        """Outline the older half; if that saves little, clip long results. False if neither helps."""
        before = len(encoded(self.messages))
        self.drop_thinking()
        turns = [index for index, message in enumerate(self.messages) if message.role == "assistant"][1:]
        if turns:
            small = (index for index in turns if len(encoded(self.messages[index:])) <= before // 2)
            self._outline_before(next(small, turns[-1]))
        if len(encoded(self.messages)) > before * 3 // 4:
            skills = _skills_loaded(self.messages)
            self.messages = [
                Message(message.role, [_clipped(part, skills) for part in message.parts])
                for message in self.messages
            ]
        return bool(turns) or len(encoded(self.messages)) < before

    def _outline_before(self, cut: int) -> None:
        first = [part.text for part in self.messages[0].parts if isinstance(part, Text)]
        opening = [text for text in first if not text.startswith((_DIGEST, _SKILLS_REMOVED))]
        earlier = [text.removeprefix(_DIGEST) for text in first if text.startswith(_DIGEST)]
        steps = [_outlined(part) for message in self.messages[1:cut] for part in message.parts]
        outline = "\n".join(filter(None, [*earlier, *steps]))[-_DIGEST_CHARACTERS:]
        if user(self.task) in self.messages[1:cut]:
            opening = [self.task]
        summary = [*opening, f"{_DIGEST}\n{outline}"]
        removed = set(_skills_loaded(self.messages[:cut]).values())
        for text in first:
            if text.startswith(_SKILLS_REMOVED):
                removed.update(text.splitlines()[1:])
        if removed := removed - set(_skills_loaded(self.messages[cut:]).values()):
            summary.append("\n".join([_SKILLS_REMOVED, *sorted(removed)]))
        self.messages = [Message("user", [Text(text) for text in summary]), *self.messages[cut:]]


def _skills_loaded(messages: list[Message]) -> dict[str, str]:
    """The skill whose instructions each call brought, by the call's id."""
    parts = [part for message in messages for part in message.parts]
    answered = {part.call_id for part in parts if isinstance(part, ToolOutput) and not part.is_error}
    return {
        part.id: str(part.input.get("skill"))
        for part in parts
        if isinstance(part, ToolCall)
        and part.name == _SKILL_TOOL
        and part.id in answered
        and str(part.input.get("file", "SKILL.md")).endswith("SKILL.md")
    }


def _outlined(part: Part) -> str:
    if isinstance(part, ToolCall):
        return f"- called {headline(part.name, part.input)}"
    if isinstance(part, ToolOutput):
        return f"  -> {shorten(' '.join(part.text.split()), 120)}"
    return f"- said: {shorten(part.text, 400)}" if isinstance(part, Text) else ""


def _clipped(part: Part, skills: dict[str, str]) -> Part:
    if not isinstance(part, ToolOutput) or len(part.text) <= 2 * _CLIPPED_CHARACTERS:
        return part
    marker = _SKILL_CUT if part.call_id in skills else _CUT
    return replace(part, text=f"{part.text[:_CLIPPED_CHARACTERS]}\n{marker}")


def saved_form(conversation: Conversation) -> dict[str, Any]:
    """For a session, whose next task gets a new frame."""
    return {"format": FORMAT, **asdict(replace(conversation, frame=None))}


def read_conversation(saved: Any, name: str) -> Conversation:
    """From the JSON that any version has saved. Raises ValueError if that is damaged."""
    try:
        if format_of(saved, FORMAT, name) == 1:
            saved = from_format_1(saved)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{name} is damaged") from error
    return TypeAdapter(Conversation).validate_python(saved)


def format_of(saved: dict[str, Any], newest: int, name: str) -> int:
    """Format 1 did not say which it was."""
    version: int = saved.get("format", 1)
    if version > newest:
        raise GeeError(
            f"{name} was saved by a newer gee, in format {version}; this one reads up to {newest}",
            "upgrade gee",
        )
    return version


def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """It held messages as Anthropic's API spells them."""

    def parts(blocks: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [asdict(part_of(block)) for block in blocks]

    messages = [{"role": one["role"], "parts": parts(one["content"])} for one in saved.get("messages", ())]
    return {"messages": messages, "results": parts(saved.get("results", [])), "task": saved.get("task", "")}
