"""The one way out for a Gee's commits: the mirror checks them, then pushes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from reconciler.git import run_git
from reconciler.masking import Masker
from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.workspace.bundle import hand_over
from reconciler.runtime.workspace.errors import NotPublished
from reconciler.runtime.workspace.folders import Checkout
from reconciler.runtime.workspace.mirror import BASE, EXPOSED_BRANCH, PUBLISHED, Mirror
from reconciler.runtime.workspace.protected import ci_changes, violations
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.text import listing

# Any other credential is likely a plain word, such as a region, that code may well contain.
_LIKE_A_SECRET = re.compile(r".{16}|(?=.*[a-z])(?=.*[A-Z])(?=.*[^A-Za-z]).{8}", re.DOTALL)
_CLOSES_AN_ISSUE = re.compile(
    r"(?i)\b(?:(?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|reopen(?:s|ed)?)(?::\s*|\s+)(?:issues? +)?"
    r"(?P<issue>(?:[\w./-]+/[\w.-]+)?[#!]\d+|GH-\d+|https?://\S+/(?:issues|pulls?)/\d+)"
)
_HANDED_BACK = "refs/gee/handed-back"
_MAKE_THEM_AGAIN = "A later commit that undoes it is not enough: make the commits again without those changes"
_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature")


class CheckedCommits(NamedTuple):
    """Commits that have passed every check, and are in the mirror."""

    mirror: Mirror
    branch: str
    base_branch: str
    head: str
    """The checkout's HEAD."""
    tip: str
    """Where the branch will be: not at `head` if it has that work already."""
    commits: Sequence[str]
    """Those that a push would add, oldest first."""

    def patches(self) -> str:
        if not self.commits:
            return ""
        shown = ("--stat", "--patch", "--cc", "--format=%ncommit %H%n%n%w(0,4,4)%B")
        return self.mirror.git("log", *_PLAIN, *shown, "--no-walk=unsorted", *self.commits).text

    def push(self) -> None:
        """A failure of the remote is a GeeError."""
        mirror = self.mirror
        if self.commits:
            options = ("-q", "--no-follow-tags", "--no-recurse-submodules")
            mirror.remote("push", *options, "--", mirror.repo.url, f"{self.tip}:refs/heads/{self.branch}")
            mirror.git("update-ref", f"refs/heads/{self.branch}", self.tip)
        mirror.git("update-ref", f"{PUBLISHED}/{self.head}", self.head)


def find_checkout(workspace: Workspace, repo: str = "") -> Checkout:
    """By name or URL; with neither, the one that holds the working directory, or the only one."""
    for each in workspace.checkouts:
        here = workspace.cwd.is_relative_to(each.path) or len(workspace.checkouts) == 1
        if repo in (each.name, each.repo.url) if repo else here:
            return each
    names = listing(each.name for each in workspace.checkouts)
    raise NotPublished(f"name one of your repos: {names}" if names else "this Gee has no repos")


def propose(
    workspace: Workspace,
    gee: EffectiveGee,
    checkout: Checkout,
    branch: str,
    former_names: Sequence[str] = (),
    own_issue: int | None = None,
) -> CheckedCommits | None:
    """Check the checkout's HEAD against the guardrails of `gee`. None if it changes nothing.

    `own_issue` is the one that the work is for, and the only one that a commit may close.
    """
    mirror = checkout.mirror
    _check_branch(gee, checkout, branch, former_names)
    mirror.fetch()
    base_branch = mirror.base_branch() or mirror.default_branch()
    if branch == base_branch:
        raise NotPublished(f"{branch} is the branch that this repo's work starts from")
    _check_name_is_free(workspace, checkout, branch)
    head, workspace.left_out = hand_over(workspace, checkout)
    pushed = mirror.commit(f"refs/heads/{branch}")
    if head is None or (pushed is None and _changes_nothing(mirror, head)):
        return None
    if pushed and (mirror.holds(pushed, head) or _redone(mirror, pushed, head)):
        return CheckedCommits(mirror, branch, base_branch, head, pushed, ())
    if pushed and not mirror.holds(head, pushed):
        raise NotPublished(
            f"{branch} has commits that yours do not build on, and nothing is pushed by force. "
            f"Run `git merge origin/{branch}`, and try again"
        )
    new = [head, "--not", BASE, *filter(None, [pushed])]
    _check_paths(workspace, mirror, new, gee.guardrails.protected_paths)
    if not gee.may_edit_ci:
        _check_ci(workspace, checkout, head, new)
    _check_credentials(workspace, mirror, new)
    _check_messages(mirror, new, own_issue)
    commits = mirror.git("rev-list", "--reverse", *new).text.split()
    return CheckedCommits(mirror, branch, base_branch, head, head, commits)


