"""The open pull requests to the branch that a home follows, and the fleet that each would make."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from reconciler.diagnostics import GeeError
from reconciler.forge.base import Forge, Repository
from reconciler.forge.records import PullRequest
from reconciler.home.policy import pinned_policy
from reconciler.manifest.git_source import GitSource
from reconciler.manifest.load import load
from reconciler.markdown import code_span
from reconciler.operations.home import Home
from reconciler.operations.review.merging import merged_tree
from reconciler.plan.checking import checked_fleet
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.policy import under_policy
from reconciler.runtime.workspace.mirror import Mirror
from reconciler.text import shorten

_HEAD = "refs/gee/pull"


@dataclass
class PullRequests:
    home: Home
    forge: Forge
    repo: str
    mirror: Mirror
    paths: Sequence[str]
    overlays: Sequence[str]
    context: str
    """It tells the comments of two homes apart."""

    def repository(self) -> Repository:
        return self.forge.repository(self.repo)

    def open_in(self, repository: Repository) -> list[PullRequest]:
        return [
            pull for pull in repository.open_pull_requests if pull.base_branch == self.mirror.base_branch()
        ]

    def marker(self, topic: str) -> str:
        return f"<!-- gee {topic} {sha256(self.context.encode()).hexdigest()[:8]} -->"

    def about(self, pull: PullRequest, tip: str) -> str:
        return f"From {code_span(self.context)}, for {pull.head_commit[:12]} merged into {tip[:12]}."

    def fetch(self, pull: PullRequest) -> None:
        refspec = f"+refs/pull/{pull.number}/head:{_HEAD}"
        self.mirror.remote("fetch", "-q", "--no-write-fetch-head", "--", self.mirror.repo.url, refspec)
        if self.mirror.commit(_HEAD) != pull.head_commit:
            raise GeeError("its head has just moved")

    def merged(self, pull: PullRequest, tip: str) -> ResolvedFleet:
        """Fetch it first. Raises for a conflict, or manifests that are not valid."""
        return self._fleet(merged_tree(self.mirror.path, tip, pull.head_commit))

    def at_tip(self, tip: str) -> ResolvedFleet | None:
        try:
            return self._fleet(tip)
        except GeeError:  # The pull request may be the change that mends it.
            return None

    def _fleet(self, tree: str) -> ResolvedFleet:
        with GitSource(self.mirror.path, tree) as source:
            manifests = load(self.paths, self.overlays, source)
        return checked_fleet(under_policy(manifests, pinned_policy(self.home.path))).fleet


def first_error(error: GeeError) -> str:
    """As Markdown."""
    cause = next(diagnostic.message for diagnostic in error.diagnostics if diagnostic.severity == "error")
    return code_span(shorten(cause, 300))
