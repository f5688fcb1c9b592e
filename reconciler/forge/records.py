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
    """The author may write to the repository or, on Gitea, be assigned its pull requests.

    Anyone at all can comment on a public one.
    """
    body: str
    url: str
    created_at: datetime
    verdict: Literal["approved", "changes_requested"] | None = None
    path: str | None = None
    line: int | None = None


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