def hand_back(workspace: Workspace, gee: EffectiveGee, branch: str) -> str | None:
    """Put the commits on a branch of the local repository they came from. Returns its tip if it moved."""
    (checkout,) = workspace.checkouts
    mirror, ref, repository = checkout.mirror, f"refs/heads/{branch}", Path(checkout.repo.url)
    head, workspace.left_out = hand_over(workspace, checkout, only_commits=True)
    if head is None or run_git(repository, "merge-base", "--is-ancestor", head, ref, check=False).status == 0:
        return None
    new = [head, "--not", BASE]
    _check_paths(workspace, mirror, new, gee.guardrails.protected_paths)
    _check_credentials(workspace, mirror, new)
    # The Gee may rewrite what it handed back before, but not commits that a person has put on the branch.
    last = f"{_HANDED_BACK}-to/{branch}"
    tip = run_git(repository, "rev-parse", "--verify", "--quiet", ref, check=False).text.strip()
    force = "+" if tip and tip == mirror.commit(last) else ""
    mirror.git("update-ref", _HANDED_BACK, head)
    # Unlike a push, a fetch never moves a branch that is checked out, whatever the repository's settings.
    fetch = "fetch", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"
    fetched = run_git(repository, *fetch, str(mirror.path), f"{force}{_HANDED_BACK}:{ref}", check=False)
    if fetched.status:
        aside = f"{branch}-{head[:8]}"
        run_git(repository, *fetch, str(mirror.path), f"{_HANDED_BACK}:refs/heads/{aside}")
        raise NotPublished(f"{' '.join(fetched.stderr.split())}. They are on the branch {aside} instead")
    mirror.git("update-ref", last, head)
    return head


def _check_branch(gee: EffectiveGee, checkout: Checkout, branch: str, former_names: Sequence[str]) -> None:
    if gee.autonomous.pr_workflow == "off":
        raise NotPublished("this Gee's pr_workflow is off, so it never pushes")
    if checkout.repo.url not in (repo.url for repo in gee.repos):
        raise NotPublished(f"{checkout.repo.url} is no longer one of this Gee's repos")
    shape = re.fullmatch(r"gee/([^/]+)/[a-z0-9][a-z0-9-]*", branch.removesuffix(EXPOSED_BRANCH))
    if not shape or shape[1] not in (gee.name, *former_names):
        raise NotPublished(f"this Gee pushes only to gee/{gee.name}/DESCRIPTION, not to {branch}")


def _check_name_is_free(workspace: Workspace, checkout: Checkout, branch: str) -> None:
    if other := checkout.mirror.branch_in_the_way(branch):
        message = f"{checkout.repo.url} has a branch named {other}, so git cannot make {branch}"
        remedy = f"rename or delete the branch {other} there"
        workspace.problem(f"push {checkout.name}", message, remedy)
        raise NotPublished(f"{message}. A person must {remedy}. Your commits are kept in the checkout")


def _changes_nothing(mirror: Mirror, head: str) -> bool:
    fork = mirror.git("merge-base", BASE, head, check=False).text
    if not fork:
        raise NotPublished("these commits share no history with the repo; make them on top of its branch")
    return mirror.same_files(head, fork) or mirror.same_files(head, BASE)


def _redone(mirror: Mirror, pushed: str, head: str) -> bool:
    """The same work in other commits, as after a crash."""
    return not mirror.holds(head, pushed) and mirror.same_files(pushed, head)


def _check_paths(workspace: Workspace, mirror: Mirror, new: Sequence[str], protected: Sequence[str]) -> None:
    if touched := list(violations(mirror, new, protected)):
        raise NotPublished(
            workspace.mask(f"your commits touch protected paths: {listing(touched)}. {_MAKE_THEM_AGAIN}")
        )


def _check_ci(workspace: Workspace, checkout: Checkout, head: str, new: Sequence[str]) -> None:
    """A pushed workflow runs with the repository's secrets, before anyone has reviewed it."""
    if touched := workspace.mask(listing(ci_changes(checkout.mirror, head, new))):
        workspace.problem(
            f"publish {checkout.repo.url}",
            f"its change to the CI configuration of {checkout.repo.url} was not pushed",
            "if that is its job, give it `may_edit_ci: true`",
        )
        raise NotPublished(
            f"your commits change CI configuration, which needs `may_edit_ci: true`: {touched}. "
            + _MAKE_THEM_AGAIN
        )


def _check_messages(mirror: Mirror, new: Sequence[str], own_issue: int | None) -> None:
    """A forge acts on these at the merge, and whoever merges may have read only the description."""
    found = _CLOSES_AN_ISSUE.finditer(mirror.git("log", *_PLAIN, "--format=%B", *new).text)
    if closing := [words[0] for words in found if words["issue"] != f"#{own_issue}"]:
        raise NotPublished(
            f"a commit message would close or reopen an issue that this work is not for: {listing(closing)}. "
            "Reword it, as in `Refs #12`, with `git commit --amend` or by making the commits again"
        )


def _check_credentials(workspace: Workspace, mirror: Mirror, new: Sequence[str]) -> None:
    tokens = {name: value for name, value in workspace.secrets.items() if _LIKE_A_SECRET.match(value)}
    if not tokens:
        return
    history = mirror.git("log", *_PLAIN, "--text", "--format=raw", "--cc", "-U0", *new).text
    added = "\n".join(line for line in history.split("\n") if not line.startswith(("-", "@@")))
    if leaked := [name for name, value in tokens.items() if Masker([value])(added) != added]:
        raise NotPublished(f"your commits hold the value of {listing(leaked)}; make them again without it")
