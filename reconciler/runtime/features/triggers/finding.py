"""What has happened in one repository that a Trigger listens for.

Each sighting has a key made of the forge's own ids, so however often it is found, it counts once.
"""

import re
from collections.abc import Callable, Collection, Iterable
from datetime import datetime, timedelta
from functools import cache, partial
from typing import NamedTuple

from reconciler.forge.checks import OnRefusal, passed_checks
from reconciler.forge.issues import Repository
from reconciler.forge.markup import MARKER
from reconciler.forge.records import FailedCheck, Happening, Issue, IssueComment, Proposal
from reconciler.resources.guardrails import Permission
from reconciler.resources.repos import repo_key
from reconciler.resources.triggers import EventKind, TriggerSpec
from reconciler.runtime.features.triggers.event import NOT_A_COLLABORATOR, Event, Quote
from reconciler.runtime.state import pulls, trigger_events
from reconciler.runtime.state.database import Database
from reconciler.runtime.state.trigger_events import PollMark
from reconciler.text import shorten

LONGEST_QUOTE = 20_000
# A forge can list something a little after the time that it gives it.
OVERLAP = timedelta(minutes=5)
_SAME_PUSH = timedelta(seconds=10)
_LONGEST_CHECK = timedelta(hours=6)  # GitHub's limit for a job.
_OWN_STATUSES = "gee/"
_NO_LABEL = "it has none of the Trigger's `labels`"


class PassedOver(NamedTuple):
    """An event of the kind that a Trigger listens for, which does not fire it."""

    title: str
    reason: str
    unproven: bool = False
    """A token with more permissions might find that it counts."""


class Sighting(NamedTuple):
    key: str
    examine: Callable[[], Event | PassedOver | None]
    """It may cost requests, so it is called only for a new key. None if it is no event of the Trigger's."""
    at: datetime
    """A reading from this time finds it again."""
    number: int | None = None
    also: tuple[str, ...] = ()
    """Other keys that are seen with it."""


class Reading(NamedTuple):
    sightings: list[Sighting]
    """Oldest first."""
    read_to: datetime
    closed: Collection[int] = ()
    """Issues that were lately closed."""


def head_key(repo_url: str, proposal: Proposal) -> str:
    return f"{item_key(repo_url, proposal.issue.number)} head {proposal.head_commit}"


def item_key(repo_url: str, number: int) -> str:
    return f"{repo_key(repo_url)}#{number}"


def _quote(author: str, **fields: object) -> Quote:
    kept = {name: shorten(str(value), LONGEST_QUOTE) for name, value in fields.items() if value}
    return Quote(author=author or "a deleted account", fields=kept)


class Lists:
    """A repository's lists, each fetched once for all of its Triggers."""

    def __init__(self, repository: Repository, on_refusal: OnRefusal) -> None:
        self.repository, self.on_refusal = repository, on_refusal
        self.issues = cache(repository.changed_since)
        self.comments = cache(repository.comments_since)
        self.history = cache(repository.history)
        self.head = cache(repository.default_head)
        self.line = cache(repository.line_of_commits)
        self.passed = cache(partial(passed_checks, repository.forge.connection, repository.name))
        self.failed = cache(
            lambda commit: repository.forge.failed_checks(repository.name, commit, on_refusal)
        )


