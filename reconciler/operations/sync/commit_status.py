"""Tells the forge what became of a commit."""

from collections.abc import Mapping

from reconciler.forge.client import Forge
from reconciler.forge.connection import Connection
from reconciler.forge.records import StatusState
from reconciler.forge.settings import forge_settings


class CommitStatus:
    """It does nothing without a token, or for a repository that is not on the host's forge."""

    def __init__(self, url: str, context: str, environ: Mapping[str, str]) -> None:
        settings = forge_settings(environ)
        self._repo = settings.repository(url) if settings else None
        # A rate limit is not waited out: the next round tries again.
        self._forge = Forge(Connection(settings, longest_wait=0)) if settings and self._repo else None
        self._context = context
        self._said: tuple[str, StatusState, str] | None = None

    def set(self, commit: str, state: StatusState, description: str) -> None:
        if self._forge and self._repo and self._said != (commit, state, description):
            self._forge.set_status(self._repo, commit, state, description, context=self._context)
            self._said = commit, state, description

    def close(self) -> None:
        if self._forge:
            self._forge.close()
