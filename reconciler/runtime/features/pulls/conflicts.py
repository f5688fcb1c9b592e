"""Whether a pull request conflicts with its base, when the forge won't say. Gitea doesn't for a draft."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from reconciler.forge.records import PullRequest
from reconciler.resources.repos import Repo
from reconciler.runtime.host import Host
from reconciler.runtime.state.location import FORGE_FOLDER
from reconciler.runtime.state.pulls import Pull
from reconciler.runtime.workspace.mirror import Mirror
from reconciler.safe_files import remove_tree

_FETCH_SECONDS = 300


class TrialMerges:
    """It has its own copy of each repository, since a Gee's is for its activations alone."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._folder = host.home / FORGE_FOLDER / "repos"
        self._known: dict[int, tuple[tuple[str, str], bool]] = {}

    def conflicts(self, pull: Pull, found: PullRequest) -> bool:
        if found.conflicts is not None:
            return found.conflicts
        commits = found.base_commit, found.head_commit
        if pull.id not in self._known or self._known[pull.id][0] != commits:
            self._known[pull.id] = commits, self._try(pull.repo, commits)
        return self._known[pull.id][1]

    def keep_only(self, pulls: Iterable[Pull]) -> None:
        for unused in set(self._folder.glob("*.git")) - {self._path(pull.repo) for pull in pulls}:
            with FileLock(f"{unused}.lock"):
                remove_tree(unused)

    def _path(self, repo: str) -> Path:
        return self._folder / f"{sha256(repo.encode()).hexdigest()[:16]}.git"

    def _try(self, repo: str, commits: tuple[str, str]) -> bool:
        mirror = Mirror(self._path(repo), Repo(url=repo), self._host.environ)
        self._folder.parent.mkdir(0o700, exist_ok=True)
        with FileLock(f"{mirror.path}.lock"):
            if not (mirror.path.is_dir() and all(map(mirror.commit, commits))):
                mirror.fetch(_FETCH_SECONDS)
            merge = mirror.git("merge-tree", "--write-tree", "--name-only", *commits, check=False)
        # Git also exits 1 for a commit that a push has since replaced, but then it writes no tree.
        return merge.status == 1 and bool(merge.stdout)
