"""Running the repos' `setup` commands.

They have a network, which the Gee may not. So they get a new checkout and a new HOME, where the Gee has
written nothing, and its branches and stashes are moved back in afterwards.
"""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from reconciler.diagnostics import GeeError
from reconciler.masking import Masker
from reconciler.runtime.workspace.checkouts import Report, refresh, run_step
from reconciler.runtime.workspace.folders import Checkout, Folders
from reconciler.runtime.workspace.mirror import BASE
from reconciler.safe_files import is_folder, move_missing, remove_tree
from reconciler.sandbox.sandbox import Sandbox

_BEFORE, _REPLACED = "before-setup", "replaced"
# What a setup adds to `.git`, as with `git submodule update` or `pre-commit install`, and where it goes.
# The earlier `modules` may hold commits, so `inside/checkout.py` merges the two.
_SET_UP_IN_GIT = {"config": "config", "hooks": "hooks", "lfs": "lfs", "modules": "modules-from-setup"}
SETUP_SECONDS = 1800
_USUAL_REMEDY = "mend the repo's `setup` command; it can write only in the checkout, HOME and /tmp"
_IF_EXPOSED = (
    f"{_USUAL_REMEDY}; for a stranger's event it gets only the credentials that have `hosts`, "
    "and for a stranger's code none; GEE_PRIVATE_HOSTS=* does not count for either"
)


class SetupFailed(GeeError):
    """The command itself did."""


def _stamp(checkout: Checkout) -> list[str | None]:
    return [checkout.repo.setup, checkout.mirror.commit(BASE), str(checkout.path)]


def is_due(folders: Folders, checkout: Checkout) -> bool:
    return bool(checkout.repo.setup) and folders.recall(f"setup-{checkout.name}", None) != _stamp(checkout)


def done_for(folders: Folders) -> set[str]:
    """The names of the checkouts whose setup may have left something in HOME."""
    return {name for name in folders.recall("names", {}).values() if folders.recall(f"setup-{name}", None)}


def forget(folders: Folders, checkout: Checkout) -> None:
    folders.record(f"setup-{checkout.name}", None)


def note_toolchain(folders: Folders, toolchain: str) -> None:
    """What a setup built with one image's programs, or the host's, may not run with another's."""
    if folders.recall("toolchain", "") != toolchain:
        for name in done_for(folders):
            folders.record(f"setup-{name}", None)
        folders.record("toolchain", toolchain)


def run_setups(
    folders: Folders,
    due: Sequence[Checkout],
    networked: Sandbox,
    check: Callable[[], None],
    mask: Masker,
    keep_home: bool,
) -> None:
    """All or nothing. `keep_home` is for when a repo that is not due has its packages in HOME."""
    before = folders.root / _BEFORE
    (before / "repos").mkdir(parents=True)
    try:
        for path in (folders.user_home, *(checkout.path for checkout in due)):
            path.rename(before / path.relative_to(folders.root))
            path.mkdir()
        for checkout in due:
            refresh(networked, checkout)
            _run(networked, checkout, check, mask, _IF_EXPOSED if folders.is_exposed else _USUAL_REMEDY)
        networked.close()
        if keep_home:
            move_missing(before / "home", folders.user_home)
        before.rename(folders.root / _REPLACED)
    finally:
        networked.close()
        recover(folders)


def _run(
    networked: Sandbox, checkout: Checkout, check: Callable[[], None], mask: Masker, remedy: str
) -> None:
    job, deadline = checkout.name, time.monotonic() + SETUP_SECONDS
    argv = ["bash", "-c", checkout.repo.setup]
    networked.call("start", job=job, argv=argv, cwd=checkout.path, env={}, dialogue=False)
    while not networked.call("has_ended", job=job, timeout=0.2) and time.monotonic() < deadline:
        check()
    result = networked.call("output", job=job)
    if result["status"] != 0:
        how = (
            f"took over {SETUP_SECONDS} s" if result["status"] is None else f"exited with {result['status']}"
        )
        said = " ".join(mask(result["output"])[-800:].split())
        raise SetupFailed(f"the setup of {checkout.repo.url} {how}" + (f": {said}" if said else ""), remedy)


def finish(folders: Folders, sandbox: Sandbox, checkout: Checkout) -> Report:
    report = run_step(sandbox, checkout, "after_setup")
    folders.record(f"setup-{checkout.name}", _stamp(checkout))
    return report


def recover(folders: Folders) -> None:
    """Undo a setup that failed or was killed, or complete one that succeeded."""
    before, replaced = folders.root / _BEFORE, folders.root / _REPLACED
    for old in (*before.glob("home"), *before.glob("repos/*")):
        place = folders.root / old.relative_to(before)
        remove_tree(place)
        old.rename(place)
    for old in list(replaced.glob("repos/*")):
        if is_folder(old / ".git"):
            _bring_back(old / ".git", folders.repos / old.name / ".git")
    remove_tree(before)
    remove_tree(replaced)


def _bring_back(history: Path, fresh: Path) -> None:
    for name, place in _SET_UP_IN_GIT.items() if is_folder(fresh) else ():
        if os.path.lexists(fresh / name):
            remove_tree(history / place)
            (fresh / name).rename(history / place)
    remove_tree(fresh)
    history.rename(fresh)
