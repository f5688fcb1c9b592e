"""What has happened in one repository that a Trigger listens for.

Each candidate has a key made of the forge's own ids, so however often it is found, it counts once.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import takewhile
from typing import NamedTuple

from reconciler.forge.base import OnRefusal, Repository
from reconciler.forge.markers import MARKER, is_marked_exposed
from reconciler.forge.records import FailedCheck, Issue, IssueComment, Item, PullRequest, TimelineEvent
from reconciler.home.applied import AppliedFleet
from reconciler.resources.guardrails import Permission
from reconciler.resources.repos import repo_key
from reconciler.resources.triggers import EventKind
from reconciler.runtime.features.triggers.event import NOT_A_COLLABORATOR, Event, Quote
from reconciler.runtime.features.triggers.replies import may_be_a_reply, thread_of
from reconciler.runtime.state import pulls, trigger_events
from reconciler.runtime.state.database import Database
from reconciler.runtime.state.trigger_events import PollMark
from reconciler.text import shorten

LONGEST_QUOTE = 20_000
# A forge can list something a little after the time that it gives it.
OVERLAP = timedelta(minutes=5)
_SAME_PUSH = timedelta(seconds=10)
_SAME_CHANGE = timedelta(seconds=2)
LONGEST_CHECK = timedelta(hours=6)  # GitHub's limit for a job.
_MOST_REPLIES_QUOTED = 5
_OWN_STATUSES = "gee/"
_NO_LABEL = "it has none of the Trigger's `labels`"


class PassedOver(NamedTuple):
    """An event of the kind that a Trigger listens for, which does not fire it."""

    title: str
    reason: str
    unproven: bool = False
    """A token with more permissions might find that it counts."""


class Candidate(NamedTuple):
    """Something on the forge that may be a new event."""

    key: str
    examine: Callable[[], Event | PassedOver | None]
    """It may cost requests, so it is called only for a new key. None if it is no event of the Trigger's."""
    at: datetime
    """A reading from this time finds it again."""
    item: Item | None = None
    also: tuple[str, ...] = ()
    """Other keys that are seen with it."""


class Reading(NamedTuple):
    candidates: list[Candidate]
    """Oldest first."""
    read_to: datetime
    closed: Collection[int] = ()
    """Issues that were lately closed."""
    versions: Mapping[Item, str] = {}
    """Keys to mark as seen once all of an item's candidates are taken. It is not read again unchanged."""
    items: Sequence[Issue] = ()
    """The issues or pull requests that were listed."""


def head_key(repo_url: str, pull: PullRequest) -> str:
    return f"{item_key(repo_url, pull.number)} head {pull.head_commit}"


def item_key(repo_url: str, number: int) -> str:
    return f"{repo_key(repo_url)}#{number}"


def _digest(labels: Sequence[str]) -> str:
    return hashlib.sha256(ascii(sorted(labels)).encode()).hexdigest()[:12]


def _quote(author: str, **fields: object) -> Quote:
    kept = {name: shorten(str(value), LONGEST_QUOTE) for name, value in fields.items() if value}
    return Quote(author=author or "a deleted account", fields=kept)


class Lists:
    """A repository's lists, each fetched once for all of its Triggers."""

    def __init__(self, repository: Repository, on_refusal: OnRefusal) -> None:
        self.repository, self.on_refusal = repository, on_refusal
        self.issues = cache(repository.changed_since)
        self.comments = cache(repository.comments_since)
        self.comments_on = cache(repository.comments_on)
        self.timeline = cache(repository.timeline)
        self.default_branch = cache(repository.default_branch)
        self.head_of = cache(repository.head_of)
        self.first_parents = cache(repository.first_parents)
        self.passed = cache(repository.passed_checks)
        self.failed = cache(partial(repository.failed_checks, on_refusal=on_refusal))


