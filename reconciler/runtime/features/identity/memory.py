"""Which memories a Gee may see, and which of them a prompt gets."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import replace

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.clock import stamp
from reconciler.runtime.context.subject import Subject
from reconciler.runtime.quoting import quoted
from reconciler.runtime.state import memories
from reconciler.runtime.state.memories import SYSTEM, MemoryRow

MAX_CANDIDATES = 2_000
MAX_RECALLED_CHARACTERS = 8_000
# Thai, Lao, Burmese, Khmer, kana and Han; and Hangul, whose words carry their endings.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
# `\w` leaves out the vowel signs of Indic scripts.
_WORD = re.compile(r"[\w\u0900-\u0963\u0966-\u0dff]{2,}")


def owners(fleet: AppliedFleet, gee: AppliedGee | None) -> dict[str, str | None]:
    """Whose memories the Gee sees, or a person does: each uid with its Gee's name. No removed Gee's."""
    if gee is None or gee.spec.memory_visibility == "omniscient":
        return {SYSTEM: None} | {
            row.uid: key.name for key, row in fleet.stored.rows.items() if key.kind == "Gee"
        }
    return {gee.uid: gee.name} if gee.spec.memory_visibility == "self" else {gee.uid: gee.name, SYSTEM: None}


def remember(connection: Connection, subject: Subject, category: str, text: str) -> int:
    """The one way in which an activation leaves a memory."""
    made = MemoryRow(subject.gee.uid, subject.host.clock.now(), category, text, subject.activation_id or None)
    return memories.add(connection, replace(made, origin=subject.origin, held=subject.exposed))


def recall(
    connection: Connection, fleet: AppliedFleet, gee: AppliedGee, cue: str, origin: str = ""
) -> dict[int, str]:
    """Lines of JSON by id, oldest first: all that it may see or, if too many, the closest to the cue.

    With an `origin`, only those that a person kept from the events that came from there.
    """
    names, room = owners(fleet, gee), MAX_RECALLED_CHARACTERS
    chosen = {}
    for memory in _ranked(memories.recallable(connection, names, MAX_CANDIDATES, origin), cue):
        line = quoted(
            names[memory.gee_uid] or "a person",
            category=memory.category,
            text=memory.text,
            time=stamp(memory.at),
        )
        if len(line) <= room:
            chosen[memory.id], room = line, room - len(line)
    return dict(sorted(chosen.items()))


def _words(text: str) -> set[str]:
    """In scripts that put no spaces between words, each pair of characters counts as one."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    runs = _UNSPACED.findall(plain)
    pairs = {run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1))}
    return pairs.union(_WORD.findall(_UNSPACED.sub(" ", plain)))


def _ranked(newest_first: list[MemoryRow], cue: str) -> list[MemoryRow]:
    """By the words shared with the cue, rare ones counting more; then notes before results; then by age."""
    wanted = _words(cue)
    words = {memory.id: _words(f"{memory.category} {memory.text}") for memory in newest_first}
    spread = Counter(word for found in words.values() for word in found & wanted)

    def rank(memory: MemoryRow) -> tuple[float, bool]:
        found = words[memory.id]
        shared = math.fsum(math.log(len(words) / spread[word]) for word in found & wanted)
        return -shared / math.sqrt(len(found) or 1), memory.category == memories.RESULT

    return sorted(newest_first, key=rank)
