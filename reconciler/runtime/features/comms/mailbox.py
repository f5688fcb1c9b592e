"""Messages, and the three files that hold them. A line is never changed: an answer is a new line."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Literal, NamedTuple, Self
from weakref import WeakKeyDictionary

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.runtime_files import HomeFolder
from reconciler.layout.paths import COMMS_FILES, FOLDERS
from reconciler.locations import STATE_FOLDER
from reconciler.safe_files import write_file

INBOX, OUTBOX, BULLETIN = COMMS_FILES
MAX_CHARACTERS = 8_000

Kind = Literal["message", "request", "broadcast", "bulletin"]
Answer = Literal["accepted", "completed", "declined"]
DIRECT = ("message", "request")
OPEN = ("pending", "accepted")
BULLETIN_LIFETIME = timedelta(days=7)
# An empty file for each Gee that has posted lately, by uid.
_POSTERS = f"{STATE_FOLDER}/cache/posters"
# Only a search of all the boards finds a line that was written by hand, restored, or posted by an older gee.
_SEARCH_SECONDS = 600
_searched: WeakKeyDictionary[AppliedFleet, tuple[float, set[str]]] = WeakKeyDictionary()


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    id: str = Field(pattern=r"^[\w.:-]{1,64}$")
    time: AwareDatetime
    type: Kind
    sender: str = Field(alias="from")
    sender_uid: str = Field(default="", alias="from_uid")
    """Empty for a person."""
    to: str = ""
    text: str
    reply_to: str | None = None
    status: Answer | None = None
    """What this reply makes of the request that it answers."""
    automatic: bool = False

    def line(self) -> str:
        return json.dumps(self.model_dump(mode="json", exclude_defaults=True), ensure_ascii=False)


class Party(NamedTuple):
    """A Gee, or a person. All people share one set of files."""

    name: str
    uid: str
    folder: HomeFolder

    @classmethod
    def gee(cls, gee: AppliedGee) -> Self:
        return cls(gee.name, gee.uid, HomeFolder.of(gee))

    @classmethod
    def person(cls, home: Path, name: str = "") -> Self:
        return cls(name, "", HomeFolder(home, STATE_FOLDER))


@dataclass
class Reader:
    skipped: list[str] = field(default_factory=list)
    """Where a line was torn, or was not one of ours."""

    def read(self, folder: HomeFolder, name: str) -> list[Message]:
        found = []
        for number, line in enumerate(folder.read(name).split("\n"), 1):
            try:
                found += [Message.model_validate_json(line)] if line.strip() else []
            except ValidationError:
                self.skipped.append(f"{folder.path(name)}:{number}")
        return found


def answers(messages: Iterable[Message]) -> dict[str, str]:
    """The status of each request that these have answered. One that is absent is pending."""
    return {message.reply_to: message.status for message in messages if message.reply_to and message.status}


def is_closed(message: Message, statuses: dict[str, str]) -> bool:
    """Completed, declined, or dismissed by a person, which counts as declined."""
    return statuses.get(message.id, "pending") not in OPEN


def note_post(home: Path, gee_uid: str) -> None:
    with suppress(OSError, GeeError):  # The next search finds it.
        write_file(home, f"{_POSTERS}/{gee_uid}", b"")


def posters(fleet: AppliedFleet) -> list[str]:
    """The names of the Gees whose boards may hold a bulletin that has not expired."""
    home = fleet.stored.home
    searched_at, found = _searched.get(fleet, (None, set[str]()))
    if searched_at is None or time.monotonic() - searched_at > _SEARCH_SECONDS:
        boards = f"{home}/{FOLDERS['Gee']}"
        found = {name for name in fleet.gees if _is_recent(f"{boards}/{name}/{BULLETIN}", least_bytes=1)}
        _searched[fleet] = time.monotonic(), found
    try:
        uids = [uid for uid in os.listdir(home / _POSTERS) if _is_recent(f"{home}/{_POSTERS}/{uid}")]
    except FileNotFoundError:
        uids = []
    except OSError:
        return sorted(fleet.gees)
    return sorted(found.union(fleet.gee_names(uids)))


def _is_recent(path: str, least_bytes: int = 0) -> bool:
    with suppress(OSError):
        facts = os.lstat(path)
        age = timedelta(seconds=time.time() - facts.st_mtime)
        return facts.st_size >= least_bytes and age < BULLETIN_LIFETIME
    return False
