"""The repositories of written Tests. A real one is fetched once, however many runs use it."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from reconciler.diagnostics import GeeError
from reconciler.git import run_git
from reconciler.resources.files import Files, flatten
from reconciler.resources.repos import Repo
from reconciler.runtime.workspace.mirror import BASE, Mirror, RepoAtCommit

# A fixed date gives the same files the same commit at every run.
_COMMITTER = b"committer Test <test@example.com> 1767225600 +0000"


class Repositories:
    def __init__(self, folder: Path, environ: Mapping[str, str], check: Callable[[], None]) -> None:
        """With `environ` the host fetches, as for an activation. `check` raises to give up."""
        self._folder, self._environ, self._check = folder, environ, check
        self._fetched: dict[Repo, RepoAtCommit | GeeError] = {}
        self._turns: dict[Repo, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    def fetched(self, repo: Repo) -> RepoAtCommit:
        with self._lock:
            turn = self._turns[repo]
        with turn:
            if repo not in self._fetched:
                self._fetched[repo] = self._fetch(repo)
        if isinstance(found := self._fetched[repo], GeeError):
            raise found
        return found

    def _fetch(self, repo: Repo) -> RepoAtCommit | GeeError:
        mirror = Mirror(self._new_folder(), repo, self._environ, hides_exposed=True)
        mirror.watch = self._check
        try:
            mirror.fetch()
        except GeeError as error:
            return error
        branch, base = mirror.base_branch() or mirror.default_branch(), mirror.commit(BASE) or ""
        return RepoAtCommit(
            url=repo.url, ref=branch, setup=repo.setup, image=repo.image, source=str(mirror.path), base=base
        )

    def made_of(self, url: str, files: Files) -> RepoAtCommit:
        """It has no `setup`, which is written for the real repository."""
        folder = self._new_folder()
        folder.mkdir(parents=True)
        run_git(folder, f"--git-dir={folder}", "init", "-q", "--bare", "--template=")
        base = _commit(folder, "Start", files)
        return RepoAtCommit(url=url, ref="main", source=str(folder), base=base)

    def _new_folder(self) -> Path:
        return self._folder / f"{secrets.token_hex(6)}.git"


def with_pull_request(repo: RepoAtCommit, title: str, files: Files) -> RepoAtCommit:
    return repo.model_copy(update={"head": _commit(Path(repo.source), title, files, repo.base)})


def diff_of(repo: RepoAtCommit, path: str = "") -> str:
    """Of its pull request."""
    git = (f"--git-dir={repo.source}", "--literal-pathspecs", "diff-tree", "-r", "-p", "--no-ext-diff")
    return run_git(Path(repo.source), *git, repo.base, repo.head, "--", *filter(None, [path])).text


def _commit(repository: Path, message: str, files: Files, parent: str = "") -> str:
    """Without a work tree, so none of the host's hooks, filters or ignore rules has a say."""
    lines = [f"commit refs/tests/{secrets.token_hex(6)}".encode(), b"mark :1", _COMMITTER]
    lines.append(_data(message.replace("\0", "").encode(errors="replace")))
    if parent:
        lines.append(f"from {parent}".encode())
    for path, blob in flatten(files).items():
        escaped = "".join(f"\\{byte:03o}" for byte in path.encode(errors="surrogateescape"))
        lines += [f'M {755 if blob.executable else 644} inline "{escaped}"'.encode(), _data(blob.data)]
    stream = b"\n".join([*lines, b"", b"get-mark :1", b""])
    return run_git(repository, f"--git-dir={repository}", "fast-import", "--quiet", stdin=stream).text


def _data(content: bytes) -> bytes:
    return b"data %d\n%s" % (len(content), content)
