"""What `gee` asks of a forge.

An adapter supplies the abstract methods, each a plain read or write. Who is a stranger, and how something is
posted only once, is decided here for all of them. Every method may raise `ForgeError`.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from reconciler.backoff import Backoff
from reconciler.forge.errors import AnswerLost, ForgeError, Missing, NotPermitted, Rejected
from reconciler.forge.markers import PostMarker, is_marked_exposed
from reconciler.forge.records import (
    CheckResult,
    FailedCheck,
    FileDiff,
    Issue,
    IssueComment,
    Item,
    LabelCheck,
    LineComment,
    Post,
    PullCommits,
    PullRequest,
    Reaction,
    Remark,
    Status,
    StatusState,
    TimelineEvent,
)
from reconciler.text import shorten, visible

# In characters, the lowest of any forge.
LONGEST_BODY = 65_536
LONGEST_TITLE = 255
LONGEST_STATUS = 140
ATTEMPTS = 4
BACKOFF = Backoff(first=1, longest=60)
# A pull request is also an issue, and the two records may be dated a moment apart.
_TWO_RECORDS = timedelta(seconds=10)

OnRefusal = Callable[[ForgeError], None]
"""Is told of each source that the token may not read. The other sources are still read."""
Made = TypeVar("Made")
OwnPost = TypeVar("OwnPost", bound=Post)


def anchor_of(url: str) -> str:
    """The part of a comment's or a review's URL that names it, whatever its repository comes to be called."""
    return url.partition("#")[2]


def raise_refusal(error: ForgeError) -> None:
    raise error


class Waiting(NamedTuple):
    """How a caller waits for the forge."""

    sleep: Callable[[float], object] = time.sleep
    wait_for: Callable[[Callable[[], Any]], Any] = lambda request: request()
    """Runs each request, and may raise to give up on it."""
    longest_rate_limit: float = 120
    """In seconds. A longer one is an error."""


class Posted(NamedTuple):
    url: str
    was_there: bool
    """An earlier try had posted it."""


class Forge(ABC):
    """A connection to a forge, as one account."""

    web_url: str
    waiting: Waiting

    @property
    @abstractmethod
    def login(self) -> str:
        """The account that the token acts as."""

    @abstractmethod
    def name_of(self, url: str) -> str | None:
        """`owner/name`, or None if this is no URL of a repository on this forge. It asks nothing."""

    @abstractmethod
    def repository(self, name: str) -> "Repository":
        """It asks nothing yet."""

    @abstractmethod
    def last_heard(self) -> datetime | None:
        """When it last answered, by its own clock, which may differ from ours."""

    @abstractmethod
    def check_pace(self) -> None:
        """Call it before each piece of polling. It raises `QuotaLow` if that should wait."""

    def quota_spent(self) -> int:
        """How many of this connection's requests have counted against a rate limit."""
        return 0

    def has_quota_to_spare(self) -> bool:
        """Whether a request that could wait would hold up no other polling."""
        return True

    @abstractmethod
    def cache_in(self, path: Path) -> None:
        """Where to keep, from one process to the next, whatever makes polling cheaper."""

    @abstractmethod
    def close(self) -> None: ...


class WriteAccess(ABC):
    """Who is proven to have write access to a repository. Everyone else is a stranger."""

    remedy: str
    """Which permission lets a token tell."""

    def __init__(self, repo: str) -> None:
        self._repo = repo
        self._answers: dict[str, bool | None] = {"": False}

    @abstractmethod
    def _can_push(self, login: str) -> bool | None:
        """None if the token may not know."""

    def _people_to_try(self, own_login: str) -> list[str]:
        """If the token can tell of each of these, it can of anyone."""
        return [own_login]

    def is_proven(self, login: str) -> bool:
        if (login := login.lower()) not in self._answers:
            self._answers[login] = self._can_push(login)
        return bool(self._answers[login])

    def is_unknown(self, login: str) -> bool:
        """Whether this person is a stranger only because the token cannot tell."""
        return not self.is_proven(login) and self._answers[login.lower()] is None

    @property
    def shortfall(self) -> ForgeError | None:
        """What the token lacks, if an answer so far has been the worse for it."""
        if None not in self._answers.values():
            return None
        message = (
            f"the forge token cannot tell who has write access to {self._repo}, "
            "so people who have it may count as strangers"
        )
        return NotPermitted(message, self.remedy)

    def probe(self, own_login: str) -> ForgeError | None:
        """The shortfall, without waiting for someone to meet it."""
        return self.shortfall or next(
            (self.shortfall for login in self._people_to_try(own_login) if self.is_unknown(login)), None
        )


