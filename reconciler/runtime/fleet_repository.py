"""Pull requests on the branch that `gee sync` follows. The work is done in a clone that is thrown away."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from reconciler.diagnostics import Conflict, GeeError, NotFound
from reconciler.editing.draft import Draft
from reconciler.editing.edit import Edit
from reconciler.forge.adapters import connect
from reconciler.forge.base import Forge
from reconciler.forge.errors import Missing
from reconciler.forge.records import PullRequest
from reconciler.forge.settings import require_forge_settings
from reconciler.home.policy import pinned_policy
from reconciler.home.sync_records import Followed, read_followed
from reconciler.manifest.git_source import GitSource
from reconciler.markdown import code_block, code_span
from reconciler.resources.repos import Repo
from reconciler.runtime.forges import repository_at
from reconciler.runtime.workspace.mirror import BASE, Mirror
from reconciler.text import listing, shorten

_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "gee"), ("EMAIL", "gee@localhost"))
}
_LONGEST_AUTHORITY = 30_000
_FETCH_SECONDS = 300


def followed(home: Path) -> Followed:
    if target := read_followed(home):
        return target
    raise NotFound(
        "this home follows no repository, so there is nowhere to open a pull request",
        "push the fleet's repository to your forge, and run `gee sync URL --once`",
    )


class FleetRepository:
    def __init__(self, home: Path, forge: Forge, environ: Mapping[str, str], cleanup: ExitStack) -> None:
        self._home, self._followed, self._cleanup = home, followed(home), cleanup
        self.url = self._followed.url
        self._forge, self._repository = forge, repository_at(forge, self.url)
        self._scratch = Path(cleanup.enter_context(TemporaryDirectory(prefix="gee-edit-")))
        self.mirror = Mirror(self._scratch / "fleet.git", Repo(url=self.url, ref=self._followed.ref), environ)

    def draft(self) -> Draft:
        """Of the manifests at the branch's tip, under the home's policy."""
        self.mirror.fetch(_FETCH_SECONDS)
        if self.mirror.base_branch() is None:
            raise GeeError(
                f"`gee sync` follows {self._followed.ref}, which is not a branch", "edit it by hand"
            )
        source = self._cleanup.enter_context(GitSource(self.mirror.path, BASE, label="the fleet's branch"))
        return Draft(source, self._followed.paths, self._followed.overlays, pinned_policy(self._home))

    def find(self, branch: str) -> PullRequest | None:
        return self._repository.find_pull_request(branch)

    def forge_lacks(self, url: str) -> bool:
        """Whether it is the address of a repository on the forge, and the token finds none there."""
        try:
            if name := self._forge.name_of(url):
                self._forge.repository(name).default_branch()
        except Missing:
            return True
        return False

    def propose(self, edit: Edit, title: str, introduction: str, branch: str | None = None) -> PullRequest:
        """The same edit, proposed again, finds the pull request that is open. `introduction` is Markdown."""
        branch = branch or self._branch_for(edit)
        commit = self._commit(edit, title)
        # Someone may have pushed it since the fetch.
        if not self.mirror.remote("ls-remote", "--", self.url, f"refs/heads/{branch}").text:
            self.mirror.remote("push", "-q", "--", self.url, f"{commit}:refs/heads/{branch}")
        base, body = self.mirror.base_branch() or "", description(edit, introduction)
        return self._repository.open_pull_request(head=branch, base=base, title=title, body=body, draft=False)

    def _branch_for(self, edit: Edit) -> str:
        for number in count(1):
            branch = f"gee-edit/{edit.intent[:12]}" + f"-{number}" * (number > 1)
            found = self.find(branch)
            if found and found.state == "closed" and self._has_files_of(found, edit):
                raise Conflict(f"this very edit was proposed in {found.url}, which was closed", "reopen that")
            if not found or found.state == "open":
                break
        return branch

    def _has_files_of(self, pull: PullRequest, edit: Edit) -> bool:
        """Otherwise the branch has moved on, and to reopen that pull request may not do."""
        git, head = self.mirror.git, "refs/gee/closed"
        refspec = f"+refs/pull/{pull.number}/head:{head}"
        self.mirror.remote("fetch", "-q", "--no-write-fetch-head", "--", self.url, refspec)
        return all(
            git("hash-object", "--no-filters", "--stdin", stdin=file.after).text
            in git("--literal-pathspecs", "ls-tree", head, "--", file.name).text
            for file in edit.files
        )

    def _commit(self, edit: Edit, message: str) -> str:
        git, index = self.mirror.git, {"GIT_INDEX_FILE": str(self._scratch / "index")}
        git("read-tree", BASE, env=index)
        for file in edit.files:
            mode = (
                git("--literal-pathspecs", "ls-tree", BASE, "--", file.name).text.partition(" ")[0]
                or "100644"
            )
            blob = git("hash-object", "-w", "--no-filters", "--stdin", stdin=file.after).text
            git("update-index", "--add", "--cacheinfo", f"{mode},{blob},{file.name}", env=index)
        tree = git("write-tree", env=index).text
        return git("commit-tree", "--no-gpg-sign", tree, "-p", BASE, env=_AUTHOR, stdin=message.encode()).text


def description(edit: Edit, introduction: str) -> str:
    lines = []
    for verdict, gees, reasons in edit.plan.authority.in_groups():
        lines.append(f"{verdict}: {listing(gees) or 'the whole fleet'}")
        lines += [f"{'+' if effect == 'wider' else '-'} {what}   ({why})" for effect, what, why in reasons]
    authority = (
        code_block(shorten("\n".join(lines), _LONGEST_AUTHORITY), "diff") if lines else "No one's changes."
    )
    blocks = [introduction, "### Authority", authority]
    if edit.reaches:
        blocks.append(f"**It also reaches** {listing(map(code_span, edit.reaches), 50)}.")
    blocks += [f"Warning: {code_span(shorten(one.message, 300))}" for one in edit.warnings[:8]]
    return "\n\n".join(blocks)


@contextmanager
def fleet_repository(
    home: Path, environ: Mapping[str, str], forge: Forge | None = None
) -> Iterator[FleetRepository]:
    followed(home)
    with (
        closing(forge or connect(require_forge_settings(environ))) as connected,
        ExitStack() as cleanup,
    ):
        yield FleetRepository(home, connected, environ, cleanup)
