"""The commits that have reached a repo's `ref` since a Gee last ran, for its project log.

Anyone can write a commit's message and name its author, and those who merge read little of either. So only
what they were shown is taken: the subjects of the branch's own commits, and the names of the changed files.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from reconciler.home.runtime_files import HomeFolder
from reconciler.resources.repos import repo_key
from reconciler.runtime.context.run import Run
from reconciler.runtime.features.sessions.activity import LANDED, LogEntry, log
from reconciler.runtime.workspace.mirror import BASE, Mirror, RepoAtHead
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.text import count, listing, shorten

MOST_LISTED = 10
_SEEN = ".gee/seen-commits.json"


def log_landed(run: Run, workspace: Workspace) -> None:
    """The first time that a Gee has a repo at a `ref`, nothing is news."""
    folder = HomeFolder.of(run.gee)
    before = _seen(folder)
    seen = dict(before)
    for mirror in (checkout.mirror for checkout in workspace.checkouts):
        if isinstance(mirror.repo, RepoAtHead) or not (tip := mirror.commit(BASE)):
            continue
        key = f"{repo_key(mirror.repo.url)} {mirror.repo.ref or ''}".strip()
        if (last := seen.get(key, tip)) != tip:
            news = _news(run, mirror, last, tip)
            log(run, *(LogEntry(LANDED, f"{mirror.repo.url} {text}") for text in news))
        seen[key] = tip
    if seen != before:
        folder.write(_SEEN, json.dumps(seen))


def _seen(folder: HomeFolder) -> dict[str, str]:
    with suppress(ValueError, AttributeError, TypeError):
        stored = json.loads(folder.read(_SEEN))
        return {key: commit for key, commit in stored.items() if re.fullmatch("[0-9a-f]{40,64}", commit)}
    return {}


def _news(run: Run, mirror: Mirror, last: str, tip: str) -> Iterator[str]:
    if not mirror.holds(tip, last):
        yield f"has a rewritten history: it was at {last[:10]}, and is at {tip[:10]}"
        return
    span = ("--first-parent", f"{last}..{tip}", "--")
    total = int(mirror.git("rev-list", "--count", *span).text)
    if total > MOST_LISTED:
        yield f"gained {count(total - MOST_LISTED, 'earlier commit')}, after {last[:10]}"
    shown = ("-m", "--name-only", "--no-renames", "--no-show-signature", "--reverse", "--format=%x00%H %s")
    answer = mirror.git("-c", "core.quotePath=false", "log", *shown, f"--max-count={MOST_LISTED}", *span)
    for record in run.mask(answer.text).split("\0")[1:]:
        heading, *files = record.strip().split("\n")
        commit, _, subject = heading.partition(" ")
        yield f"{commit[:10]} {shorten(subject, 100)} ({listing(filter(None, files))})"