class Finder:
    """For one Trigger, one repository and one kind of event."""

    def __init__(
        self, database: Database, lists: Lists, fleet: AppliedFleet, name: str, mark: PollMark, now: datetime
    ) -> None:
        self._database, self._lists, self._repository = database, lists, lists.repository
        self._fleet, self._name, self._mark, self._now = fleet, name, mark, now
        self._spec = fleet.stored.triggers[name]
        self._from = max(mark.since, mark.read_to - OVERLAP)

    def read(self) -> Reading:
        return getattr(self, "_" + self._mark.kind.replace(".", "_"))()  # type: ignore[no-any-return]

    def _event(self, kind: EventKind, **facts: object) -> Event:
        place = {"repo": self._mark.repo, "first_url": self._mark.first_url, "name": self._repository.name}
        return Event.model_validate({"kind": kind, **place, **facts})

    def _event_on(
        self, issue: Issue, kind: EventKind, strangers: list[str], quotes: list[Quote], **facts: object
    ) -> Event:
        return self._event(
            kind,
            number=issue.number,
            item_created_at=issue.created_at,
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
        return f"{item_key(self._mark.key_url, number)} {rest}"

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

    def _read_to(self, listed: Iterable[Issue | IssueComment]) -> datetime:
        """Once nothing can be listed late, the next reading starts past them all, and finds an empty list."""
        newest = max((post.updated_at for post in listed), default=None)
        if newest is None:
            return self._mark.read_to
        forge_time = self._repository.forge.last_heard()
        if forge_time and forge_time - newest > 2 * OVERLAP:
            newest += OVERLAP + timedelta(seconds=1)
        return max(self._mark.read_to, newest)

    def _changed_issues(self) -> list[Issue]:
        listed = self._lists.issues(self._from)
        return sorted((issue for issue in listed if not issue.is_pull), key=lambda issue: issue.number)

    def _of_issues(self, candidates: Iterable[Candidate]) -> Reading:
        issues = self._changed_issues()
        closed = {issue.number for issue in issues if not issue.is_open}
        return Reading(list(candidates), self._read_to(self._lists.issues(self._from)), closed, items=issues)

    def _issue_opened(self) -> Reading:
        return self._of_issues(
            Candidate(
                self._key(issue.number, "opened"), partial(self._opened, issue), issue.created_at, issue.item
            )
            for issue in self._changed_issues()
            if issue.created_at >= self._from
        )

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
        issues = {
            self._key(
                issue.number, f"labels at {issue.updated_at.timestamp()} {_digest(issue.labels)}"
            ): issue
            for issue in self._changed_issues()
            if issue.is_open and issue.labels and self._has_label(issue.labels)
        }
        unchanged, candidates, versions = self._seen(issues), [], {}
        for version, issue in issues.items():
            if version in unchanged:
                continue
            timeline = self._lists.timeline(issue.item)
            added = [entry for entry in timeline if entry.kind == "labeled" and entry.label in issue.labels]
            candidates += [
                Candidate(
                    self._key(issue.number, f"labeled {entry.id}"),
                    partial(self._labeled, issue, entry),
                    entry.at,
                    issue.item,
                )
                for entry in added
                if entry.at >= self._from
            ]
            # Otherwise the timeline may lag behind the list, and is read again.
            has_all = {entry.label for entry in added} == set(issue.labels)
            if has_all and any(issue.updated_at - entry.at <= _SAME_CHANGE for entry in added):
                versions[issue.item] = version
        return self._of_issues(candidates)._replace(versions=versions)

    def _seen(self, keys: Collection[str]) -> set[str]:
        with self._database.read() as connection:
            return trigger_events.seen(connection, self._mark.trigger_uid, keys)

    def _labeled(self, issue: Issue, labelling: TimelineEvent) -> Event | PassedOver | None:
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

    def _issue_commented(self) -> Reading:
        listed = sorted(self._lists.comments(self._from), key=lambda comment: comment.id)
        reading = self._of_issues(
            Candidate(
                self._key(comment.item.number, f"reply {comment.id}"),
                partial(self._replied, comment),
                comment.created_at,
                comment.item,
            )
            for comment in listed
            if comment.created_at >= self._from and not comment.item.is_pull and may_be_a_reply(comment)
        )
        return reading._replace(read_to=max(reading.read_to, self._read_to(listed)))

    def _replied(self, reply: IssueComment) -> Event | PassedOver | None:
        comments = {comment.id: comment for comment in (reply, *self._lists.comments_on(reply.item))}
        thread = thread_of(reply, [*comments.values()], self._fleet, self._name, self._repository.is_ours)
        if thread is None:
            return None
        issue = self._repository.issue(reply.item)
        if refusal := self._reply_refusal(issue, reply):
            return refusal
        heard = [said for said in thread.replies if not self._reply_refusal(issue, said)]
        heard = heard[-_MOST_REPLIES_QUOTED:]
        strangers = self._strangers(*(said.author for said in heard))
        own_text = thread.comment.body.partition("-->")[2].strip()
        quotes = [_quote(thread.comment.author, your_comment=own_text, url=thread.comment.url)]
        for said in heard:
            standing = NOT_A_COLLABORATOR if said.author in strangers else ""
            quotes.append(_quote(said.author + standing, reply=said.body, url=said.url))
        quotes.append(self._quoted(issue))
        event = self._event_on(issue, "issue.commented", strangers, quotes, replied_to=thread.gee_uid)
        if is_marked_exposed(thread.comment.body):  # A stranger may have dictated it.
            return event.model_copy(update={"strangers_text": True})
        return event

    def _reply_refusal(self, issue: Issue, reply: IssueComment) -> PassedOver | None:
        passed_over = partial(self._passed_over, "issue.commented", issue.number)
        if not issue.is_open:
            return passed_over("it is closed")
        if not self._has_label(issue.labels):
            return passed_over(_NO_LABEL)
        strangers = self._strangers(reply.author)
        if strangers and not (reply.author and reply.author == issue.author):
            reason = f"{reply.author or 'a deleted account'} is neither its author nor a collaborator"
            return passed_over(reason, unproven=self._repository.access.is_unknown(reply.author))
        return self._refusal("issue.commented", issue.number, strangers)

    def _command(self) -> Reading:
        listed = sorted(self._lists.comments(self._from), key=lambda comment: comment.id)
        addressed = re.compile(rf"\s*/gee[ \t]+{re.escape(self._name)}(?!\S)")
        candidates = [
            Candidate(
                self._key(comment.item.number, f"comment {comment.id}"),
                partial(self._commanded, comment),
                comment.created_at,
                comment.item,
            )
            for comment in listed
            if comment.created_at >= self._from and addressed.match(comment.body)
        ]
        return Reading(candidates, self._read_to(listed))

    def _commanded(self, comment: IssueComment) -> Event | PassedOver:
        strangers = self._strangers(comment.author)
        if refusal := self._refusal("command", comment.item.number, strangers):
            return refusal
        issue = self._repository.issue(comment.item)
        if not self._has_label(issue.labels):
            return self._passed_over("command", issue.number, _NO_LABEL)
        facts = self._about_code(self._repository.pull_request(issue.number)) if issue.is_pull else {}
        quotes = [_quote(comment.author, command=comment.body, url=comment.url), self._quoted(issue)]
        return self._event_on(issue, "command", strangers, quotes, **facts)

    def _about_code(self, pull: PullRequest) -> dict[str, object]:
        return {
            "commit": pull.head_commit,
            "strangers_code": not self._repository.is_from_collaborators(pull),
        }

    def _pull_request(self) -> Reading:
        """Every open one is looked at, since a forge can show a new head before it changes the date."""
        candidates = [
            Candidate(
                head_key(self._mark.key_url, pull),
                partial(self._pushed, pull),
                pull.updated_at,
                pull.item,
                also=(self._key(pull.number, "ready"),),
            )
            for pull in sorted(self._repository.open_pull_requests, key=lambda pull: pull.number)
            if not pull.draft and self._has_label(pull.labels)
        ]
        return Reading(candidates, self._mark.read_to, items=self._repository.open_pull_requests)

    def _pushed(self, pull: PullRequest) -> Event | PassedOver | None:
        kind, in_place = self._news_of(pull), pull.fork_owner is None
        if kind is None:
            return None
        pushers = [] if in_place or kind == "pull_request.opened" else [pull.fork_owner or ""]
        strangers = self._strangers(pull.author, *pushers)
        if refusal := self._refusal(kind, pull.number, strangers):
            return refusal
        if self._repository.is_exposed_work(pull):
            strangers = list(dict.fromkeys([*strangers, pull.author]))
            if not self._spec.admits(strangers):
                return self._passed_over(
                    kind, pull.number, "an exposed activation made it, so it is a stranger's"
                )
        with self._database.read() as connection:
            ours = pulls.on_branch(connection, pull.head_branch) if in_place else []
        opener = next((own.gee_uid for own in ours if repo_key(own.repo) == repo_key(self._mark.repo)), None)
        quotes = [
            self._quoted(pull),
            _quote(pull.author, branch=pull.head_branch, into=pull.base_branch),
        ]
        return self._event_on(pull, kind, strangers, quotes, opened_by=opener, **self._about_code(pull))

    def _news_of(self, pull: PullRequest) -> EventKind | None:
        """What a head that we have not seen means to this Trigger."""
        since, wanted = self._mark.since, self._spec.event
        with self._database.read() as connection:
            known = trigger_events.seen(connection, self._mark.trigger_uid, [self._key(pull.number, "ready")])
            waits = any(
                is_about(entry.event, self._mark.repo, pull.item)
                for entry in trigger_events.waiting(connection, self._mark.trigger_uid)
            )
        if known:
            if "pull_request.updated" in wanted:
                return "pull_request.updated"
            # One whose opening still waits is taken with its newest head.
            return "pull_request.opened" if waits else None
        if pull.updated_at < since:
            return None
        if "pull_request.opened" in wanted and (
            pull.created_at >= since or self._happened(pull, "ready", since)
        ):
            return "pull_request.opened"
        if "pull_request.updated" not in wanted:
            return None
        after = max(since, pull.created_at + _SAME_PUSH)
        pushed = (
            self._happened(pull, "pushed", after)
            or (self._repository.commits(pull.number).last_committed or since) > after
        )
        return "pull_request.updated" if pushed else None

    def _happened(self, issue: Issue, kind: str, since: datetime) -> bool:
        return any(entry.kind == kind and entry.at >= since for entry in self._lists.timeline(issue.item))

    def _check_failed(self) -> Reading:
        """Checks finish after the branch has moved on, so each counts by its newest result."""
        branch = self._lists.default_branch()
        line = self._lists.first_parents(self._lists.head_of(branch), self._mark.read_to - LONGEST_CHECK)
        newest: dict[str, Candidate] = {}
        for place, commit in enumerate(line):
            for check in filter(self._is_wanted, self._lists.failed(commit)):
                passed_since = any(check.name in self._lists.passed(later) for later in line[:place])
                if not passed_since and check.name not in newest:
                    newest[check.name] = self._failure(check, branch, commit)
        # By the hour, so that an idle poll seldom writes.
        this_hour = self._now.replace(minute=0, second=0, microsecond=0)
        return Reading(list(newest.values()), max(self._mark.read_to, this_hour))

    def _failure(self, check: FailedCheck, branch: str, commit: str) -> Candidate:
        """A check that fails again on one commit is news only if it has passed in between."""
        key = f"{repo_key(self._mark.key_url)}@{commit} {shorten(check.name, 200)!a}"
        this_run = f"{key} {check.id}"
        examine = partial(self._failed, check, branch, commit)
        is_recent = check.at is None or check.at >= self._from
        if not is_recent or self._seen([key, this_run]) != {key}:
            return Candidate(key, examine, self._mark.read_to, also=(this_run,))
        results = self._repository.results_of(commit, check)
        failures = [
            f"{key} {result.id}" for result in takewhile(lambda result: not result.passed, reversed(results))
        ]
        if failures and len(failures) < len(results) and not self._seen(failures):
            key = failures[-1]
        return Candidate(key, examine, self._mark.read_to, also=(this_run,))

    def _is_wanted(self, check: FailedCheck) -> bool:
        return (
            (not self._spec.checks or Permission.among(self._spec.checks, check.name))
            and not check.name.startswith(_OWN_STATUSES)
            and (check.at is None or check.at >= self._mark.since)
        )

    def _failed(self, check: FailedCheck, branch: str, commit: str) -> Event:
        check = self._repository.explained(check, self._lists.on_refusal)
        about = {
            "summary": check.summary,
            "annotations": check.annotations,
            "end_of_log": check.log,
            "url": check.url,
        }
        quotes = [_quote("the forge", failed_check=check.name, branch=branch, commit=commit, **about)]
        strangers = self._repository.is_strangers_check(commit, check, self._lists.on_refusal)
        return self._event("check.failed", commit=commit, strangers_text=strangers, quotes=quotes)


def is_about(stored: dict[str, object], repo_url: str, item: Item | None) -> bool:
    """Whether a stored event concerns this issue or pull request, and is no command, each of which counts."""
    if item is None or stored["number"] != item.number or stored["kind"] == "command":
        return False
    is_pull = str(stored["kind"]).startswith("pull_request.")
    return is_pull == item.is_pull and repo_key(str(stored["repo"])) == repo_key(repo_url)