class Repository(ABC):
    """It remembers who may write and which pull requests are open, so keep one only for a short while."""

    def __init__(self, forge: Forge, name: str, access: WriteAccess) -> None:
        self.forge, self.name, self.access = forge, name, access
        self.is_exposed_pull: Callable[[int, str], bool] = lambda number, branch: False
        """Whether, by the caller's own records, an exposed activation pushed to this pull request."""

    # The repository itself

    @abstractmethod
    def current_name(self) -> str:
        """It differs from `name` once the repository has been renamed or transferred."""

    @abstractmethod
    def default_branch(self) -> str: ...

    @abstractmethod
    def head_of(self, branch: str) -> str: ...

    @abstractmethod
    def first_parents(self, head: str, since: datetime) -> list[str]:
        """`head` and its first parents, newest first, back to the one that was the head at that time."""

    @abstractmethod
    def check_access(self, *, pushes: bool, uses_issues: bool) -> None:
        """Raise if the repository, or the token's rights there, will not serve. It changes nothing."""

    # Issues, and what pull requests share with them

    @abstractmethod
    def issue(self, item: Item) -> Issue: ...

    @abstractmethod
    def numbered(self, number: int) -> Issue:
        """What a person means by `#number`. Where two have that number, it is the issue."""

    @abstractmethod
    def changed_since(self, moment: datetime) -> list[Issue]:
        """Every issue, open or closed. It may hold pull requests too."""

    @abstractmethod
    def newest(self, state: str, most: int) -> list[Issue]:
        """Issues and pull requests that are `open`, `closed` or `all`, newest first."""

    @abstractmethod
    def comments_since(self, moment: datetime) -> list[IssueComment]:
        """On issues and on pull requests."""

    @abstractmethod
    def comments_on(self, item: Item) -> list[IssueComment]: ...

    @abstractmethod
    def timeline(self, item: Item) -> list[TimelineEvent]: ...

    @abstractmethod
    def comment_reactions(self, comment: IssueComment) -> list[Reaction]: ...

    def is_gone(self, item: Item, created_at: datetime | None = None) -> bool:
        """Whether it was deleted, or moved to another repository.

        `created_at` tells it from one that has its number in a new repository of the same name.
        """
        try:
            found = self.issue(item)
        except Missing:
            self.current_name()  # It raises if the whole repository is out of the token's sight.
            return True
        if created_at and found.created_at - created_at > (_TWO_RECORDS if item.is_pull else timedelta()):
            return True
        holder = self.forge.name_of(found.url.rsplit("/", 2)[0]) or self.name
        if holder.lower() == self.name.lower():
            return False
        return self.forge.repository(holder).current_name() != self.current_name()

    # Pull requests

    @abstractmethod
    def pull_request(self, number: int) -> PullRequest: ...

    @abstractmethod
    def _pull_requests(self, *, is_open: bool, head: str | None = None) -> Iterable[PullRequest]:
        """Newest first. With `head`, it may leave out those from other branches."""

    @abstractmethod
    def commits(self, number: int) -> PullCommits: ...

    @abstractmethod
    def diff(self, number: int) -> list[FileDiff]: ...

    @abstractmethod
    def _remarks(self, number: int) -> Iterable[Remark]:
        """Without reviews that are drafts or were dismissed."""

    @abstractmethod
    def review_reactions(self, number: int, url: str) -> list[Reaction] | None:
        """To the review that was posted at `url`, and to its line comments. None if it has been deleted."""

    @cached_property
    def open_pull_requests(self) -> list[PullRequest]:
        return list(self._pull_requests(is_open=True))

    def find_pull_request(self, head: str) -> PullRequest | None:
        """The open pull request from this branch, and from no fork; else its newest closed or merged one."""
        for is_open in (True, False):
            for pull in self._pull_requests(is_open=is_open, head=head):
                if pull.head_branch == head and pull.fork_owner is None:
                    return pull
        return None

    def remarks(self, number: int) -> list[Remark]:
        """Comments, submitted reviews and their line comments, oldest first."""
        return [
            replace(remark, from_collaborator=not remark.exposed and self.access.is_proven(remark.author))
            for remark in sorted(self._remarks(number), key=lambda remark: remark.created_at)
        ]

    # Checks

    @abstractmethod
    def failed_checks(self, commit: str, on_refusal: OnRefusal = raise_refusal) -> list[FailedCheck]:
        """Those whose newest result on this commit is a failure."""

    @abstractmethod
    def passed_checks(self, commit: str) -> set[str]:
        """The names of those whose newest result is a pass, as far as the token may read them."""

    @abstractmethod
    def results_of(self, commit: str, check: FailedCheck) -> list[CheckResult]:
        """Each time that this check has passed or failed on the commit, oldest first."""

    def explained(self, check: FailedCheck, on_refusal: OnRefusal = raise_refusal) -> FailedCheck:
        """With its annotations and the end of its log, if the forge has them. Ask once: it costs."""
        return check

    def is_strangers_check(
        self, commit: str, check: FailedCheck, on_refusal: OnRefusal = raise_refusal
    ) -> bool:
        """Whether a stranger may have set it off, though its commit is no stranger's."""
        return False

    # Whose words are a stranger's

    def is_ours(self, login: str) -> bool:
        return login.lower() == self.forge.login.lower()

    def is_collaborator(self, login: str) -> bool:
        """The token's own account counts, though the forge lists no app among the collaborators."""
        return bool(login) and (self.is_ours(login) or self.access.is_proven(login))

    def is_exposed_work(self, issue: Issue) -> bool:
        """Whether an exposed activation made this issue or pull request."""
        branch = issue.head_branch if isinstance(issue, PullRequest) and issue.fork_owner is None else ""
        return is_marked_exposed(issue.body) or (issue.is_pull and self.is_exposed_pull(issue.number, branch))

    def is_strangers(self, issue: Issue) -> bool:
        return self.is_exposed_work(issue) or not self.is_collaborator(issue.author)

    def collaborators_labels(self, issue: Issue) -> tuple[str, ...]:
        """Its labels, less those that a stranger added: who may triage may be able to name one."""
        timeline = self.timeline(issue.item) if issue.labels else ()
        adders = {entry.label: entry.actor for entry in timeline if entry.kind == "labeled"}
        return tuple(name for name in issue.labels if self.is_collaborator(adders.get(name, issue.author)))

    def is_from_collaborators(self, pull: PullRequest) -> bool:
        """Whether its commits are free of any stranger's say."""
        return not self.is_exposed_work(pull) and self.is_pushed_by_collaborators(pull)

    def is_pushed_by_collaborators(self, pull: PullRequest) -> bool:
        """Whether only they can have pushed its commits, and the forge knows of no other author of one."""
        owners = [] if pull.fork_owner is None else [pull.fork_owner]
        if not all(map(self.is_collaborator, [pull.author, *owners])):
            return False
        commits = self.commits(pull.number)
        return commits.complete and all(map(self.is_collaborator, commits.authors))

    # Writing. Each `_create_` method tries once, and raises `AnswerLost` if it may have acted.

    @abstractmethod
    def _create_comment(self, item: Item, body: str) -> IssueComment: ...

    @abstractmethod
    def _edit_comment(self, comment: IssueComment, body: str) -> None: ...

    @abstractmethod
    def _create_issue(self, title: str, body: str) -> Post: ...

    @abstractmethod
    def _own_issues(self) -> Iterable[Post]:
        """The newest that the token's account opened. It may hold others too."""

    @abstractmethod
    def _create_review(self, number: int, commit: str, body: str, lines: Sequence[LineComment]) -> Post: ...

    @abstractmethod
    def _reviews(self, number: int) -> Iterable[Post]:
        """Dismissed ones too."""

    @abstractmethod
    def _create_pull_request(self, head: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        """It raises `Rejected` if the branch has an open one."""

    @abstractmethod
    def _create_status(self, commit: str, status: Status, url: str) -> Status: ...

    @abstractmethod
    def _statuses(self, commit: str) -> Iterable[Status]:
        """The newest for each context."""

    @abstractmethod
    def add_labels(self, item: Item, labels: Sequence[str]) -> None:
        """Case does not matter. It raises `Rejected` if one cannot be added."""

    def check_labels(self, labels: Iterable[str]) -> LabelCheck:
        """Those that `add_labels` would fail on."""
        return LabelCheck([])

    def _once(self, find: Callable[[], Made | None], create: Callable[[], Made]) -> tuple[Made, bool]:
        """The one way to make anything. Returns it, and whether it was there already."""
        if found := find():
            return found, True
        failures = 0
        while True:
            try:
                return create(), False
            except AnswerLost as lost:
                failures += 1
                self.forge.waiting.sleep(BACKOFF.after(failures))
                if found := find():
                    return found, False
                if failures == ATTEMPTS:
                    raise lost.error from None

    def _own(self, posts: Iterable[OwnPost], is_marked: Callable[[str], bool]) -> OwnPost | None:
        """Anyone can copy a marker, so the author counts too."""
        return next((post for post in posts if is_marked(post.body) and self.is_ours(post.author)), None)

    def _post(
        self,
        marker: PostMarker,
        body: str,
        among: Callable[[], Iterable[Post]],
        create: Callable[[str], Post],
    ) -> Posted:
        text = shorten(f"{marker}\n\n{body}", LONGEST_BODY)
        post, was_there = self._once(lambda: self._own(among(), marker.starts), lambda: create(text))
        return Posted(post.url, was_there)

    def comment(self, item: Item, body: str, marker: PostMarker) -> Posted:
        return self._post(
            marker, body, lambda: self.comments_on(item), lambda text: self._create_comment(item, text)
        )

    def create_issue(self, title: str, body: str, marker: PostMarker) -> Posted:
        return self._post(marker, body, self._own_issues, lambda text: self._create_issue(title, text))

    def review(
        self, number: int, commit: str, body: str, lines: Sequence[LineComment], marker: PostMarker
    ) -> Posted:
        """It neither approves nor blocks. It may raise `Rejected` for a line or commit outside the diff."""

        def create(text: str) -> Post:
            return self._create_review(number, commit, text, lines)

        return self._post(marker, body, lambda: self._reviews(number), create)

    def own_comment(self, number: int, marker: str) -> IssueComment | None:
        """Our comment on this pull request that starts with `marker`."""
        return self._own(self.comments_on(Item(number, is_pull=True)), lambda body: body.startswith(marker))

    def upsert_comment(self, number: int, body: str, *, marker: str) -> str:
        """Make or update our comment on this pull request that starts with `marker`. Returns its URL."""
        if not marker or not body.startswith(marker):
            raise ValueError("a comment must start with its marker, or it could not be found again")
        text, item = shorten(body, LONGEST_BODY), Item(number, is_pull=True)
        comment, _ = self._once(
            lambda: self.own_comment(number, marker), lambda: self._create_comment(item, text)
        )
        if comment.body.strip() != text.strip():
            self._edit_comment(comment, text)
        return comment.url

    def open_pull_request(self, *, head: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        """The branch's pull request, made if it never had one. A closed one is returned, not replaced."""
        title, body = shorten(" ".join(title.split()), LONGEST_TITLE), shorten(body, LONGEST_BODY)
        try:
            pull, _ = self._once(
                lambda: self.find_pull_request(head),
                lambda: self._create_pull_request(head, base, title, body, draft),
            )
        except Rejected:
            if opened_meanwhile := self.find_pull_request(head):
                return opened_meanwhile
            raise
        return pull

    def set_status(
        self, commit: str, state: StatusState, description: str, *, context: str, url: str = ""
    ) -> None:
        """Does nothing when the commit already says so: GitHub allows 1,000 for a commit and context."""
        # GitHub refuses a description with a character outside the Basic Multilingual Plane.
        plain = "".join(letter if letter <= "\uffff" else "?" for letter in visible(description))
        status = Status(context, state, shorten(plain, LONGEST_STATUS))
        self._once(
            lambda: status if status in self._statuses(commit) else None,
            lambda: self._create_status(commit, status, url),
        )
