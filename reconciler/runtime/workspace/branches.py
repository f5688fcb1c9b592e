"""A Gee's branches: their names, and putting a checkout on one."""

import re
import unicodedata
from hashlib import sha256

from reconciler.runtime.workspace.errors import NotPublished
from reconciler.runtime.workspace.folders import Checkout
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.safe_files import read_file

_CONTINUE = """
if [ "$(git branch --show-current)" != "$1" ] && git status --porcelain -unormal | grep .; then
    echo "these changes are uncommitted, and belong to other work"; exit 1
fi
if git show-ref -q --verify "refs/heads/$1"; then
    git switch -q "$1"
    git merge -q --ff-only "origin/$1" || git merge-base HEAD "origin/$1"
else
    git switch -q --create "$1" --track "origin/$1"
fi
"""


def branch_name(gee: str, description: str) -> str:
    plain = unicodedata.normalize("NFKD", description).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", plain))
    if not slug or len(slug) > 60 or re.search(r"[^\W\x00-\u024f]", description):
        # What is cut or cannot be spelt must still tell two pieces of work apart.
        digest = sha256(description.encode(errors="replace")).hexdigest()[:8]
        slug = f"{slug[:51].rstrip('-')}-{digest}".lstrip("-")
    return f"gee/{gee}/{slug}"


def current_branch(checkout: Checkout) -> str:
    """As the checkout claims, so only good as a hint. Not a branch's name if HEAD is detached."""
    head = read_file(checkout.path, ".git/HEAD", 1000) or b""
    return head.decode(errors="replace").strip().removeprefix("ref: refs/heads/")


def continue_on(workspace: Workspace, checkout: Checkout, branch: str) -> None:
    """Put the checkout on a branch that was pushed before, with what others have added to it."""
    if not checkout.mirror.commit(f"refs/heads/{branch}"):
        raise NotPublished(f"{checkout.repo.url} has no branch {branch}")
    workspace.changes.measure()
    outcome = workspace.sandbox.script(_CONTINUE, checkout.path, branch)
    workspace.changes.start()
    if outcome.status != 0:
        raise NotPublished(workspace.mask(f"cannot switch to {branch}: {outcome.output.strip()}"))
