"""Commits, and the merge of two of them, found from git objects alone."""

from pathlib import Path

from reconciler.diagnostics import GeeError, suggest
from reconciler.git import run_git
from reconciler.text import listing

_DEEPEN = "run `git fetch --unshallow`; with actions/checkout, set `fetch-depth: 0`"
_USAGE_ERROR = 129


def _is_shallow(repository: Path) -> bool:
    return run_git(repository, "rev-parse", "--is-shallow-repository").text == "true"


def find_commit(repository: Path, ref: str) -> str:
    verify = ("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    found = run_git(repository, "-c", "core.warnAmbiguousRefs=true", *verify, check=False)
    if found.status == 0 and found.text.isalnum():
        # Git would take a tag before the branch, so a tag `main` on the change would hide all of it.
        if "is ambiguous" in found.stderr:
            raise GeeError(
                f"'{ref}' names more than one ref, such as a branch and a tag",
                "delete the tag, or give the full name: refs/heads/..., refs/remotes/... or refs/tags/...",
            )
        return found.text
    refs = run_git(repository, "for-each-ref", "--format=%(refname:short)").text.splitlines()
    remedy = suggest(ref, refs, "name a branch, tag or commit, and fetch it first")
    if f"origin/{ref}" in refs:
        remedy = f"did you mean 'origin/{ref}'?"
    elif ref == "HEAD":
        remedy = "this branch has no commit yet, so make one first"
    elif _is_shallow(repository):
        remedy = "this clone is shallow, so fetch it first; with actions/checkout, set `fetch-depth: 0`"
    raise GeeError(f"'{ref}' is not a commit in this repository", remedy)


def merged_tree(repository: Path, base: str, head: str) -> str:
    """What merging `head` into `base` would give. No branch, index or working file is touched."""
    commits = find_commit(repository, base), find_commit(repository, head)
    forks = run_git(repository, "merge-base", *commits, check=False).text
    if forks == commits[0]:
        return commits[1]
    # Where either side's own history is cut off, the fork that git finds may not be the real one.
    if (
        _is_shallow(repository)
        and run_git(repository, "rev-list", "--max-parents=0", "...".join(commits)).text
    ):
        raise GeeError(f"this clone is too shallow to tell where {head} left {base}", _DEEPEN)
    if not forks:
        raise GeeError(f"{base} and {head} have no history in common", "check that both are of one project")
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    merge = run_git(repository, "merge-tree", *options, *commits, check=False)
    tree, *conflicts = merge.text.rstrip("\0").split("\0")
    if merge.status == _USAGE_ERROR:
        raise GeeError("this git cannot merge without a checkout", "install git 2.38 or later")
    if merge.status == 1 and tree:
        raise GeeError(
            f"{head} conflicts with {base}" + (f" in {listing(conflicts)}" if conflicts else ""),
            f"there is no merge to review yet; merge {base} into the branch and resolve the conflict",
        )
    if merge.status:
        raise GeeError(f"git could not merge {head} into {base}: {' '.join(merge.stderr.split())}")
    return tree
