"""The one way out for a Gee's commits: a bundle, into the mirror, which checks them and pushes."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Literal, NamedTuple

from reconciler.runtime.tools.base import ToolError
from reconciler.runtime.workspace.folders import Checkout
from reconciler.runtime.workspace.mirror import BASE, PUBLISHED, Mirror
from reconciler.runtime.workspace.nofollow import read_file
from reconciler.runtime.workspace.protected import violations
from reconciler.runtime.workspace.secrets import Masker
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.text import listing, shorten

LARGEST_BUNDLE = 100 * 1024 * 1024
# A shorter credential is likely a plain word, such as a region, that code may well contain.
SHORTEST_TOKEN = 16
_NOTHING_NEW, _UNCOMMITTED = 3, 4
_BUNDLE = f"""
if git status --porcelain --untracked-files=normal | grep .; then exit {_UNCOMMITTED}; fi
git fetch -q --prune origin '+refs/heads/*:refs/remotes/origin/*' '+{BASE}:{BASE}'
if git merge-base --is-ancestor HEAD {BASE}; then exit {_NOTHING_NEW}; fi
rm -rf "$1" "$1.lock"
git bundle create -q "$1" HEAD ^{BASE}
"""
_CONTINUE = """
if git show-ref -q --verify "refs/heads/$1"; then
    git switch -q "$1"
    git merge -q --ff-only "origin/$1" || git merge-base HEAD "origin/$1"
else
    git switch -q --create "$1" --track "origin/$1"
fi
"""


class NotPublished(ToolError):
    """Nothing was pushed, and the Gee can put the cause right."""


class Publication(NamedTuple):
    outcome: Literal["pushed", "already_pushed", "no_change"]
    branch: str
    base_branch: str
    commit: str | None = None
    """The tip of the branch; None with `no_change`."""


def branch_name(gee: str, description: str) -> str:
    plain = unicodedata.normalize("NFKD", description).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", plain))
    if not slug or len(slug) > 60 or re.search(r"[^\W\x00-\u024f]", description):
        # What is cut or cannot be spelt must still tell two pieces of work apart.
        digest = sha256(description.encode(errors="replace")).hexdigest()[:8]
        slug = f"{slug[:51].rstrip('-')}-{digest}".lstrip("-")
    return f"gee/{gee}/{slug}"


def find_checkout(workspace: Workspace, repo: str = "") -> Checkout:
    """By name or URL; with neither, the one that holds the working directory, or the only one."""
    for each in workspace.checkouts:
        here = workspace.cwd.is_relative_to(each.path) or len(workspace.checkouts) == 1
        if repo in (each.name, each.repo.url) if repo else here:
            return each
    names = listing(each.name for each in workspace.checkouts)
    raise NotPublished(f"name one of your repos: {names}" if names else "this Gee has no repos")


def publish(
    workspace: Workspace, checkout: Checkout, branch: str, former_names: Sequence[str] = ()
) -> Publication:
    """Push the checkout's HEAD to the Gee's branch. A failure of the remote is a GeeError."""
    mirror = checkout.mirror
    _check_branch(workspace, branch, former_names)
    mirror.fetch()
    base_branch = mirror.base_branch() or mirror.default_branch()
    if branch == base_branch:
        raise NotPublished(f"{branch} is the branch that this repo's work starts from")
    tip, pushed = _hand_over(workspace, checkout), mirror.commit(f"refs/heads/{branch}")
    if tip is None or (pushed is None and _same_files(mirror, tip, _fork(mirror, tip))):
        return Publication("no_change", branch, base_branch)
    if pushed and (_holds(mirror, pushed, tip) or _redone(mirror, pushed, tip)):
        mirror.git("update-ref", f"{PUBLISHED}/{tip}", tip)
        return Publication("already_pushed", branch, base_branch, pushed)
    if pushed and not _holds(mirror, tip, pushed):
        raise NotPublished(
            f"{branch} has commits that yours do not build on, and nothing is pushed by force. "
            f"Run `git merge origin/{branch}`, and try again"
        )
    _check_commits(workspace, mirror, [tip, "--not", BASE, *filter(None, [pushed])])
    options = ("-q", "--no-follow-tags", "--no-recurse-submodules")
    mirror.remote("push", *options, "--", checkout.repo.url, f"{tip}:refs/heads/{branch}")
    for ref in (f"refs/heads/{branch}", f"{PUBLISHED}/{tip}"):
        mirror.git("update-ref", ref, tip)
    return Publication("pushed", branch, base_branch, tip)


def continue_on(workspace: Workspace, checkout: Checkout, branch: str) -> None:
    """Put the checkout on a branch that was pushed before, with what others have added to it."""
    if not checkout.mirror.commit(f"refs/heads/{branch}"):
        raise NotPublished(f"{checkout.repo.url} has no branch {branch}")
    workspace.changes.measure()
    outcome = workspace.sandbox.script(_CONTINUE, checkout.path, branch)
    workspace.changes.start()
    if outcome.status != 0:
        raise NotPublished(workspace.mask(f"cannot switch to {branch}: {outcome.output.strip()}"))


def _check_branch(workspace: Workspace, branch: str, former_names: Sequence[str]) -> None:
    gee = workspace.gee
    if gee.autonomous.pr_workflow == "off":
        raise NotPublished("this Gee's pr_workflow is off, so it never pushes")
    shape = re.fullmatch(r"gee/([^/]+)/[a-z0-9][a-z0-9-]*", branch)
    if not shape or shape[1] not in (gee.name, *former_names):
        raise NotPublished(f"this Gee pushes only to gee/{gee.name}/DESCRIPTION, not to {branch}")


def _hand_over(workspace: Workspace, checkout: Checkout) -> str | None:
    """Bring HEAD into the mirror, unless the base already holds it."""
    outbox, name = workspace.folders.outbox, "commits.bundle"
    outcome = workspace.sandbox.script(_BUNDLE, checkout.path, str(outbox / name))
    if outcome.status == _NOTHING_NEW:
        return None
    said = shorten(workspace.mask(outcome.output).rstrip(), 2000)
    if outcome.status == _UNCOMMITTED:
        raise NotPublished(f"these changes are uncommitted; commit, delete or `stash -u` them first:\n{said}")
    if outcome.status != 0:
        raise NotPublished(f"cannot bundle the commits: {said}")
    bundle = read_file(outbox, name, LARGEST_BUNDLE + 1) or b""
    with suppress(OSError):
        (outbox / name).unlink()
    if len(bundle) > LARGEST_BUNDLE:
        raise NotPublished("the commits are over 100 MiB; leave the large files out of them")
    return _unbundle(workspace, checkout.mirror, bundle)


def _unbundle(workspace: Workspace, mirror: Mirror, bundle: bytes) -> str:
    """Not with `git fetch`, which in older versions checks none of a bundle's objects."""
    header, _, pack = bundle.partition(b"\n\n")
    head = re.search(rb"^([0-9a-f]{40}) HEAD$", header, re.MULTILINE)
    indexed = mirror.git("index-pack", "--stdin", "--fix-thin", "--strict", stdin=pack, check=False)
    if head and indexed.status == 0 and (tip := mirror.commit(head[1].decode())):
        return tip
    raise NotPublished(f"the commits are damaged: {shorten(workspace.mask(indexed.stderr), 800)}")


