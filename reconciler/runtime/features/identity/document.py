"""identity.md and its snapshots. Code writes some sections from the applied revision, a model the others."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from reconciler.diagnostics import NotFound
from reconciler.home.applied import AppliedGee
from reconciler.home.runtime_files import HomeFolder
from reconciler.layout.seeds import starting_identity
from reconciler.runtime import sections
from reconciler.runtime.clock import stamp
from reconciler.text import shorten

FILE, HISTORY = "identity.md", "identity_history"
WHO, ABILITIES, RECORD = "Who I Am", "What I Can Do", "My Track Record"
PROTECTED = ("My Mission", "My Boundaries")
LEARNED = ("What I Know", "My Current Priorities", "My Problem-Solving Approach", "What I'm Learning")
MAX_SECTION_CHARACTERS = 2_000
MAX_OTHER_SECTIONS = 4
FEWEST_SNAPSHOTS = 100
"""So many are kept however old they are."""
_SNAPSHOT = re.compile(r"(\d{6,})-(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z\.md")


class SnapshotFile(NamedTuple):
    number: int
    time: str
    path: str


def current(gee: AppliedGee) -> dict[str, str]:
    """The file's sections, bounded. Name, id, Mission and Boundaries are the applied revision's."""
    stored = sections.split(HomeFolder.of(gee).read(FILE))
    created = re.search(r"Created\W+(\d.*)", stored.get(WHO, ""))
    fresh = sections.split(starting_identity(gee.spec, gee.gee_id, created[1][:40] if created else "unknown"))
    others = [title for title in stored if title not in fresh and f"My {title}" not in PROTECTED]
    kept = [title for title in fresh if title not in (WHO, *PROTECTED)] + others[:MAX_OTHER_SECTIONS]
    return fresh | {shorten(title, 100): bounded(stored[title]) for title in kept if stored.get(title)}


def bounded(body: str) -> str:
    return shorten(body, MAX_SECTION_CHARACTERS)


def experience(parts: Mapping[str, str]) -> str:
    """Without what the rest of a prompt says already."""
    left_out = (*PROTECTED, ABILITIES)
    shown = {title: body for title, body in parts.items() if title not in left_out}
    return sections.join(shown).removeprefix("# Identity\n").strip()


def gained(gee: AppliedGee, parts: Mapping[str, str]) -> str:
    """For the Gee's own prompt, which gives its name already: the experience that it did not start with."""
    start = sections.split(starting_identity(gee.spec, gee.gee_id, ""))
    return experience(
        {title: body for title, body in parts.items() if title != WHO and body != start.get(title)}
    )


def learned_in(reply: str) -> dict[str, str]:
    """All that is taken from a model: the sections that are its own to write, with no heading inside."""
    offered = sections.split(re.sub(r"(?m)^ *#+ +", "## ", reply))
    spelled = {title.replace("’", "'").strip("*: ").lower(): body for title, body in offered.items()}
    bodies = {title: sections.plain(spelled.get(title.lower(), "")) for title in LEARNED}
    return {title: bounded(body) for title, body in bodies.items() if body}


def revise(gee: AppliedGee, changes: Mapping[str, str], now: datetime, kept_since: datetime) -> None:
    """The new text gets a snapshot, and so does the old one if it has none, as after an edit by hand."""
    folder, history = HomeFolder.of(gee), snapshots(gee)
    latest = folder.read(history[-1].path) if history else ""
    number = history[-1].number if history else 0
    revised = sections.join({**current(gee), **changes})
    for text in (folder.read(FILE), revised):
        if text and text != latest:
            number, latest = number + 1, text
            folder.write(f"{HISTORY}/{number:06}-{now:%Y%m%dT%H%M%SZ}.md", text)
    folder.write(FILE, revised)
    for old in history:
        if old.number <= number - FEWEST_SNAPSHOTS and old.time < stamp(kept_since):
            folder.path(old.path).unlink(missing_ok=True)


def snapshots(gee: AppliedGee) -> list[SnapshotFile]:
    """Ours, oldest first. Other files in the folder are left alone."""
    matches = filter(None, map(_SNAPSHOT.fullmatch, HomeFolder.of(gee).names(HISTORY)))
    return sorted(
        SnapshotFile(int(match[1]), match.expand(r"\2-\3-\4T\5:\6:\7Z"), f"{HISTORY}/{match[0]}")
        for match in matches
    )


def as_of(gee: AppliedGee, number: int) -> dict[str, str]:
    for snapshot in snapshots(gee):
        if snapshot.number == number:
            return sections.split(HomeFolder.of(gee).read(snapshot.path))
    raise NotFound(f"{gee.name} has no snapshot {number}", f"`gee identity history {gee.name}` lists them")


def timeline(gee: AppliedGee) -> list[dict[str, Any]]:
    """Each snapshot, with the sections in which it differs from the one before."""
    entries = []
    before: dict[str, str] | None = None
    for snapshot in snapshots(gee):
        after = sections.split(HomeFolder.of(gee).read(snapshot.path))
        changed = [title for title in after if title and before and before.get(title) != after[title]]
        entries.append({"id": snapshot.number, "time": snapshot.time, "changed": changed})
        before = after
    return entries
