"""From when a Trigger reads a repository, through applies that respell its URL or follow its new name."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet
from reconciler.home.stored import StoredFleet
from reconciler.resources.triggers import TriggerSpec
from reconciler.runtime.state.trigger_events import PollMark

SameRepo = Callable[[str, str], bool]


def kinds_read(spec: TriggerSpec) -> set[str]:
    """A pull request's two kinds are read together."""
    return {"pull_request" if kind.startswith("pull_request.") else kind for kind in spec.forge_events}


class Position(NamedTuple):
    mark: PollMark
    stored: PollMark | None
    """As the database has it."""
    former_urls: frozenset[str] = frozenset()
    """What the Trigger called the repository, if that has changed since the last poll."""


class ListeningHistory:
    """It goes by the revisions, since no daemon may have run when a Trigger began to listen."""

    def __init__(self, fleet: AppliedFleet, marks: dict[tuple[str, str, str], PollMark]) -> None:
        self._fleet, self._store, self._marks = fleet, fleet.stored.snapshot.store, marks
        self._revisions: dict[int, StoredFleet] = {fleet.revision: fleet.stored}

    def position(self, uid: str, url: str, kind: str, is_same_repo: SameRepo) -> Position:
        revision, stored = self._fleet.revision, self._marks.get((uid, url, kind))
        if stored and stored.revision == revision:
            return Position(stored, stored)
        still_watched = self._watched(revision, uid, kind)

        def is_this_repo(other: str) -> bool:
            return other == url or (other not in still_watched and is_same_repo(other, url))

        own = (mark for mark in self._marks.values() if (mark.trigger_uid, mark.kind) == (uid, kind))
        newest_first = sorted(own, key=lambda mark: (-mark.revision, mark.repo != url))
        known = next((mark for mark in newest_first if is_this_repo(mark.repo)), None)

        first, urls, has_gap = revision, [url], False
        for number in reversed(self._store.numbers()):
            if number >= revision:
                continue
            if known and number <= known.revision < first:
                break
            then = self._watched(number, uid, kind)
            url_then = url if url in then else next(filter(is_this_repo, then), None)
            if url_then is None:
                has_gap = True
                break
            first = number
            urls.append(url_then)

        if known and not has_gap:
            since, read_to = known.since, known.read_to
            urls.append(known.repo)
        else:
            since = read_to = datetime.fromisoformat(self._store.revision(first).time)
        first_url = known.key_url if known else urls[-1]
        mark = PollMark(uid, url, kind, revision, since, read_to, "" if first_url == url else first_url)
        return Position(mark, stored, frozenset(urls) - {url})

    def _watched(self, number: int, uid: str, kind: str) -> list[str]:
        """The URLs at which a Trigger listened for this kind of event, in that revision."""
        try:
            if number not in self._revisions:
                self._revisions[number] = StoredFleet(self._store.at(number))
            fleet = self._revisions[number]
            specs = [
                fleet.spec(key) for key, row in fleet.rows.items() if row.uid == uid and key.kind == "Trigger"
            ]
        except GeeError:
            return []
        return [url for spec in specs if kind in kinds_read(spec) for url in spec.repos]
