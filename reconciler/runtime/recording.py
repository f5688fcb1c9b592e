"""What an activation was given and what it did, whole. The audit trail keeps only an outline of that.

A recording is a list of entries, masked, and stored in compressed parts along with the trail's entries.
Each request repeats the one before it, so its system prompt, tools and messages are stored once, as pieces.
"""

import json
import threading
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, ClassVar

from pydantic import TypeAdapter
from sqlalchemy import Connection

from reconciler.masking import Masker, masked
from reconciler.runtime.llm.messages import Message, Part, Reply, Request, ToolDefinition
from reconciler.runtime.state import recordings


@dataclass(frozen=True)
class Task:
    """What was put to the Gee. A chat has one for each message."""

    kind: ClassVar[str] = "tasks"
    at: datetime
    trigger: str
    message: str
    commits: dict[str, str]
    """Where each repo's `ref` stood, by its URL."""
    branches: dict[str, str]
    """The branch that each `ref` named, if it named one."""
    preface: str
    sections: dict[str, str]
    """Of the first message, by the feature that wrote each."""
    event: dict[str, Any] | None = None
    event_trigger: str | None = None
    """The name of the Trigger that took the event in."""


@dataclass(frozen=True)
class Briefed:
    """The system prompt was written: at first, and again after a wait or a compaction."""

    kind: ClassVar[str] = "briefings"
    sections: dict[str, str]


@dataclass(frozen=True)
class Exchange:
    """One attempt at a model call."""

    kind: ClassVar[str] = "exchanges"
    purpose: str
    model: str
    system: list[str]
    tools: list[ToolDefinition]
    messages: list[Message]
    reply: list[Part]
    stop_reason: str
    """`error` if there was no whole reply."""
    notes: str
    tokens: dict[str, int]


@dataclass(frozen=True)
class Call:
    kind: ClassVar[str] = "calls"
    id: str
    tool: str
    input: dict[str, Any]
    agent: str | None
    verdict: str
    result: str
    """As the model was given it."""
    is_error: bool


@dataclass(frozen=True)
class FilesChanged:
    kind: ClassVar[str] = "files"
    paths: dict[str, list[str]]
    """By the URL of the repo."""


Entry = Task | Briefed | Exchange | Call | FilesChanged
_PIECES = ("system", "tools", "messages")


@dataclass
class Recording:
    """Each list is named by its entries' `kind`, and is in the order in which things happened."""

    tasks: list[Task] = field(default_factory=list)
    briefings: list[Briefed] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    files: list[FilesChanged] = field(default_factory=list)


class Recorder:
    """For one process's share of an activation. It is safe to use from several threads."""

    def __init__(self, activation_id: str, mask: Masker) -> None:
        self._activation_id, self._mask, self._lock = activation_id, mask, threading.Lock()
        self._entries: list[dict[str, Any]] = []
        self._unconfirmed: dict[int, bytes] = {}
        self._numbers: dict[object, int] = {}
        self._kept: list[object] = []  # So that no piece's `id` is given to another.

    def add(self, entry: Entry) -> None:
        with self._lock:
            self._entries.append({"kind": entry.kind, **asdict(entry)})

    def add_exchange(self, purpose: str, model: str, request: Request, reply: Reply | None) -> None:
        with self._lock:
            pieces = {name: self._numbered(getattr(request, name)) for name in _PIECES}
            answer = {
                "reply": [asdict(part) for part in reply.parts] if reply else [],
                "stop_reason": reply.stop_reason if reply else "error",
                "notes": reply.notes if reply else "",
                "tokens": reply.tokens._asdict() if reply else {},
            }
            self._entries.append(
                {"kind": Exchange.kind, "purpose": purpose, "model": model} | pieces | answer
            )

    def _numbered(self, pieces: Sequence[str | ToolDefinition | Message]) -> list[int]:
        numbers = []
        for piece in pieces:
            key = piece if isinstance(piece, str) else id(piece)
            if key not in self._numbers:
                self._numbers[key] = len(self._kept)
                value = piece if isinstance(piece, str) else asdict(piece)
                self._entries.append({"kind": "piece", "number": len(self._kept), "value": value})
                self._kept.append(piece)
            numbers.append(self._numbers[key])
        return numbers

    def save(self, connection: Connection, now: datetime) -> None:
        """Within the caller's transaction. A part that a failed one lost is written by the next."""
        with self._lock:
            if not (self._entries or self._unconfirmed):
                return
            stored = recordings.count_parts(connection, self._activation_id)
            self._unconfirmed = {part: data for part, data in self._unconfirmed.items() if part >= stored}
            if self._entries:
                text = json.dumps(masked(self._entries, self._mask), default=datetime.isoformat)
                self._unconfirmed[stored + len(self._unconfirmed)] = zlib.compress(text.encode(), level=3)
                self._entries = []
            for part, data in self._unconfirmed.items():
                recordings.add_part(connection, self._activation_id, part, now, data)


def read_recording(connection: Connection, activation_id: str) -> Recording | None:
    """None if it is no longer kept, or the activation is from before recordings were."""
    parts = recordings.parts(connection, activation_id)
    entries = (entry for part in parts for entry in json.loads(zlib.decompress(part)))
    return TypeAdapter(Recording).validate_python(_by_kind(entries)) if parts else None


def _by_kind(entries: Iterable[dict[str, Any]]) -> Mapping[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    pieces: dict[int, Any] = {}  # After a wait, the next process numbers its own from 0.
    for entry in entries:
        kind = entry.pop("kind")
        if kind == "piece":
            pieces[entry["number"]] = entry["value"]
            continue
        if kind == Exchange.kind:
            entry |= {name: [pieces[number] for number in entry[name]] for name in _PIECES}
        found.setdefault(kind, []).append(entry)
    return found
