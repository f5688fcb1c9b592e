"""Keeps a replay of each open pull request as a comment on it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.forge.base import Forge
from reconciler.forge.records import PullRequest
from reconciler.home.policy import pinned_policy
from reconciler.home.store import Store
from reconciler.manifest.git_source import GitSource
from reconciler.manifest.load import load
from reconciler.markdown import code_span
from reconciler.operations.home import Home
from reconciler.operations.impact.replay import impact
from reconciler.operations.review.merging import merged_tree
from reconciler.plan.checking import checked_fleet
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.policy import under_policy
from reconciler.runtime.workspace.mirror import Mirror
from reconciler.text import shorten

_HEAD = "refs/gee/pull"
# New records come all the time, and a replay takes a while.
_RENEW_SECONDS = 3600


@dataclass
class ImpactComments:
    home: Home
    actor: Actor
    forge: Forge
    repo: str
    mirror: Mirror
    paths: Sequence[str]
    overlays: Sequence[str]
    period: str
    context: str
    """It tells the comments of two homes apart."""
    _said: dict[int, tuple[object, float]] = field(default_factory=dict)

    def renew(self, tip: str) -> Iterator[str]:
        """Yields what went wrong. A stranger's pull request gets none: it would say what Gees do."""
        repository, store = self.forge.repository(self.repo), Store(self.home.path)
        open_ones = [
            pull for pull in repository.open_pull_requests if pull.base_branch == self.mirror.base_branch()
        ]
        self._said = {pull.number: self._said[pull.number] for pull in open_ones if pull.number in self._said}
        for pull in open_ones:
            number, basis = pull.number, (pull.head_commit, tip, store.policy_digest())
            said, at = self._said.get(number, (None, 0))
            if said == basis and time.monotonic() - at < _RENEW_SECONDS:
                continue
            try:
                if repository.is_from_collaborators(pull):
                    marker = f"<!-- gee impact {sha256(self.context.encode()).hexdigest()[:8]} -->"
                    repository.upsert_comment(number, f"{marker}\n\n{self._text(pull, tip)}", marker=marker)
                elif repository.access.is_unknown(pull.author) and (lack := repository.access.shortfall):
                    yield f"{pull.url} has no impact: {lack.message}; {repository.access.remedy}"
                self._said[number] = basis, time.monotonic()
            except GeeError as error:
                yield f"{pull.url} has no up-to-date impact: {error.message}"

    def _text(self, pull: PullRequest, tip: str) -> str:
        self.mirror.remote(
            "fetch",
            "-q",
            "--no-write-fetch-head",
            "--",
            self.mirror.repo.url,
            f"+refs/pull/{pull.number}/head:{_HEAD}",
        )
        if self.mirror.commit(_HEAD) != pull.head_commit:
            raise GeeError("its head has just moved")
        about = f"From {code_span(self.context)}, for {pull.head_commit[:12]} merged into {tip[:12]}."
        try:
            after = self._fleet(merged_tree(self.mirror.path, tip, pull.head_commit))
        except GeeError as error:
            cause = next(
                diagnostic.message for diagnostic in error.diagnostics if diagnostic.severity == "error"
            )
            return f"## This change could not be replayed\n\n{code_span(shorten(cause, 300))}\n\n{about}\n"
        try:
            before = self._fleet(tip)
        except GeeError:  # This may be the change that mends it.
            before = None
        return f"{impact(self.home, self.actor, self.period, after, before).as_markdown()}\n{about}\n"

    def _fleet(self, tree: str) -> ResolvedFleet:
        with GitSource(self.mirror.path, tree) as source:
            manifests = load(self.paths, self.overlays, source)
        return checked_fleet(under_policy(manifests, pinned_policy(self.home.path))).fleet
