"""Which files a Gee has changed, as the host sees them."""

import os
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from reconciler.runtime.workspace.checkouts import NOT_WORK
from reconciler.runtime.workspace.folders import Checkout
from reconciler.runtime.workspace.mirror import BASE, Mirror
from reconciler.safe_files import walk_files

Snapshot = dict[str, tuple[int, ...]]


def _snapshot(root: Path) -> Snapshot:
    # No program can set ctime back.
    return {
        path: (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
        for path, found in walk_files(root)
    }


def _ignored(mirror: Mirror, paths: Collection[str]) -> set[str]:
    """By the rules committed upstream, which the Gee cannot widen. A tracked file is never ignored."""
    with tempfile.TemporaryDirectory() as scratch:
        tree, caches = Path(scratch, "tree"), Path(scratch, "caches")
        tree.mkdir()
        caches.write_text(NOT_WORK)
        env = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": str(tree)}
        mirror.git("read-tree", BASE, env=env)
        rules = mirror.git("ls-files", "-z", ":(glob)**/.gitignore", env=env).stdout
        mirror.git("-c", "core.symlinks=false", "checkout-index", "-z", "--stdin", env=env, stdin=rules)
        tracked = set(map(os.fsdecode, mirror.git("ls-files", "-z", env=env).stdout.split(b"\0")))
        asked = b"".join(os.fsencode(f"./{path}\0") for path in paths if path not in tracked)
        check = ("-c", f"core.excludesFile={caches}", "check-ignore", "--no-index", "-z", "--stdin")
        answer = mirror.git(*check, env=env, stdin=asked, check=False).stdout
    return {os.fsdecode(path).removeprefix("./") for path in answer.split(b"\0")}


class Changes:
    def __init__(self, checkouts: Sequence[Checkout], output: Path) -> None:
        self._mirrors: dict[Path, Mirror | None] = {each.path: each.mirror for each in checkouts}
        self._mirrors[output] = None
        self._seen: dict[Path, Snapshot] = {}
        self.paths: set[str] = set()
        self._noticed: set[str] = set()

    def start(self) -> None:
        """What changed until now was not the Gee's doing."""
        self._seen = {root: _snapshot(root) for root in self._mirrors}

    def measure(self) -> frozenset[str]:
        for root, before in self._seen.items():
            now = self._seen[root] = _snapshot(root)
            changed = {path for path, _ in before.items() ^ now.items() if f"{root}/{path}" not in self.paths}
            if changed and (mirror := self._mirrors[root]):
                changed -= _ignored(mirror, changed)
            self._noticed.update(f"{root}/{path}" for path in changed)
        self.paths |= self._noticed
        return frozenset(self.paths)

    def by_repo(self) -> dict[str, list[str]]:
        """By each repo's URL, and relative to its checkout."""
        changed = self.measure()
        return {
            mirror.repo.url: sorted(
                path.removeprefix(f"{root}/") for path in changed if path.startswith(f"{root}/")
            )
            for root, mirror in self._mirrors.items()
            if mirror
        }

    def in_checkout(self, checkout: Checkout, by_file_tools: bool = False) -> list[str]:
        """Relative to it, and no more than fit in a command's argument."""
        prefix, measured = f"{checkout.path}/", self.measure()
        paths = measured - self._noticed if by_file_tools else measured
        return sorted(path.removeprefix(prefix) for path in paths if path.startswith(prefix))[:400]
