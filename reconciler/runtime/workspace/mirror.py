"""The host's own bare copy of a repository: the only place where the host runs git for a Gee."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from reconciler.diagnostics import GeeError, Unavailable, suggest
from reconciler.forge.errors import Unreachable
from reconciler.forge.settings import forge_settings
from reconciler.git import GitResult, run_git
from reconciler.resources.repos import Repo
from reconciler.safe_files import remove_tree
from reconciler.secrets import host_masker

BASE = "refs/gee/base"
PUBLISHED = "refs/gee/published"
EXPOSED_BRANCH = ".exposed"
"""Ends the name of each branch that an exposed activation pushes. Only exposed ones fetch those."""
_TAKEN_IN = "taken-in"
_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "gc.autoDetach=false")
_DAMAGE = re.compile(r"^(fatal: |error: |missing |broken link)", re.MULTILINE)
_HEAD_BRANCH = re.compile(r"ref: (refs/heads/\S+)\tHEAD")
_OUTAGE = re.compile(
    r"Could not resolve host|Failed to connect|Connection (refused|reset|timed out)|Empty reply from server"
    r"|(error:|HTTP) (429|5\d\d)"
)
TRANSFER_SECONDS = 1800
ANSWER_SECONDS = 120
"""For a server to say which commit its HEAD is."""


class RepoAtHead(Repo):
    """A person's own repository, of which a Gee is shown only HEAD and `ref`, with their history."""


class RepoAtCommit(Repo):
    """A repository for a trial: one commit and its history, taken from a mirror on this host."""

    source: str
    base: str
    """The commit at `ref`."""
    head: str = ""
    """A pull request's."""


