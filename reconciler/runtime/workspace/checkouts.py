"""Bringing a checkout up to date from its mirror. Every git command here runs in the sandbox."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from itertools import count

from reconciler.diagnostics import GeeError
from reconciler.runtime.workspace.folders import Checkout, Folders
from reconciler.runtime.workspace.sandbox import Sandbox
from reconciler.safe_files import write_file

# Gee-Code's state, and the caches that a test run fills whether or not the repo thought to ignore them.
NOT_WORK = """
/.gee/*
!/.gee/gee.md
!/.gee/skills/
__pycache__/
.pytest_cache/
.mypy_cache/
.ruff_cache/
.hypothesis/
node_modules/
"""
_REFRESH = r"""
mirror=$1 branch=$2
[ -n "$(ls -A)" ] || git init -q --template= .
[ "$(git rev-parse --git-dir)" = .git ] || exit 4
find .git -name '*.lock' -type f -delete
mkdir -p .git/info
grep -qsxF '/.gee/*' .git/info/exclude || printf %s "$3" >>.git/info/exclude
git config --replace-all remote.origin.url "$mirror" || exit 4
git config --replace-all remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
git config --replace-all remote.origin.pushurl /only-OpenPullRequest-can-push
own_commits() {
    git rev-list -1 --ignore-missing HEAD "refs/heads/${branch:-HEAD}" --not --remotes --glob='refs/gee/*'
}
# Asked twice: the fetch tells of what was published, and forgets what was rewritten upstream.
before=$(own_commits) || exit 4
git fetch -q --prune --no-recurse-submodules origin '+refs/heads/*:refs/remotes/origin/*' \
    '+refs/tags/*:refs/tags/*' '+refs/gee/*:refs/gee/*'
changes=$(git status --porcelain --untracked-files=normal) || exit 4
[ -z "$changes" ] || exit 3
[ -z "$before" ] || [ -z "$(own_commits)" ] || exit 3
for state in rebase-merge rebase-apply MERGE_HEAD; do [ ! -e ".git/$state" ] || exit 3; done
if [ -n "$branch" ]; then
    git checkout -q -B "$branch" refs/gee/base
    git branch -q --set-upstream-to "origin/$branch"
else
    git checkout -q --detach refs/gee/base
fi
"""


class State(IntEnum):
    """The script's exit status."""

    CURRENT = 0
    UNFINISHED = 3
    BROKEN = 4


def refresh(sandbox: Sandbox, checkout: Checkout) -> State:
    """Move to the repo's `ref`, unless that would lose changes or commits that were never published."""
    mirror = checkout.mirror
    outcome = sandbox.script(_REFRESH, checkout.path, str(mirror.path), mirror.base_branch() or "", NOT_WORK)
    if outcome.status not in list(State):
        raise GeeError(
            f"cannot update the checkout of {checkout.repo.url}: {' '.join(outcome.output[-600:].split())}",
            f"move {checkout.path} away, and the next activation makes a new one",
        )
    return State(outcome.status or 0)


def set_aside(folders: Folders, checkout: Checkout) -> None:
    """Start again in an empty folder, and keep the files of a checkout that git can no longer read."""
    places = (folders.root / "set-aside" / f"{checkout.name}-{number}" for number in count(1))
    place = next(place for place in places if not place.exists())
    place.parent.mkdir(exist_ok=True)
    checkout.path.rename(place)
    checkout.path.mkdir()


def trailer_options(trailers: Sequence[str]) -> list[str]:
    return [f"--trailer={trailer}" for trailer in trailers]


def install_co_author_hook(folders: Folders, checkouts: Sequence[Checkout], trailers: Sequence[str]) -> None:
    """So that merges, reverts and commits made in the shell name their co-authors too."""
    command = ["git", "interpret-trailers", "--in-place", "--if-exists=addIfDifferent"]
    # A merge's message has no last line end, and the lines would join its subject.
    hook = f"""#!/bin/sh
grep -q '^[^#]' "$1" || exit 0
[ -z "$(tail -c 1 "$1")" ] || echo >>"$1"
exec {shlex.join([*command, *trailer_options(trailers)])} "$1"
"""
    write_file(folders.hooks, "prepare-commit-msg", hook.encode(), executable=True)
    for checkout in checkouts:
        with suppress(OSError):  # The Gee put something else there. The Git tool adds the lines itself.
            write_file(checkout.path, ".git/hooks/prepare-commit-msg", hook.encode(), executable=True)
