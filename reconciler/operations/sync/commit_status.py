"""Tells the forge what became of a commit."""

from collections.abc import Mapping

from reconciler.forge.adapters import connect_if_configured
from reconciler.forge.base import Waiting
from reconciler.forge.records import StatusState


class CommitStatus:
    """It does nothing without a token, or for a repository that is not on the host's forge."""

    def __init__(self, url: str, context: str, environ: Mapping[str, str]) -> None:
        # A rate limit is not waited out: the next round tries again.
        self._forge = connect_if_configured(environ, Waiting(longest_rate_limit=0))
        self._repo = self._forge.name_of(url) if self._forge else None
        self._context = context
        self._said: tuple[str, StatusState, str] | None = None

    def set(self, commit: str, state: StatusState, description: str) -> None:
        if self._forge and self._repo and self._said != (commit, state, description):
            self._forge.repository(self._repo).set_status(commit, state, description, context=self._context)
            self._said = commit, state, description

    def close(self) -> None:
        if self._forge:
            self._forge.close()
