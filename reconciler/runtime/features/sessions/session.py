"""A Gee's named sessions, in `.gee/sessions/` of its folder, where no checkout and no sandbox has them."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from reconciler.diagnostics import GeeError, NotFound, suggest
from reconciler.home.applied import AppliedGee
from reconciler.home.runtime_files import HomeFolder
from reconciler.masking import masked
from reconciler.runtime.clock import stamp
from reconciler.runtime.context.states import State, States
from reconciler.runtime.llm.conversation import Conversation, read_conversation, saved_form

DEFAULT = "default"
LEDGER, LOG = "continuity.md", "session.log"
_FOLDER, _CONVERSATION, _HISTORY = ".gee/sessions", "conversation.json", "history.jsonl"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")


class Turn(BaseModel):
    time: str
    speaker: Literal["person", "gee"]
    text: str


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

    def conversation(self, mask: Callable[[str], str] = str) -> Conversation:
        """As the model is to see it, so perhaps compacted."""
        name = str(self.path(_CONVERSATION))
        try:
            return read_conversation(masked(json.loads(self.read(_CONVERSATION) or "{}"), mask), name)
        except (ValueError, RecursionError):
            raise GeeError(
                f"{name} is damaged", "move it away: the session goes on from its ledger"
            ) from None

    def save(self, conversation: Conversation, mask: Callable[[str], str]) -> None:
        self.write(_CONVERSATION, json.dumps(masked(saved_form(conversation), mask), ensure_ascii=False))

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


class SessionState(State):
    key = "session"
    chat: str | None = None
    """The session whose conversation the activation goes on with, if it is a chat."""
    repo: str = ""
    """With `chat --here`: the repository on this host that it works in."""


def session_of(gee: AppliedGee, states: States) -> Session:
    return Session(gee, states.of(SessionState).chat or DEFAULT)


def sessions_of(gee: AppliedGee) -> list[Session]:
    return [Session(gee, name) for name in HomeFolder.of(gee).names(_FOLDER) if _NAME.fullmatch(name)]


def existing(gee: AppliedGee, name: str) -> Session:
    names = [DEFAULT, *(session.name for session in sessions_of(gee))]
    if name not in names:
        remedy = suggest(name, names, f"`gee chat {gee.name} --list` shows those that it has")
        raise NotFound(f"{gee.name} has no session '{name}'", remedy)
    return Session(gee, name)
