"""Which memories a Gee may see, and which of them a prompt gets."""

import json
import math
import re
from collections import Counter
from typing import Any

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.clock import stamp
from reconciler.runtime.state import memories
from reconciler.runtime.state.memories import SYSTEM, Memory

MAX_CANDIDATES = 2_000
MAX_RECALLED_CHARACTERS = 8_000


def owners(fleet: AppliedFleet, gee: AppliedGee | None) -> dict[str, str | None]:
    """Whose memories the Gee sees, or a person does: each uid with its Gee's name. No removed Gee's."""
    if gee is None or gee.spec.memory_visibility == "omniscient":
        return {SYSTEM: None} | {
            row.uid: key.name for key, row in fleet.stored.rows.items() if key.kind == "Gee"
        }
    return {gee.uid: gee.name} if gee.spec.memory_visibility == "self" else {gee.uid: gee.name, SYSTEM: None}


def described(memory: Memory, names: dict[str, str | None]) -> dict[str, Any]:
    return {
        "id": memory.id,
        "time": stamp(memory.at),
        "gee": names[memory.gee_uid],
        "category": memory.category,
        "text": memory.text,
    }


def recall(connection: Connection, fleet: AppliedFleet, gee: AppliedGee, cue: str) -> list[str]:
    """Lines of JSON, oldest first: all that it may see or, if they are too many, the closest to the cue."""
    names, room = owners(fleet, gee), MAX_RECALLED_CHARACTERS
    chosen = {}
    for memory in _ranked(memories.owned_by(connection, names, MAX_CANDIDATES), cue):
        line = json.dumps(described(memory, names), ensure_ascii=False)
        if len(line) <= room:
            chosen[memory.id], room = line, room - len(line)
    return [chosen[number] for number in sorted(chosen)]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.casefold()))


def _ranked(newest_first: list[Memory], cue: str) -> list[Memory]:
    """By the words shared with the cue, rare ones counting more; then notes before results; then by age."""
    wanted = _words(cue)
    words = {one.id: _words(f"{one.category} {one.text}") for one in newest_first}
    spread = Counter(word for found in words.values() for word in found & wanted)

    def rank(memory: Memory) -> tuple[float, bool]:
        found = words[memory.id]
        shared = math.fsum(math.log(len(words) / spread[word]) for word in found & wanted)
        return -shared / math.sqrt(len(found) or 1), memory.category == memories.RESULT

    return sorted(newest_first, key=rank)
