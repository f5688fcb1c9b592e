"""Keeps a replay of each open pull request as a comment on it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.forge.records import PullRequest
from reconciler.home.store import Store
from reconciler.operations.impact.replay import impact
from reconciler.operations.sync.pull_requests import PullRequests, first_error

# New records come all the time, and a replay takes a while.
_RENEW_SECONDS = 3600


@dataclass
class ImpactComments:
    pulls: PullRequests
    actor: Actor
    period: str
    _said: dict[int, tuple[object, float]] = field(default_factory=dict)

    def renew(self, tip: str) -> Iterator[str]:
        """Yields what went wrong. A stranger's pull request gets none: it would say what Gees do."""
        repository, store = self.pulls.repository(), Store(self.pulls.home.path)
        open_ones = self.pulls.open_in(repository)
        self._said = {pull.number: self._said[pull.number] for pull in open_ones if pull.number in self._said}
        for pull in open_ones:
            number, basis = pull.number, (pull.head_commit, tip, store.policy_digest())
            said, at = self._said.get(number, (None, 0))
            if said == basis and time.monotonic() - at < _RENEW_SECONDS:
                continue
            try:
                if repository.is_from_collaborators(pull):
                    marker = self.pulls.marker("impact")
                    repository.upsert_comment(number, f"{marker}\n\n{self._text(pull, tip)}", marker=marker)
                elif repository.access.is_unknown(pull.author) and (lack := repository.access.shortfall):
                    yield f"{pull.url} has no impact: {lack.message}; {repository.access.remedy}"
                self._said[number] = basis, time.monotonic()
            except GeeError as error:
                yield f"{pull.url} has no up-to-date impact: {error.message}"

    def _text(self, pull: PullRequest, tip: str) -> str:
        self.pulls.fetch(pull)
        about = self.pulls.about(pull, tip)
        try:
            after = self.pulls.merged(pull, tip)
        except GeeError as error:
            return f"## This change could not be replayed\n\n{first_error(error)}\n\n{about}\n"
        replay = impact(self.pulls.home, self.actor, self.period, after, self.pulls.at_tip(tip))
        return f"{replay.as_markdown()}\n{about}\n"