class Mirror:
    def __init__(
        self, path: Path, repo: Repo, environ: Mapping[str, str], hides_exposed: bool = False
    ) -> None:
        self.path = path
        self.repo = repo
        self._environ, self._hides_exposed = environ, hides_exposed
        self.watch: Callable[[], None] = lambda: None
        """Raises to end a git command that is still running."""

    def git(
        self,
        *args: str,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        check: bool = True,
        timeout: float = TRANSFER_SECONDS,
    ) -> GitResult:
        settings = (word for setting in _SETTINGS for word in ("-c", setting))
        return run_git(
            self.path,
            *settings,
            f"--git-dir={self.path}",
            *args,
            env=env,
            stdin=stdin,
            check=check,
            timeout=timeout,
            watch=self.watch,
        )

    def remote(self, *args: str, timeout: float = TRANSFER_SECONDS) -> GitResult:
        """Talk to the repository itself. The token travels in the environment, and only to the forge."""
        forge = forge_settings(self._environ)
        url = self.repo.url
        result = self.git(
            *args, env=forge.git_environment(url) if forge else None, check=False, timeout=timeout
        )
        if result.status:
            said = " ".join(f"{result.stderr} {result.text}".split())
            signed_in = forge is not None and forge.may_receive_token(url)
            message = host_masker(self._environ)(f"git {args[0]} failed for {url}: {said}")
            if "[remote rejected]" in said:
                raise Unavailable(message, "the server refused the push: see its branch rules and hooks")
            raise (Unreachable if _OUTAGE.search(said) else Unavailable)(
                message,
                "check the URL, and what the forge token may do there"
                if signed_in
                else "check the URL; a private repo needs GEE_FORGE_URL and GEE_FORGE_TOKEN for its host",
            )
        return result

    def commit(self, name: str) -> str | None:
        found = self.git("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}", check=False)
        return found.text or None

    def holds(self, tip: str, commit: str) -> bool:
        return self.git("merge-base", "--is-ancestor", commit, tip, check=False).status == 0

    def same_files(self, first: str, second: str) -> bool:
        """False if either commit is not here."""
        trees = self.git("rev-parse", f"{first}^{{tree}}", f"{second}^{{tree}}", check=False)
        return trees.status == 0 and len(set(trees.text.split())) == 1

    def fetch(self, timeout: float = TRANSFER_SECONDS) -> None:
        """Bring every branch and tag up to date, and point BASE at the repo's `ref`."""
        if not self._looks_whole():
            self._start_again()
        if isinstance(self.repo, RepoAtCommit):
            self._fetch_commit(self.repo, timeout)
            return
        asked = ("ls-remote", "--symref", "--", self.repo.url, "HEAD")
        advertised = self.remote(*asked, timeout=min(timeout, ANSWER_SECONDS)).text
        try:
            self._fetch(advertised, timeout)
        except GeeError:
            self.watch()
            if not self.repair():
                raise
            self._fetch(advertised, timeout)

    def repair(self) -> bool:
        """Read every object, and empty the mirror if one is damaged. It then needs a fetch."""
        # Many repositories have old commits that break a rule of form, and a new copy would too.
        complaints = self.git("fsck", "--no-dangling", "--no-progress", check=False)
        damaged = complaints.status != 0 and bool(_DAMAGE.search(f"{complaints.stderr}\n{complaints.text}"))
        if damaged:
            self._start_again()
        return damaged

    def take_in(self, pack: bytes) -> GitResult:
        """Add objects that a sandbox made. Not with `git fetch`, which in older versions checks none."""
        (self.path / _TAKEN_IN).touch()
        return self.git("index-pack", "--stdin", "--fix-thin", "--strict", stdin=pack, check=False)

    def drop_unpublished(self) -> None:
        """Erase what was taken in and never pushed, since a sandbox can read every object here."""
        if (self.path / _TAKEN_IN).exists():
            self.git("repack", "-q", "-a", "-d")
            self.git("prune", "--expire=now")
            (self.path / _TAKEN_IN).unlink()

    def _looks_whole(self) -> bool:
        """A power cut leaves empty files, and a fetch takes an empty object for one that it has."""
        if not self.path.is_dir() or self.git("rev-parse", "--git-dir", check=False).status:
            return False
        return all(file.stat().st_size for file in self.path.glob("objects/??/*"))

    def _start_again(self) -> None:
        """The folder itself stays, since a sandbox may have it mounted."""
        self.path.mkdir(parents=True, exist_ok=True)
        for entry in (self.path / "HEAD", *self.path.iterdir()):
            remove_tree(entry)
        self.git("init", "-q", "--bare", "--template=")

    def _fetch(self, advertised: str, timeout: float) -> None:
        for left in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*"):
            for file in self.path.glob(left):
                file.unlink()  # Left by a kill: the workspace's lock keeps everyone else out.
        if isinstance(self.repo, RepoAtHead):
            self._fetch_head(advertised, timeout)
            return
        everything = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
        if self._hides_exposed:
            everything.append(f"^refs/heads/gee/*{EXPOSED_BRANCH}")
        self.remote(
            "fetch",
            "-q",
            "--prune",
            "--no-write-fetch-head",
            "--",
            self.repo.url,
            *everything,
            timeout=timeout,
        )
        if default := _HEAD_BRANCH.match(advertised):
            self.git("symbolic-ref", "HEAD", default[1])
        ref = self.repo.ref or "HEAD"
        self.git(
            "update-ref", BASE, self.commit(f"refs/heads/{ref}") or self.commit(ref) or self._missing(ref)
        )

    def _fetch_commit(self, repo: RepoAtCommit, timeout: float) -> None:
        """Later commits stay out, since they may hold the answer to the task."""
        branch = f"refs/heads/{repo.ref}"
        wanted = [f"+{repo.base}:{BASE}", f"+{repo.base}:{branch}", *filter(None, [repo.head])]
        self.git(
            "fetch", "-q", "--no-tags", "--no-write-fetch-head", "--", repo.source, *wanted, timeout=timeout
        )
        self.git("symbolic-ref", "HEAD", branch)

    def _fetch_head(self, advertised: str, timeout: float) -> None:
        """The sandbox can read every object here, so no other is fetched."""
        if not advertised:
            self._missing("HEAD")
        base = "HEAD" if self.repo.ref in (None, "HEAD") else f"refs/heads/{self.repo.ref}"
        branches = {base, *_HEAD_BRANCH.findall(advertised)} - {"HEAD"}
        for old in set(self.git("for-each-ref", "--format=%(refname)", "refs/heads").text.split()) - branches:
            self.git("update-ref", "-d", old)
        wanted = (f"+{base}:{BASE}", *(f"+{branch}:{branch}" for branch in branches))
        options = ("-q", "--no-tags", "--no-write-fetch-head")
        self.remote("fetch", *options, "--", self.repo.url, *wanted, timeout=timeout)

    def _missing(self, ref: str) -> str:
        known = self.git(
            "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/tags"
        ).text.split()
        if not known:
            raise GeeError(f"{self.repo.url} has no commits", "push a first commit to it")
        remedy = suggest(ref, known, "set the repo's `ref` to one that exists")
        raise GeeError(f"{self.repo.url} has no branch, tag or commit '{ref}'", remedy)

    def branch_in_the_way(self, branch: str) -> str | None:
        """Git cannot have both `a` and `a/b`."""
        others = self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").text.split()
        clashing = (
            other for other in others if branch.startswith(f"{other}/") or other.startswith(f"{branch}/")
        )
        return next(clashing, None)

    def default_branch(self) -> str:
        return self.git("symbolic-ref", "HEAD").text.removeprefix("refs/heads/")

    def base_branch(self) -> str | None:
        """The branch that work starts from; None if `ref` is a tag or a commit."""
        if self.repo.ref is None:
            return self.default_branch()
        name = self.repo.ref.removeprefix("refs/heads/")
        return name if self.commit(f"refs/heads/{name}") else None
