"""Which protected paths a Gee's commits touch."""

import os
from collections.abc import Iterator, Sequence

from reconciler.resolve.patterns import covers_path
from reconciler.runtime.workspace.mirror import BASE, Mirror


def _differing(mirror: Mirror, *revisions: str) -> set[str]:
    options = ("-r", "-z", "--name-only", "--no-commit-id", "--no-renames", "--ignore-submodules=none")
    return set(map(os.fsdecode, mirror.git("diff-tree", *options, *revisions).stdout.split(b"\0"))) - {""}


def _touched(mirror: Mirror, commit: str, parents: Sequence[str]) -> set[str]:
    """A rename touches both names. A merge touches what it invents, and each change that it drops."""
    if len(parents) < 2:
        return _differing(mirror, "--root", commit)
    touched = _differing(mirror, "-c", commit)
    forks = mirror.git("merge-base", "--octopus", "--all", *parents, check=False).text.split()
    for parent in parents:
        not_kept = _differing(mirror, parent, commit)
        changed = (_differing(mirror, fork, parent) for fork in forks)
        touched |= not_kept & set().union(*changed) if forks else not_kept
    return touched


def _touched_by_each(mirror: Mirror, revisions: Sequence[str]) -> Iterator[tuple[str, str]]:
    for commit, *parents in map(str.split, mirror.git("rev-list", "--parents", *revisions).text.splitlines()):
        yield from ((commit, path) for path in sorted(_touched(mirror, commit, parents)))


def _is_session_file(mirror: Mirror, path: str) -> bool:
    """What is kept under `.gee/` may hold a conversation. A file that the repo tracks there is its own."""
    if not path.startswith(".gee/") or path == ".gee/gee.md" or path.startswith(".gee/skills/"):
        return False
    return mirror.git("cat-file", "-e", f"{BASE}:{path}", check=False).status != 0


def violations(mirror: Mirror, revisions: Sequence[str], patterns: Sequence[str]) -> Iterator[str]:
    for commit, path in _touched_by_each(mirror, revisions):
        if pattern := next((pattern for pattern in patterns if covers_path(pattern, path)), None):
            yield f"{path} in commit {commit[:8]} (protected by {pattern})"
        elif _is_session_file(mirror, path):
            yield f"{path} in commit {commit[:8]} (a session's own file)"
