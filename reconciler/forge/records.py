"""What a forge tells us, in one form for all of them. All text in it is untrusted."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from reconciler.forge.errors import ForgeError

StatusState = Literal["pending", "success", "failure", "error"]
Verdict = Literal["approved", "changes_requested"]
TimelineKind = Literal["labeled", "unlabeled", "closed", "ready", "pushed"]


class Item(NamedTuple):
    """Names an issue or a pull request. A forge may give one of each the same number."""

    number: int
    is_pull: bool


@dataclass(frozen=True, kw_only=True)
class Post:
    url: str
    author: str
    """Empty if the account has been deleted, or was on another forge."""
    body: str
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class Issue(Post):
    """An issue, or as much of a pull request as is like one."""

    number: int
    is_pull: bool
    title: str
    labels: tuple[str, ...]
    is_open: bool
    updated_at: datetime = field(compare=False)
    closed_as: Literal["completed", "not_planned"] | None = None
    """None while it is open, and where the forge does not say."""

    @property
    def item(self) -> Item:
        return Item(self.number, self.is_pull)


@dataclass(frozen=True, kw_only=True)
class PullRequest(Issue):
    merged: bool
    draft: bool
    head_branch: str
    head_commit: str
    base_branch: str
    base_commit: str
    fork_owner: str | None
    """None if its branch is in the repository itself. Empty if the fork has been deleted."""
    conflicts: bool | None = False
    """With its base. None when only a trial merge can tell."""

    @property
    def state(self) -> Literal["open", "closed", "merged"]:
        if self.merged:
            return "merged"
        return "open" if self.is_open else "closed"


@dataclass(frozen=True, kw_only=True)
class IssueComment(Post):
    id: int
    item: Item
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class Remark(Post):
    """A comment on a pull request, a review of it, or a review's comment on one line."""

    id: str
    """Unique in its repository across the three kinds, and kept when the remark is edited."""
    kind: Literal["comment", "review", "line"]
    exposed: bool
    """An exposed activation wrote it. A line comment goes by its review's marker."""
    verdict: Verdict | None = None
    path: str | None = None
    line: int | None = None
    from_collaborator: bool = False
    """The author is proven to have write access, and it is not `exposed`."""


@dataclass(frozen=True)
class LineComment:
    path: str
    line: int
    """In the file as the pull request leaves it."""
    body: str


@dataclass(frozen=True)
class TimelineEvent:
    """An entry in the history of an issue or a pull request."""

    id: int
    kind: TimelineKind
    actor: str
    at: datetime
    label: str = ""


class Reaction(NamedTuple):
    """A person's answer to a comment or a review that takes no words. Strangers can give them too."""

    kind: Literal["thumbs_up", "thumbs_down", "resolved"]
    actor: str


class PullCommits(NamedTuple):
    authors: set[str]
    """Those whose account the forge knows."""
    last_committed: datetime | None
    """By the commits' own word."""
    complete: bool = True
    """False if the forge would not list them all, so that there may be other authors."""


class FileDiff(NamedTuple):
    path: str
    """As the pull request leaves it."""
    text: str
    """A unified diff, with its header."""


class Status(NamedTuple):
    """Of a commit."""

    context: str
    state: str
    description: str


class CheckResult(NamedTuple):
    id: str
    passed: bool


@dataclass(frozen=True)
class FailedCheck:
    id: str
    """New each time that the check runs."""
    name: str
    summary: str
    url: str
    check_run: int | None = None
    """Where its annotations are."""
    job: int | None = None
    """The job that has its log."""
    annotations: str = ""
    log: str = ""
    at: datetime | None = None
    """When it failed."""


class LabelCheck(NamedTuple):
    missing: list[str]
    """The labels that are not known to exist, where a forge adds only those that do."""
    doubt: ForgeError | None = None
    """Why some of them may exist all the same."""
