"""A Gee's named sessions, in `.gee/sessions/` of its folder, where no checkout and no sandbox has them."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from reconciler.diagnostics import GeeError, suggest
from reconciler.home.applied import AppliedGee
from reconciler.runtime.clock import stamp
from reconciler.runtime.llm.conversation import Conversation
from reconciler.safe_files import HomeFolder

DEFAULT = "default"
LEDGER, LOG = "continuity.md", "session.log"
_FOLDER, _CONVERSATION, _HISTORY = ".gee/sessions", "conversation.json", "history.jsonl"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")


class Turn(BaseModel):
    time: str
    speaker: Literal["person", "gee"]
    text: str


class _Block(BaseModel):
    type: str


class _Message(BaseModel):
    role: Literal["user", "assistant"]
    content: list[_Block] = Field(min_length=1)


@dataclass(frozen=True)
class Session:
    gee: AppliedGee
    name: str = DEFAULT

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise GeeError(
                f"'{self.name}' cannot name a session",
                "use at most 63 of a-z, 0-9, and - or _ after the first",
            )

    def _file(self, name: str) -> str:
        return f"{_FOLDER}/{self.name}/{name}"

    def path(self, name: str) -> Path:
        return HomeFolder.of(self.gee).path(self._file(name))

    def read(self, name: str) -> str:
        return HomeFolder.of(self.gee).read(self._file(name))

    def write(self, name: str, text: str) -> None:
        HomeFolder.of(self.gee).write(self._file(name), text)

    def append(self, name: str, lines: str, most_bytes: int | None = None) -> None:
        HomeFolder.of(self.gee).append(self._file(name), lines, most_bytes)

    def conversation(self) -> Conversation:
        """As the model is to see it, so perhaps compacted."""
        try:
            saved = TypeAdapter(Conversation).validate_json(self.read(_CONVERSATION) or "{}")
            TypeAdapter(list[_Message]).validate_python(saved.messages)
        except ValidationError:
            raise GeeError(
                f"{self.path(_CONVERSATION)} is damaged", "move it away: the session goes on from its ledger"
            ) from None
        return saved

    def save(self, conversation: dict[str, Any]) -> None:
        self.write(_CONVERSATION, json.dumps(conversation, ensure_ascii=False))

    def note_turn(self, now: datetime, speaker: Literal["person", "gee"], text: str) -> None:
        turn = {"time": stamp(now), "speaker": speaker, "text": text}
        self.append(_HISTORY, json.dumps(turn, ensure_ascii=False))

    def history(self) -> list[Turn]:
        """All that was said, which no compaction touches. A torn line is skipped."""
        turns = []
        for line in self.read(_HISTORY).split("\n"):
            with suppress(ValidationError):
                turns.append(Turn.model_validate_json(line))
        return turns


def sessions_of(gee: AppliedGee) -> list[Session]:
    return [Session(gee, name) for name in HomeFolder.of(gee).names(_FOLDER) if _NAME.fullmatch(name)]


def existing(gee: AppliedGee, name: str) -> Session:
    names = [DEFAULT, *(one.name for one in sessions_of(gee))]
    if name not in names:
        remedy = suggest(name, names, f"`gee chat {gee.name} --list` shows those that it has")
        raise GeeError(f"{gee.name} has no session '{name}'", remedy)
    return Session(gee, name)
