"""What a forge tells us, in one form for GitHub and Gitea. All text in it is untrusted."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

StatusState = Literal["pending", "success", "failure", "error"]


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    title: str
    state: Literal["open", "closed", "merged"]
    draft: bool
    head_branch: str
    head_commit: str
    base_branch: str
    base_commit: str = ""
    conflicts: bool | None = False
    """With its base. None when only a trial merge can tell."""


@dataclass(frozen=True)
class Remark:
    """A comment on a pull request, a review of it, or a review's comment on one line."""

    id: str
    """Unique in its repository across the three kinds, and kept when the remark is edited."""
    kind: Literal["comment", "review", "line"]
    author: str
    from_collaborator: bool
    """The author is proven to have write access, and it is not `exposed`."""
    body: str
    url: str
    created_at: datetime
    verdict: Literal["approved", "changes_requested"] | None = None
    path: str | None = None
    line: int | None = None
    exposed: bool = False
    """An exposed activation wrote it."""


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
    """The Actions job that has its log."""
    annotations: str = ""
    log: str = ""
    at: datetime | None = None
    """When it failed."""


@dataclass(frozen=True)
class Issue:
    """An issue or a pull request, as far as the two are alike."""

    number: int
    url: str
    title: str
    body: str
    author: str
    labels: tuple[str, ...]
    is_open: bool
    is_pull: bool
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Proposal:
    """A pull request, with where its commits come from."""

    issue: Issue
    draft: bool
    head_commit: str
    head_branch: str
    base_branch: str
    fork_owner: str | None
    """None if its branch is in the repository itself. Empty if the fork has been deleted."""


@dataclass(frozen=True)
class IssueComment:
    id: int
    number: int
    """Of its issue or pull request."""
    author: str
    body: str
    url: str
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Happening:
    """An entry in the history of an issue or a pull request."""

    id: int
    kind: Literal["labeled", "ready", "pushed"]
    actor: str
    at: datetime
    label: str = ""


@dataclass(frozen=True)
class LineComment:
    path: str
    line: int
    """In the file as the pull request leaves it."""
    body: str
