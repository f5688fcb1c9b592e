"""Bringing a checkout's commits into its mirror, as a bundle that is made in the sandbox."""

import re
from contextlib import suppress

from reconciler.runtime.workspace.errors import NotPublished
from reconciler.runtime.workspace.folders import Checkout
from reconciler.runtime.workspace.mirror import BASE, Mirror
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.safe_files import read_file
from reconciler.text import shorten

LARGEST_BUNDLE = 100 * 1024 * 1024
_NOTHING_NEW, _UNCOMMITTED = 3, 4
_BUNDLE = f"""
if git status --porcelain --untracked-files=normal | grep .; then exit {_UNCOMMITTED}; fi
git fetch -q --prune origin '+refs/heads/*:refs/remotes/origin/*' '+{BASE}:{BASE}'
if git merge-base --is-ancestor HEAD {BASE}; then exit {_NOTHING_NEW}; fi
rm -rf "$1" "$1.lock"
git bundle create -q "$1" HEAD ^{BASE}
"""


def hand_over(workspace: Workspace, checkout: Checkout) -> str | None:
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
