"""Asking the forge for each Trigger's events. Nothing depends on one poll: the next finds what it missed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import islice

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.forge.errors import ForgeError
from reconciler.forge.issues import Repository
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.stored import StoredFleet
from reconciler.resources.triggers import TriggerSpec
from reconciler.runtime.features.triggers import queue
from reconciler.runtime.features.triggers.access import WRITE_ACCESS
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.features.triggers.finding import (
    Finder,
    Lists,
    PassedOver,
    Sighting,
    head_key,
    is_about,
)
from reconciler.runtime.forges import PolledForge, is_away, is_out_of_quota, repository_on
from reconciler.runtime.state import problems, trigger_events
from reconciler.runtime.state.problems import Problem
from reconciler.runtime.state.trigger_events import PollMark, QueuedEvent
from reconciler.secrets import host_masker

_WATCHING, _BACKLOG = "watching ", "backlog of "
_DROPPED = "dropped "  # Earlier releases left this problem.
# For this long, an event whose cause the token could not vouch for is looked at again.
_TIME_TO_MEND_TOKEN = timedelta(days=7)
_MOST_GEES_TOLD = 20


def _kinds(spec: TriggerSpec) -> set[str]:
    """A pull request's two kinds are read together."""
    return {"pull_request" if kind.startswith("pull_request.") else kind for kind in spec.forge_events}


def _listens(fleet: StoredFleet, uid: str, repo: str, kind: str) -> bool:
    specs = (fleet.spec(key) for key, row in fleet.rows.items() if row.uid == uid and key.kind == "Trigger")
    return any(repo in spec.repos and kind in _kinds(spec) for spec in specs)


class _History:
    """When each Trigger began to listen, from the revisions, since no daemon may have run at the time."""

    def __init__(self, fleet: AppliedFleet) -> None:
        self._fleet, self._store = fleet, fleet.stored.snapshot.store
        self._read: dict[int, StoredFleet] = {fleet.revision: fleet.stored}

    def mark(self, uid: str, repo: str, kind: str, known: PollMark | None) -> PollMark:
        revision = first = self._fleet.revision
        if known and known.revision == revision:
            return known
        for number in (one for one in reversed(self._store.numbers()) if one < revision):
            if known and number <= known.revision < first:
                return known._replace(revision=revision)
            if not self._listened(number, uid, repo, kind):
                break
            first = number
        else:
            if known:  # The revisions between are no longer kept.
                return known._replace(revision=revision)
        since = datetime.fromisoformat(self._store.revision(first).time)
        return PollMark(uid, repo, kind, revision, since, since)

    def _listened(self, number: int, uid: str, repo: str, kind: str) -> bool:
        try:
            if number not in self._read:
                self._read[number] = StoredFleet(self._store.at(number))
            return _listens(self._read[number], uid, repo, kind)
        except GeeError:
            return False


