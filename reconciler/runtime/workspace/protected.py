"""Which protected paths, and which CI configuration, a Gee's commits touch."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence

from reconciler.resolve.patterns import covers_path
from reconciler.runtime.workspace.mirror import BASE, Mirror

# From the top of the repository.
_CI_PLACES = (
    *(
        f".{forge}/{folder}"
        for forge in ("github", "gitea", "forgejo")
        for folder in ("workflows", "actions")
    ),
    ".gitlab/ci",
    ".gitlab-ci.yml",
)
# GitLab's convention for the files that a pipeline includes, in any folder.
_GITLAB_FILES = "*.gitlab-ci.{yml,yaml}"
_MOST_LINKS_FOLLOWED = 8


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


def _is_within(path: str, place: str) -> bool:
    return f"{path}/".lower().startswith(f"{place}/".lower())


def _ci_places(mirror: Mirror, commit: str) -> set[str]:
    """Where CI configuration is kept, and where the commit's symlinks lead from there."""
    tree = os.fsdecode(mirror.git("ls-tree", "-r", "-z", commit).stdout)
    links = re.findall(r"(?:^|\0)120000 blob (\w+)\t([^\0]+)", tree)
    places, found = set[str](), set(_CI_PLACES)
    for _ in range(_MOST_LINKS_FOLLOWED):
        places, newest, found = places | found, found - places, set()
        for blob, link in links:
            for place in newest:
                if _is_within(link, place) or _is_within(place, link):
                    target = os.fsdecode(mirror.git("cat-file", "blob", blob).stdout)
                    beyond = place[len(link) + 1 :] if _is_within(place, link) else ""
                    found.add(posixpath.normpath(posixpath.join(posixpath.dirname(link), target, beyond)))
    return places


def ci_changes(mirror: Mirror, head: str, revisions: Sequence[str]) -> Iterator[str]:
    places = _ci_places(mirror, BASE) | _ci_places(mirror, head)
    for commit, path in _touched_by_each(mirror, revisions):
        # A link or a submodule in the place of `.github` supplies all that is under it.
        in_a_place = any(_is_within(path, place) or _is_within(place, path) for place in places)
        if in_a_place or covers_path(_GITLAB_FILES, path):
            yield f"{path} in commit {commit[:8]}"
