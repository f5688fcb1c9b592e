"""Asking the forge for each Trigger's events, and putting the new ones in its queue."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from functools import partial
from itertools import islice

from sqlalchemy import Connection

from reconciler.diagnostics import GeeError
from reconciler.forge.base import Forge, Repository
from reconciler.forge.errors import ForgeError, Missing, Unreachable
from reconciler.forge.records import Issue
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.features.triggers import queue
from reconciler.runtime.features.triggers.access import WRITE_ACCESS
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.features.triggers.finding import (
    Candidate,
    Finder,
    Lists,
    PassedOver,
    head_key,
    is_about,
    item_key,
)
from reconciler.runtime.features.triggers.marks import ListeningHistory, Position, kinds_read
from reconciler.runtime.features.triggers.replies import MOST_REPLIES, next_turn
from reconciler.runtime.forges import PollJob, PollReport, repo_comparer, repository_on
from reconciler.runtime.host import Host
from reconciler.runtime.state import acts, trigger_events
from reconciler.runtime.state.trigger_events import PollMark, QueuedEvent

_WATCHING, _BACKLOG = "watching ", "backlog of "
_DROPPED = "dropped "  # Earlier releases left this problem.
# For this long, an event whose cause the token could not vouch for is looked at again.
_TIME_TO_MEND_TOKEN = timedelta(days=7)
_MOST_GEES_TOLD = 20
Told = dict[str, list[str]]
"""By the name of each Trigger, the uids of the Gees for which its problems are shown."""


class TriggerWatcher:
    topic_prefixes: tuple[str, ...] = (_WATCHING, _BACKLOG, _DROPPED, WRITE_ACCESS)

    def __init__(self, host: Host) -> None:
        self._host = host

    def jobs(self) -> list[PollJob]:
        """One for each repository, whose lists then serve all of its Triggers."""
        fleet, watchers = self._host.fleet(), defaultdict[str, Told](dict)
        for name, spec in fleet.stored.triggers.items():
            gee_uids = (
                [gee.uid for gee in islice(_assignees(fleet, name), _MOST_GEES_TOLD)] if spec.repos else []
            )
            for url in spec.repos:
                watchers[url][name] = gee_uids
        with self._host.database.read() as connection:
            history = ListeningHistory(fleet, trigger_events.marks(connection))
        return [
            PollJob(
                f"watch {url}",
                url,
                _all_of(triggers),
                [_WATCHING + url, _BACKLOG + url, WRITE_ACCESS + url],
                partial(self._watch, fleet, history, url, triggers),
            )
            for url, triggers in sorted(watchers.items())
        ]

    def _watch(
        self,
        fleet: AppliedFleet,
        history: ListeningHistory,
        url: str,
        triggers: Told,
        forge: Forge,
        report: PollReport,
    ) -> None:
        repository = repository_on(forge, url, self._host.database)
        lists, is_same_repo = Lists(repository, report.errors.append), repo_comparer(forge)
        for name, gee_uids in triggers.items():
            reader = _TriggerReader(self._host, fleet, name, lists)
            # An issue's opening comes before its labels.
            for kind in sorted(kinds_read(fleet.stored.triggers[name]), reverse=True):
                try:
                    reader.read(history.position(queue.uid_of(fleet, name), url, kind, is_same_repo))
                except Unreachable:
                    raise
                except ForgeError as error:  # It holds up no other kind of event.
                    message = f"{error.message} ({kind} events of Trigger/{name})"
                    report.errors.append(GeeError(message, error.diagnostics[0].remedy))
            if reader.has_backlog:
                full = queue.QueueFull(name)
                backlog = GeeError(
                    f"{full.message}, so more wait on the forge, in {url}", full.diagnostics[0].remedy
                )
                report.problems.append((gee_uids, _BACKLOG + url, backlog))
        if WRITE_ACCESS + url in report.standing:
            repository.access.probe(forge.login)
        if shortfall := repository.access.shortfall:
            report.problems.append((_all_of(triggers), WRITE_ACCESS + url, shortfall))


class _TriggerReader:
    """One Trigger's reading of one repository."""

    def __init__(self, host: Host, fleet: AppliedFleet, name: str, lists: Lists) -> None:
        self._host, self._fleet, self._name, self._lists = host, fleet, name, lists
        self.has_backlog = False
        """Whether it has left events on the forge for want of room."""

    def read(self, position: Position) -> None:
        database, now, mark = self._host.database, self._host.clock.now(), position.mark
        if position.former_urls:
            with database.write() as connection:
                name = self._lists.repository.name
                queue.follow_repo(connection, self._fleet, mark, position.former_urls, name, now)
                acts.follow_repo(connection, position.former_urls, mark.repo)
        reading = Finder(database, self._lists, self._fleet, self._name, mark, now).read()
        self._forget_reused_numbers(mark, reading.items)
        self._drop_closed_issues(mark, reading.closed)
        self._drop_blocked(mark, reading.closed)
        with database.read() as connection:
            seen = trigger_events.seen(
                connection, mark.trigger_uid, [candidate.key for candidate in reading.candidates]
            )
        new = [candidate for candidate in reading.candidates if candidate.key not in seen]
        left = self._take_all(mark, new)
        if mark.kind == "pull_request":
            self._drop_stale_pulls(mark, self._lists.repository)
        # A time that is still to come would hide all that happens before it.
        read_to = min(reading.read_to, max(now, mark.read_to), *(candidate.at for candidate in left))
        latest = mark._replace(read_to=max(read_to, mark.read_to))
        unfinished = {candidate.item for candidate in left}
        finished = [key for item, key in reading.versions.items() if item not in unfinished]
        if finished or latest != position.stored:
            with database.write() as connection:
                trigger_events.see(connection, mark.trigger_uid, finished, now)
                trigger_events.put_mark(connection, latest)

    def _forget_reused_numbers(self, mark: PollMark, items: Sequence[Issue]) -> None:
        """A repository that is deleted and made again numbers its items afresh, and they are not yet seen."""
        database, uid, now = self._host.database, mark.trigger_uid, self._host.clock.now()
        dated = {f"{_number_key(mark, issue)} of {issue.created_at.timestamp()}": issue for issue in items}
        with database.read() as connection:
            if trigger_events.seen(connection, uid, dated) == dated.keys():
                return
        with database.write() as connection:
            known = trigger_events.seen(connection, uid, dated)
            new = {key: issue for key, issue in dated.items() if key not in known}
            numbers = {_number_key(mark, issue): issue for issue in new.values()}
            for key in trigger_events.seen(connection, uid, numbers):
                issue = numbers[key]
                for rest in ("pull ", "ready", "head ") if issue.is_pull else ("issue ", "opened"):
                    trigger_events.forget_all(
                        connection, uid, f"{item_key(mark.key_url, issue.number)} {rest}"
                    )
                for entry in trigger_events.waiting(connection, uid):
                    is_older = Event.model_validate(entry.event).item_created_at != issue.created_at
                    if is_older and is_about(entry.event, mark.repo, issue.item):
                        queue.cancel(connection, self._fleet, entry.objective_uid, "it was deleted", now)
            trigger_events.see(connection, uid, [*new, *numbers], now)

    def _take_all(self, mark: PollMark, candidates: list[Candidate]) -> list[Candidate]:
        """Returns those that are left on the forge, for a later poll to find."""
        left, waiting = [], list[QueuedEvent]()
        for candidate in candidates:
            if len(waiting) < queue.MOST_WAITING:
                with self._host.database.read() as connection:
                    waiting = trigger_events.waiting(connection, mark.trigger_uid)
            # Examining costs requests, so it waits for room too. News of a waiting item needs none.
            has_room = len(waiting) < queue.MOST_WAITING or any(
                is_about(entry.event, mark.repo, candidate.item) for entry in waiting
            )
            try:
                if has_room and self._take(candidate):
                    continue
            except queue.QueueFull:
                has_room = False
            if not has_room:
                self.has_backlog = True
            left.append(candidate)
        return left

    def _take(self, candidate: Candidate) -> bool:
        """False if it should be looked at again."""
        uid, now = queue.uid_of(self._fleet, self._name), self._host.clock.now()
        found = _unless_gone(candidate, self._lists.repository)
        if (
            isinstance(found, Event)
            and found.opened_by
            and all(gee.uid == found.opened_by for gee in _assignees(self._fleet, self._name))
        ):
            found = PassedOver(found.title, "its only Gee opened it")
        with self._host.database.write() as connection:
            if trigger_events.seen(connection, uid, [candidate.key]):  # Another daemon was quicker.
                return True
            if isinstance(found, PassedOver):
                queue.pass_over(
                    connection, self._fleet, self._name, candidate.key, found.title, found.reason, now
                )
                if found.unproven and now - candidate.at < _TIME_TO_MEND_TOKEN:
                    return False
            trigger_events.see(connection, uid, [candidate.key, *candidate.also], now)
            if not isinstance(found, Event):
                return True
            if found.kind == "issue.commented":
                self._add_reply(connection, candidate.key, found)
                return True
            for older in trigger_events.waiting(connection, uid) if found.kind != "command" else ():
                if is_about(older.event, found.repo, found.item) and older.event["kind"] != "issue.commented":
                    if not found.is_pull:
                        reason = "an event for it is waiting already"
                        queue.pass_over(
                            connection, self._fleet, self._name, candidate.key, found.title, reason, now
                        )
                        return True
                    queue.supersede(connection, self._fleet, older, now)
            queue.add(connection, self._fleet, self._name, candidate.key, found, now)
        return True

    def _add_reply(self, connection: Connection, key: str, reply: Event) -> None:
        """Replies to one comment share an event for as long as it waits."""
        uid, now = queue.uid_of(self._fleet, self._name), self._host.clock.now()
        for older in trigger_events.waiting(connection, uid):
            if Event.model_validate(older.event).quotes[:1] == reply.quotes[:1]:
                trigger_events.change(connection, older.objective_uid, event=reply.model_dump(mode="json"))
                return
        if turn := next_turn(connection, uid, item_key(reply.first_url or reply.repo, reply.number or 0)):
            trigger_events.see(connection, uid, [turn], now)
            queue.add(connection, self._fleet, self._name, key, reply, now)
        else:
            reason = f"{MOST_REPLIES} replies on it have woken a Gee already"
            queue.pass_over(connection, self._fleet, self._name, key, reply.title, reason, now)

    def _waiting(self, mark: PollMark) -> list[tuple[QueuedEvent, Event]]:
        with self._host.database.read() as connection:
            found = [
                (entry, Event.model_validate(entry.event))
                for entry in trigger_events.waiting(connection, mark.trigger_uid)
            ]
        return [
            (entry, event)
            for entry, event in found
            if event.repo == mark.repo and event.kind.startswith(mark.kind)
        ]

    def _drop_closed_issues(self, mark: PollMark, closed: Collection[int]) -> None:
        for entry, event in self._waiting(mark) if closed else ():
            if event.number in closed:
                self._drop(entry, "it was closed")

    def _drop_blocked(self, mark: PollMark, closed_issues: Collection[int]) -> None:
        """Whoever closed the issue or pull request has dealt with it, so it needs no person any more."""
        database, repository = self._host.database, self._lists.repository
        with database.read() as connection:
            blocked = trigger_events.blocked(connection, mark.trigger_uid)
        for entry in blocked:
            event = Event.model_validate(entry.event)
            if event.repo != mark.repo or not event.kind.startswith(mark.kind):
                continue
            if mark.kind == "pull_request":
                is_closed = all(pull.number != event.number for pull in repository.open_pull_requests)
            else:
                is_closed = event.number in closed_issues
            if is_closed:
                with database.write() as connection:
                    if entry in trigger_events.blocked(connection, mark.trigger_uid):
                        now = self._host.clock.now()
                        queue.cancel(connection, self._fleet, entry.objective_uid, "it was closed", now)

    def _drop_stale_pulls(self, mark: PollMark, repository: Repository) -> None:
        """Those that were closed or deleted, or pushed back to a head that has had its turn."""
        heads = {(pull.number, pull.head_commit) for pull in repository.open_pull_requests}
        for entry, event in self._waiting(mark):
            if (event.number, event.commit) in heads:
                continue
            # Asked again, since another daemon may have seen something that is newer than our list.
            try:
                latest = repository.pull_request(event.number or 0)
            except Missing:  # The repository is there, since it has just been listed.
                self._drop(entry, "it was deleted")
                continue
            with self._host.database.read() as connection:
                seen = trigger_events.seen(
                    connection, mark.trigger_uid, {head_key(mark.key_url, latest)} - {entry.key}
                )
            if not latest.is_open:
                self._drop(entry, "it was closed")
            elif seen:
                self._drop(entry, None)

    def _drop(self, entry: QueuedEvent, why: str | None) -> None:
        """With no reason given, another head has taken its place."""
        now = self._host.clock.now()
        with self._host.database.write() as connection:
            if entry not in trigger_events.waiting(connection, entry.trigger_uid):
                return
            if why:
                queue.cancel(connection, self._fleet, entry.objective_uid, why, now)
            else:
                queue.supersede(connection, self._fleet, entry, now)


def _number_key(mark: PollMark, issue: Issue) -> str:
    return f"{item_key(mark.key_url, issue.number)} {'pull' if issue.is_pull else 'issue'} listed"


def _unless_gone(candidate: Candidate, repository: Repository) -> Event | PassedOver | None:
    """An issue that was deleted meanwhile must not hold up those after it."""
    try:
        return candidate.examine()
    except Missing:
        if candidate.item and repository.is_gone(candidate.item):
            return None
        raise


def _all_of(triggers: Told) -> list[str]:
    return [uid for gee_uids in triggers.values() for uid in gee_uids]


def _assignees(fleet: AppliedFleet, trigger: str) -> Iterator[AppliedGee]:
    return (gee for gee in fleet.gees.values() if trigger in gee.spec.triggers)