class TriggerPoller:
    def __init__(self, forge: PolledForge) -> None:
        self._forge, self._host = forge, forge.host
        self._last_tried = ""
        self._backlogs: set[tuple[str, str]] = set()
        """The Triggers, with repositories, for which this poll has left events on the forge."""

    def poll(self, stopping: Callable[[], bool], only: Collection[str] | None = None) -> list[str]:
        """Returns what went wrong. `only` has the URLs of the repositories to look at."""
        fleet, mask = self._host.fleet(), host_masker(self._host.environ)
        watchers = defaultdict(list)
        for name, spec in fleet.stored.triggers.items():
            for url in spec.repos:
                watchers[url].append(name)
        with self._host.database.read() as connection:
            marks = trigger_events.marks(connection)
            standing = [problem for many in problems.by_gee(connection).values() for problem in many]
        history, complaints, faults = _History(fleet), [], dict[str, GeeError | None]()
        shortfalls, self._backlogs = dict[str, GeeError | None](), set()
        # Each gets its turn, even if a rate limit cuts every poll short.
        chosen = [url for url in watchers if only is None or url in only]
        for url in sorted(chosen, key=lambda one: (one <= self._last_tried, one)):
            if stopping():
                break
            errors: list[GeeError] = []
            try:
                forge = self._forge.paced()
                repository = repository_on(forge, url, self._host.database)
                lists = Lists(repository, errors.append)
                for name in watchers[url]:
                    errors += self._read(fleet, name, url, lists, history, marks)
                if any(problem.topic == WRITE_ACCESS + url for problem in standing):
                    repository.access.probe(forge.login)
                shortfalls[url] = repository.access.shortfall
            except DatabaseUnavailable:
                raise
            except GeeError as error:
                errors.append(error)
            complaints += [mask(f"cannot watch {url}: {error.message}") for error in errors[-1:]]
            if errors and is_out_of_quota(errors[-1]):
                break
            self._last_tried, faults[url] = url, errors[-1] if errors else None
            if errors and is_away(errors[-1]):
                break
        self._keep_problems(fleet, watchers, standing, faults, shortfalls)
        return complaints

    def _read(
        self,
        fleet: AppliedFleet,
        name: str,
        url: str,
        lists: Lists,
        history: _History,
        marks: dict[tuple[str, str, str], PollMark],
    ) -> list[GeeError]:
        """Returns what went wrong with one kind of event, which holds up no other."""
        uid, errors = queue.uid_of(fleet, name), list[GeeError]()
        # An issue's opening comes before its labels.
        for kind in sorted(_kinds(fleet.stored.triggers[name]), reverse=True):
            known = marks.get((uid, url, kind))
            try:
                self._read_from(fleet, name, lists, history.mark(uid, url, kind, known), known)
            except ForgeError as error:
                if is_away(error) or is_out_of_quota(error):
                    raise
                message = f"{error.message} ({kind} events of Trigger/{name})"
                errors.append(GeeError(message, error.diagnostics[0].remedy))
        return errors

    def _read_from(
        self, fleet: AppliedFleet, name: str, lists: Lists, mark: PollMark, stored: PollMark | None
    ) -> None:
        database, now = self._host.database, self._host.clock.now()
        reading = Finder(database, lists, name, fleet.stored.triggers[name], mark, now).read()
        self._drop_closed_issues(fleet, mark, reading.closed)
        with database.read() as connection:
            seen = trigger_events.seen(connection, mark.trigger_uid, [one.key for one in reading.sightings])
        new = [sighting for sighting in reading.sightings if sighting.key not in seen]
        left = self._take_all(fleet, name, mark, new)
        if mark.kind == "pull_request":
            self._drop_stale_pulls(fleet, mark, lists.repository)
        # A time that is still to come would hide all that happens before it.
        read_to = min(reading.read_to, max(now, mark.read_to), *(sighting.at for sighting in left))
        latest = mark._replace(read_to=max(read_to, mark.read_to))
        if latest != stored:
            with database.write() as connection:
                trigger_events.put_mark(connection, latest)

    def _take_all(
        self, fleet: AppliedFleet, name: str, mark: PollMark, sightings: list[Sighting]
    ) -> list[Sighting]:
        """Returns those that are left on the forge, for a later poll to find."""
        left, waiting = [], list[QueuedEvent]()
        for sighting in sightings:
            if len(waiting) < queue.MOST_WAITING:
                with self._host.database.read() as connection:
                    waiting = trigger_events.waiting(connection, mark.trigger_uid)
            # Examining costs requests, so it waits for room too. News of a waiting item needs none.
            has_room = len(waiting) < queue.MOST_WAITING or any(
                is_about(entry.event, mark.repo, sighting.number) for entry in waiting
            )
            try:
                if has_room and self._take(fleet, name, sighting):
                    continue
            except queue.QueueFull:
                has_room = False
            if not has_room:
                self._backlogs.add((name, mark.repo))
            left.append(sighting)
        return left

    def _take(self, fleet: AppliedFleet, name: str, sighting: Sighting) -> bool:
        """False if it should be looked at again."""
        uid, now = queue.uid_of(fleet, name), self._host.clock.now()
        found = _unless_gone(sighting)
        if (
            isinstance(found, Event)
            and found.opened_by
            and all(gee.uid == found.opened_by for gee in _assignees(fleet, name))
        ):
            found = PassedOver(found.title, "its only Gee opened it")
        with self._host.database.write() as connection:
            if trigger_events.seen(connection, uid, [sighting.key]):  # Another daemon was quicker.
                return True
            if isinstance(found, PassedOver):
                queue.pass_over(connection, fleet, name, sighting.key, found.title, found.reason, now)
                if found.unproven and now - sighting.at < _TIME_TO_MEND_TOKEN:
                    return False
            trigger_events.see(connection, uid, [sighting.key, *sighting.also], now)
            if not isinstance(found, Event):
                return True
            for older in trigger_events.waiting(connection, uid) if found.kind != "command" else ():
                if is_about(older.event, found.repo, found.number):
                    if not found.is_pull:
                        reason = "an event for it is waiting already"
                        queue.pass_over(connection, fleet, name, sighting.key, found.title, reason, now)
                        return True
                    queue.supersede(connection, fleet, older, now)
            queue.add(connection, fleet, name, sighting.key, found, now)
        return True

    def _waiting(self, mark: PollMark) -> list[tuple[QueuedEvent, Event]]:
        with self._host.database.read() as connection:
            found = [
                (one, Event.model_validate(one.event))
                for one in trigger_events.waiting(connection, mark.trigger_uid)
            ]
        return [
            (one, event)
            for one, event in found
            if event.repo == mark.repo and event.kind.startswith(mark.kind)
        ]

    def _drop_closed_issues(self, fleet: AppliedFleet, mark: PollMark, closed: Collection[int]) -> None:
        for entry, event in self._waiting(mark) if closed else ():
            if event.number in closed:
                self._drop(fleet, entry, closed=True)

    def _drop_stale_pulls(self, fleet: AppliedFleet, mark: PollMark, repository: Repository) -> None:
        """Those that were closed, or pushed back to a head that has had its turn."""
        heads = {(one.issue.number, one.head_commit) for one in repository.open_proposals}
        for entry, event in self._waiting(mark):
            if (event.number, event.commit) in heads:
                continue
            # Asked again, since another daemon may have seen something that is newer than our list.
            latest = repository.proposal(event.number or 0)
            with self._host.database.read() as connection:
                seen = trigger_events.seen(
                    connection, mark.trigger_uid, {head_key(mark.repo, latest)} - {entry.key}
                )
            if seen or not latest.issue.is_open:
                self._drop(fleet, entry, closed=not latest.issue.is_open)

    def _drop(self, fleet: AppliedFleet, entry: QueuedEvent, *, closed: bool) -> None:
        now = self._host.clock.now()
        with self._host.database.write() as connection:
            if entry not in trigger_events.waiting(connection, entry.trigger_uid):
                return
            if closed:
                queue.cancel(connection, fleet, entry.objective_uid, "it was closed", now)
            else:
                queue.supersede(connection, fleet, entry, now)

    def _keep_problems(
        self,
        fleet: AppliedFleet,
        watchers: dict[str, list[str]],
        standing: list[Problem],
        faults: dict[str, GeeError | None],
        shortfalls: dict[str, GeeError | None],
    ) -> None:
        """A repository whose turn did not come keeps the problems that it had."""
        now, mask = self._host.clock.now(), host_masker(self._host.environ)
        current: list[Problem] = []

        def report(triggers: list[str], topic: str, message: str, error: GeeError) -> None:
            for name in triggers:
                for gee in islice(_assignees(fleet, name), _MOST_GEES_TOLD):
                    current.append(Problem(gee.uid, topic, mask(message), error.diagnostics[0].remedy, now))

        for url, error in faults.items():
            if error:
                report(watchers[url], _WATCHING + url, f"cannot watch {url}: {error.message}", error)
        for url, error in shortfalls.items():
            if error:
                report(watchers[url], WRITE_ACCESS + url, error.message, error)
        for name, url in sorted(self._backlogs):
            full = queue.QueueFull(name)
            report([name], _BACKLOG + url, f"{full.message}, so more wait on the forge, in {url}", full)

        read = {_WATCHING: faults, WRITE_ACCESS: shortfalls, _BACKLOG: shortfalls}
        over = [problem for problem in standing if _is_outdated(problem, read, watchers)]
        if over or current:
            with self._host.database.write() as connection:
                for problem in over:
                    problems.clear(connection, problem.gee_uid, problem.topic)
                for problem in current:
                    problems.put(connection, problem)


def _is_outdated(problem: Problem, read: Mapping[str, Collection[str]], watched: Collection[str]) -> bool:
    """`read` has, for each kind of problem, the repositories of which this poll knows better."""
    for prefix, urls in read.items():
        if problem.topic.startswith(prefix):
            url = problem.topic.removeprefix(prefix)
            return url in urls or (url not in watched and not problem.activation_id)
    return problem.topic.startswith(_DROPPED)


def _unless_gone(sighting: Sighting) -> Event | PassedOver | None:
    """An issue that was deleted meanwhile must not hold up those after it."""
    try:
        return sighting.examine()
    except ForgeError as error:
        if error.status == 410:
            return None
        raise


def _assignees(fleet: AppliedFleet, trigger: str) -> Iterator[AppliedGee]:
    return (gee for gee in fleet.gees.values() if trigger in gee.spec.triggers)
