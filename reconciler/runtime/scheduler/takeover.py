"""Taking a Gee's working files from a process that has lost its lease but is frozen, and still holds them."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from reconciler.runtime.workspace.folders import Folders
from reconciler.runtime.workspace.nofollow import remove_tree


def set_aside_if_held(home: Path, gee_uid: str) -> Path | None:
    """Only with the Gee's lease. The other's sandbox follows the folder, so it cannot reach the new one."""
    root = Folders(home, gee_uid).root
    if not root.is_dir():
        return None
    with suppress(Timeout), FileLock(root / "lock").acquire(timeout=0):
        return None
    aside = root.with_suffix(".abandoned")
    if aside.exists():
        remove_tree(aside)
    return root.rename(aside)