def _holds(mirror: Mirror, tip: str, commit: str) -> bool:
    return mirror.git("merge-base", "--is-ancestor", commit, tip, check=False).status == 0


def _fork(mirror: Mirror, tip: str) -> str:
    if fork := mirror.git("merge-base", BASE, tip, check=False).text:
        return fork
    raise NotPublished("these commits share no history with the repo; make them on top of its branch")


def _same_files(mirror: Mirror, one: str, other: str) -> bool:
    return len(set(mirror.git("rev-parse", f"{one}^{{tree}}", f"{other}^{{tree}}").text.split())) == 1


def _redone(mirror: Mirror, pushed: str, tip: str) -> bool:
    """The same work in other commits, as after a crash."""
    return not _holds(mirror, tip, pushed) and _same_files(mirror, pushed, tip)


def _check_commits(workspace: Workspace, mirror: Mirror, new: Sequence[str]) -> None:
    if touched := list(violations(mirror, new, workspace.gee.guardrails.protected_paths)):
        raise NotPublished(
            workspace.mask(f"your commits touch protected paths: {listing(touched)}. ")
            + "A later commit that undoes it is not enough: make the commits again without those changes"
        )
    tokens = {name: value for name, value in workspace.credentials.items() if len(value) >= SHORTEST_TOKEN}
    if not tokens:
        return
    plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--text")
    history = mirror.git("log", *plain, "--format=raw", "--cc", "-U0", *new).text
    added = "\n".join(line for line in history.split("\n") if not line.startswith(("-", "@@")))
    if leaked := [name for name, value in tokens.items() if Masker([value])(added) != added]:
        raise NotPublished(f"your commits hold the value of {listing(leaked)}; make them again without it")
