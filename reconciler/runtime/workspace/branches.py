"""A Gee's branches: their names, and putting a checkout on one."""

import re
import unicodedata
from hashlib import sha256

from reconciler.runtime.workspace.checkouts import run_step
from reconciler.runtime.workspace.errors import NotPublished, WorkspaceError
from reconciler.runtime.workspace.folders import Checkout
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.safe_files import read_file

_PULL = "refs/gee/pull"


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
    new_files = workspace.changes.in_checkout(checkout)
    report = run_step(
        workspace.sandbox,
        checkout,
        "switch",
        mirror=str(checkout.mirror.path),
        branch=branch,
        new_files=new_files,
    )
    workspace.changes.start()
    if report.held:
        raise NotPublished(
            workspace.mask(f"cannot switch to {branch}, as these belong to other work: {report.held}")
        )
    workspace.note_side_effects(checkout, report)


def check_out_pull(workspace: Workspace, checkout: Checkout, number: int, commit: str) -> None:
    """Put a new checkout at one commit of someone's pull request. Nothing in that commit is run."""
    mirror = checkout.mirror
    if not re.fullmatch("[0-9a-f]{40,64}", commit):
        raise WorkspaceError("the forge named no commit")
    fetch = ("fetch", "-q", "--no-write-fetch-head", "--", checkout.repo.url)
    if not mirror.commit(commit):
        mirror.remote(*fetch, f"+refs/pull/{number}/head:{_PULL}")
    if not mirror.commit(commit):  # The ref lags behind the API, or a force push has moved it on.
        mirror.remote(*fetch, commit)
    mirror.git("update-ref", _PULL, commit)
    script = 'git fetch -q --no-tags "$1" "$2"; git checkout -q --force --detach FETCH_HEAD'
    done = workspace.sandbox.script(script, checkout.path, str(mirror.path), _PULL)
    workspace.changes.start()
    if done.status != 0:
        raise WorkspaceError(workspace.mask(" ".join(done.output[-300:].split())))