class Finder:
    """For one Trigger, one repository and one kind of event."""

    def __init__(
        self, database: Database, lists: Lists, name: str, spec: TriggerSpec, mark: PollMark, now: datetime
    ) -> None:
        self._database, self._lists, self._repository = database, lists, lists.repository
        self._name, self._spec, self._mark, self._now = name, spec, mark, now
        self._from = max(mark.since, mark.read_to - OVERLAP)

    def read(self) -> Reading:
        return getattr(self, "_" + self._mark.kind.replace(".", "_"))()  # type: ignore[no-any-return]

    def _event(self, kind: EventKind, **facts: object) -> Event:
        place = {"repo": self._mark.repo, "name": self._repository.name}
        return Event.model_validate({"kind": kind, **place, **facts})

    def _event_on(
        self, issue: Issue, kind: EventKind, strangers: list[str], quotes: list[Quote], **facts: object
    ) -> Event:
        return self._event(
            kind,
            number=issue.number,
            by_stranger=bool(strangers),
            strangers=strangers,
            strangers_text=self._repository.is_strangers(issue),
            quotes=quotes,
            **facts,
        )

    def _passed_over(self, kind: EventKind, number: int, reason: str, unproven: bool = False) -> PassedOver:
        return PassedOver(self._event(kind, number=number).title, reason, unproven)

    def _strangers(self, *people: str) -> list[str]:
        return [login for login in dict.fromkeys(people) if not self._repository.is_collaborator(login)]

    def _refusal(self, kind: EventKind, number: int, strangers: list[str]) -> PassedOver | None:
        """Why an event that these strangers caused does not count."""
        if not strangers or self._spec.admits(strangers):
            return None
        login = next(login for login in strangers if not self._spec.admits([login]))
        if self._repository.access.is_unknown(login):
            reason = f"the forge token cannot tell whether {login} has write access"
            return self._passed_over(kind, number, reason, unproven=True)
        reason = f"{login or 'a deleted account'} has no write access, and is not among its `bots`"
        return self._passed_over(kind, number, reason)

    def _key(self, number: int, rest: str) -> str:
        return f"{item_key(self._mark.repo, number)} {rest}"

    def _has_label(self, labels: tuple[str, ...]) -> bool:
        wanted = {name.lower() for name in self._spec.labels}
        return not wanted or any(name.lower() in wanted for name in labels)

    def _quoted(self, issue: Issue) -> Quote:
        strangers = self._repository.is_strangers(issue)
        standing = NOT_A_COLLABORATOR if strangers else ""
        about = {
            "title": issue.title,
            "text": issue.body,
            "labels": ", ".join(issue.labels if strangers else self._repository.collaborators_labels(issue)),
            "url": issue.url,
        }
        return _quote(issue.author + standing, **about)

    def _of_issues(self, find: Callable[[Issue], Iterable[Sighting]]) -> Reading:
        listed = self._lists.issues(self._from)
        issues = sorted((one for one in listed if not one.is_pull), key=lambda one: one.number)
        return Reading(
            [sighting for one in issues for sighting in find(one)],
            max([self._mark.read_to, *(one.updated_at for one in listed)]),
            {one.number for one in issues if not one.is_open},
        )

    def _issue_opened(self) -> Reading:
        return self._of_issues(self._opening)

    def _opening(self, issue: Issue) -> Iterable[Sighting]:
        if issue.created_at >= self._from:
            key = self._key(issue.number, "opened")
            yield Sighting(key, partial(self._opened, issue), issue.created_at, issue.number)

    def _opened(self, issue: Issue) -> Event | PassedOver | None:
        passed_over = partial(self._passed_over, "issue.opened", issue.number)
        if issue.body.startswith(MARKER) and self._repository.is_ours(issue.author):
            return passed_over("a Gee opened it")
        if not issue.is_open:
            return passed_over("it is closed")
        if not self._has_label(issue.labels):
            return passed_over(_NO_LABEL)
        strangers = self._strangers(issue.author)
        return self._refusal("issue.opened", issue.number, strangers) or self._event_on(
            issue, "issue.opened", strangers, [self._quoted(issue)]
        )

    def _issue_labeled(self) -> Reading:
        return self._of_issues(self._labellings)

    def _labellings(self, issue: Issue) -> Iterable[Sighting]:
        if issue.is_open and issue.labels and self._has_label(issue.labels):
            for one in self._lists.history(issue.number):
                if one.kind == "labeled" and one.at >= self._from and one.label in issue.labels:
                    key = self._key(issue.number, f"labeled {one.id}")
                    yield Sighting(key, partial(self._labeled, issue, one), one.at, issue.number)

    def _labeled(self, issue: Issue, labelling: Happening) -> Event | PassedOver | None:
        if not self._has_label((labelling.label,)):
            return None
        with self._database.read() as connection:
            asked = trigger_events.labelled_by_us(
                connection, item_key(self._mark.repo, issue.number), labelling.label, labelling.at
            )
        if asked and self._repository.is_ours(labelling.actor):
            return self._passed_over("issue.labeled", issue.number, "a Gee added the label")
        strangers = self._strangers(labelling.actor)
        if refusal := self._refusal("issue.labeled", issue.number, strangers):
            return refusal
        quotes = [_quote(labelling.actor, added_label=labelling.label), self._quoted(issue)]
        return self._event_on(issue, "issue.labeled", strangers, quotes)

    def _command(self) -> Reading:
        listed = sorted(self._lists.comments(self._from), key=lambda one: one.id)
        addressed = re.compile(rf"\s*/gee[ \t]+{re.escape(self._name)}(?!\S)")
        sightings = [
            Sighting(
                self._key(one.number, f"comment {one.id}"), partial(self._commanded, one), one.created_at
            )
            for one in listed
            if one.created_at >= self._from and addressed.match(one.body)
        ]
        return Reading(sightings, max([self._mark.read_to, *(one.updated_at for one in listed)]))

    def _commanded(self, comment: IssueComment) -> Event | PassedOver:
        strangers = self._strangers(comment.author)
        if refusal := self._refusal("command", comment.number, strangers):
            return refusal
        issue = self._repository.issue(comment.number)
        if not self._has_label(issue.labels):
            return self._passed_over("command", issue.number, _NO_LABEL)
        facts = self._about_code(self._repository.proposal(issue.number)) if issue.is_pull else {}
        quotes = [_quote(comment.author, command=comment.body, url=comment.url), self._quoted(issue)]
        return self._event_on(issue, "command", strangers, quotes, **facts)

    def _about_code(self, proposal: Proposal) -> dict[str, object]:
        return {
            "commit": proposal.head_commit,
            "strangers_code": not self._repository.is_from_collaborators(proposal),
        }

    def _pull_request(self) -> Reading:
        """Every open one is looked at, since a forge can show a new head before it changes the date."""
        ready = (one for one in self._repository.open_proposals if not one.draft)
        sightings = [
            Sighting(
                head_key(self._mark.repo, one),
                partial(self._pushed, one),
                one.issue.updated_at,
                number,
                (self._key(number, "ready"),),
            )
            for one in sorted(ready, key=lambda one: one.issue.number)
            if self._has_label(one.issue.labels)
            for number in [one.issue.number]
        ]
        return Reading(sightings, self._mark.read_to)

    def _pushed(self, proposal: Proposal) -> Event | PassedOver | None:
        issue, kind, in_place = proposal.issue, self._news_of(proposal), proposal.fork_owner is None
        if kind is None:
            return None
        pushers = [] if in_place or kind == "pull_request.opened" else [proposal.fork_owner or ""]
        strangers = self._strangers(issue.author, *pushers)
        if refusal := self._refusal(kind, issue.number, strangers):
            return refusal
        if self._repository.is_exposed_work(issue, proposal.head_branch if in_place else ""):
            strangers = list(dict.fromkeys([*strangers, issue.author]))
            if not self._spec.admits(strangers):
                return self._passed_over(
                    kind, issue.number, "an exposed activation made it, so it is a stranger's"
                )
        with self._database.read() as connection:
            ours = pulls.on_branch(connection, proposal.head_branch) if in_place else []
        opener = next((one.gee_uid for one in ours if repo_key(one.repo) == repo_key(self._mark.repo)), None)
        quotes = [
            self._quoted(issue),
            _quote(issue.author, branch=proposal.head_branch, into=proposal.base_branch),
        ]
        return self._event_on(issue, kind, strangers, quotes, opened_by=opener, **self._about_code(proposal))

    def _news_of(self, proposal: Proposal) -> EventKind | None:
        """What a head that we have not seen means to this Trigger."""
        issue, since, wanted = proposal.issue, self._mark.since, self._spec.event
        with self._database.read() as connection:
            known = trigger_events.seen(
                connection, self._mark.trigger_uid, [self._key(issue.number, "ready")]
            )
            waits = any(
                is_about(one.event, self._mark.repo, issue.number)
                for one in trigger_events.waiting(connection, self._mark.trigger_uid)
            )
        if known:
            # One whose opening still waits is taken with its newest head.
            return (
                "pull_request.updated"
                if "pull_request.updated" in wanted
                else "pull_request.opened"
                if waits
                else None
            )
        if issue.updated_at < since:
            return None
        if "pull_request.opened" in wanted and (
            issue.created_at >= since or self._happened(issue, "ready", since)
        ):
            return "pull_request.opened"
        if "pull_request.updated" not in wanted:
            return None
        after = max(since, issue.created_at + _SAME_PUSH)
        pushed = (
            self._happened(issue, "pushed", after)
            or (self._repository.last_committed(issue.number) or since) > after
        )
        return "pull_request.updated" if pushed else None

    def _happened(self, issue: Issue, kind: str, since: datetime) -> bool:
        return any(one.kind == kind and one.at >= since for one in self._lists.history(issue.number))

    def _check_failed(self) -> Reading:
        """Checks finish after the branch has moved on, so each counts by its newest result."""
        branch, head = self._lists.head()
        line = self._lists.line(head, self._mark.read_to - _LONGEST_CHECK)
        newest: dict[str, Sighting] = {}
        for place, commit in enumerate(line):
            for one in filter(self._is_wanted, self._lists.failed(commit)):
                if not any(one.name in self._lists.passed(later) for later in line[:place]):
                    key = f"{repo_key(self._mark.repo)}@{commit} {shorten(one.name, 200)!a}"
                    examine = partial(self._failed, one, branch, commit)
                    newest.setdefault(one.name, Sighting(key, examine, self._mark.read_to))
        # By the hour, so that an idle poll seldom writes.
        this_hour = self._now.replace(minute=0, second=0, microsecond=0)
        return Reading(list(newest.values()), max(self._mark.read_to, this_hour))

    def _is_wanted(self, check: FailedCheck) -> bool:
        return (
            (not self._spec.checks or Permission.among(self._spec.checks, check.name))
            and not check.name.startswith(_OWN_STATUSES)
            and (check.at is None or check.at >= self._mark.since)
        )

    def _failed(self, check: FailedCheck, branch: str, commit: str) -> Event:
        check = self._repository.forge.explained(self._repository.name, check, self._lists.on_refusal)
        about = {
            "summary": check.summary,
            "annotations": check.annotations,
            "end_of_log": check.log,
            "url": check.url,
        }
        quotes = [_quote("the forge", failed_check=check.name, branch=branch, commit=commit, **about)]
        strangers = self._repository.is_strangers_check(commit, check, self._lists.on_refusal)
        return self._event("check.failed", commit=commit, strangers_text=strangers, quotes=quotes)


def is_about(stored: dict[str, object], repo_url: str, number: int | None) -> bool:
    """Whether a stored event concerns this issue or pull request, and is no command, each of which counts."""
    return (
        (stored["repo"], stored["number"]) == (repo_url, number)
        and number is not None
        and stored["kind"] != "command"
    )
