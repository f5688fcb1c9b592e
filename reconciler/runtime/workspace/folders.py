"""Where one Gee's working files are. A sandbox can write in a few of these folders, never around them."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from reconciler.resources.repos import Repo, repo_key
from reconciler.runtime.workspace.mirror import Mirror
from reconciler.safe_files import remove_tree, write_file

THROWAWAY, EXPOSED = "throwaway", "exposed"
"""Sets of folders that last for one activation: for a child or a pull request's head, or for exposed work."""


def results_folder(exposed: bool) -> str:
    """In the Gee's own folder. Its sandbox can read `output`, so a stranger's words must not get there."""
    return "exposed-output" if exposed else "output"


def folder_of_repo(url: str) -> str:
    """For work that may reach this repository alone."""
    return f"only-{sha256(repo_key(url).encode()).hexdigest()[:12]}"


class Checkout(NamedTuple):
    name: str
    path: Path
    mirror: Mirror

    @property
    def repo(self) -> Repo:
        return self.mirror.repo

    def is_empty(self) -> bool:
        return not any(self.path.iterdir())


class Folders:
    def __init__(self, home: Path, uid: str, apart: str = "") -> None:
        """`apart` names a second set, which shares nothing with the Gee's usual one."""
        self.home, self.uid, self.apart = home.resolve(), uid, apart
        usual = self.home / ".reconciler" / "work" / uid
        self.root, self.lock = usual / apart, usual / "lock"
        self.repos = self.root / "repos"
        self.user_home = self.root / "home"
        self.scratch = self.root / "scratch"
        self.temporary = self.root / "tmp"
        self.outbox = self.root / "outbox"
        self.hooks = self.root / "hooks"
        self.certificates = self.root / "certificates"

    @property
    def is_exposed(self) -> bool:
        return self.apart == EXPOSED

    @property
    def is_temporary(self) -> bool:
        return self.apart in (THROWAWAY, EXPOSED)

    def with_those_apart(self) -> list["Folders"]:
        return [self, *(Folders(self.home, self.uid, path.name) for path in sorted(self.root.glob("only-*")))]

    def every_set(self) -> list["Folders"]:
        temporary = (Folders(self.home, self.uid, name) for name in (THROWAWAY, EXPOSED))
        return [*self.with_those_apart(), *temporary]

    def discard(self) -> None:
        """All that a sandbox could write to. The mirrors stay, so the next fetch is small."""
        for entry in self.root.glob("*"):
            if entry.name not in ("mirrors", "names.json"):
                remove_tree(entry)

    def recall(self, name: str, default: Any) -> Any:
        record = self.root / f"{name}.json"
        return json.loads(record.read_bytes()) if record.exists() else default

    def record(self, name: str, value: object) -> None:
        write_file(self.root, f"{name}.json", json.dumps(value).encode())

    def place_aside(self, name: str) -> Path:
        """A new path for something that is out of use, but may hold the Gee's work."""
        (self.root / "set-aside").mkdir(exist_ok=True)
        places = (self.root / "set-aside" / f"{name}-{number}" for number in count(1))
        return next(place for place in places if not place.exists())

    def checkouts(self, repos: Iterable[Repo], environ: Mapping[str, str]) -> list[Checkout]:
        """A folder belongs to one URL for good, so a repo that was taken away never shows under another."""
        names: dict[str, str] = self.recall("names", {})
        found = {}
        for repo in repos:
            if repo.url not in names:
                names[repo.url] = _unused(_short_name(repo.url), {name.lower() for name in names.values()})
            name = names[repo.url]
            mirror = Mirror(self.root / "mirrors" / f"{name}.git", repo, environ, not self.is_exposed)
            found[name] = Checkout(name, self.repos / name, mirror)
        return list(found.values())

    def keep_names(self, checkouts: Iterable[Checkout]) -> None:
        self.record("names", self.recall("names", {}) | {each.repo.url: each.name for each in checkouts})


def _short_name(url: str) -> str:
    last = re.split("[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    return re.sub(r"[^\w.-]", "-", last, flags=re.ASCII).lstrip(".-")[:80] or "repo"


def _unused(name: str, taken: set[str]) -> str:
    candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(candidate for candidate in candidates if candidate.lower() not in taken)


def remove_workspace(home: Path, gee_uid: str) -> None:
    """Only for a Gee that is no longer applied."""
    root = Folders(home, gee_uid).root
    for folder in (root, root.with_suffix(".abandoned")):
        remove_tree(folder)


def set_aside_if_held(home: Path, gee_uid: str) -> Path | None:
    """Only with the Gee's lease. The other's sandbox follows the folder, so it cannot reach the new one."""
    folders = Folders(home, gee_uid)
    root = folders.root
    if not root.is_dir():
        return None
    with suppress(Timeout), FileLock(folders.lock).acquire(timeout=0):
        return None
    aside = root.with_suffix(".abandoned")
    if aside.exists():
        aside.rename(folders.place_aside("abandoned"))
    return root.rename(aside)
