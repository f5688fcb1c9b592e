"""Bringing a checkout's commits into its mirror, as a bundle that is made in the sandbox."""

import re
from contextlib import suppress

from reconciler.runtime.workspace.checkouts import Unreadable, run_step
from reconciler.runtime.workspace.errors import NotPublished
from reconciler.runtime.workspace.folders import Checkout
from reconciler.runtime.workspace.mirror import BASE, Mirror
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.safe_files import read_file
from reconciler.text import listing, shorten

LARGEST_BUNDLE = 100 * 1024 * 1024
_NOTHING_NEW = 3
_BUNDLE = f"""
git fetch -q --prune --no-recurse-submodules "$2" '+refs/heads/*:refs/remotes/origin/*' '+{BASE}:{BASE}'
if git merge-base --is-ancestor HEAD {BASE}; then exit {_NOTHING_NEW}; fi
rm -rf "$1" "$1.lock"
git bundle create -q "$1" HEAD ^{BASE}
"""


def hand_over(
    workspace: Workspace, checkout: Checkout, only_commits: bool = False
) -> tuple[str | None, list[str]]:
    """Bring HEAD into the mirror, unless the base already holds it. Also returns the untracked files.

    Most of those are a test run's litter. One that a file tool wrote was more likely forgotten.
    With `only_commits`, uncommitted changes are no obstacle, and are returned too.
    """
    written = workspace.changes.in_checkout(checkout, by_file_tools=True)
    try:
        found = run_step(workspace.sandbox, checkout, "survey", written=written)
    except Unreadable as error:
        raise NotPublished(workspace.mask(error.message)) from None
    if found.changed and not only_commits:
        raise _uncommitted(workspace, found.changed)
    outbox, name = workspace.folders.outbox, "commits.bundle"
    outcome = workspace.sandbox.script(_BUNDLE, checkout.path, str(outbox / name), str(checkout.mirror.path))
    left_out = [*found.changed, *found.untracked]
    if outcome.status == _NOTHING_NEW:
        new = set(found.untracked).intersection(workspace.changes.in_checkout(checkout))
        if new and not only_commits:
            raise _uncommitted(workspace, sorted(new))
        return None, left_out
    said = shorten(workspace.mask(outcome.output).rstrip(), 2000)
    if outcome.status != 0:
        raise NotPublished(f"cannot bundle the commits: {said}")
    bundle = read_file(outbox, name, LARGEST_BUNDLE + 1) or b""
    with suppress(OSError):
        (outbox / name).unlink()
    if len(bundle) > LARGEST_BUNDLE:
        raise NotPublished("the commits are over 100 MiB; leave the large files out of them")
    return _unbundle(workspace, checkout.mirror, bundle), left_out


def _uncommitted(workspace: Workspace, paths: list[str]) -> NotPublished:
    names = workspace.mask(listing(paths, most=20))
    return NotPublished(f"these changes are uncommitted; commit, delete or `stash -u` them first: {names}")


def _unbundle(workspace: Workspace, mirror: Mirror, bundle: bytes) -> str:
    header, _, pack = bundle.partition(b"\n\n")
    head = re.search(rb"^([0-9a-f]{40}) HEAD$", header, re.MULTILINE)
    indexed = mirror.take_in(pack)
    if head and indexed.status == 0 and (tip := mirror.commit(head[1].decode())):
        return tip
    raise NotPublished(f"the commits are damaged: {shorten(workspace.mask(indexed.stderr), 800)}")
