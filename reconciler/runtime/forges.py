"""The host's forge, for the features that use it."""

from functools import cache, partial

from reconciler.diagnostics import GeeError
from reconciler.forge.client import Forge
from reconciler.forge.connection import Connection
from reconciler.forge.errors import ForgeError, QuotaLow, RateLimited
from reconciler.forge.issues import Repository
from reconciler.forge.settings import require_forge_settings
from reconciler.resources.repos import repo_key
from reconciler.runtime.context.control import Control
from reconciler.runtime.host import Host
from reconciler.runtime.state import pulls
from reconciler.runtime.state.database import Database
from reconciler.runtime.state.location import FORGE_FOLDER
from reconciler.runtime.state.pulls import Pull


def connect(host: Host, control: Control | None = None) -> Forge:
    """With `control`, no wait for the forge outlasts the activation."""
    settings, sleep = require_forge_settings(host.environ), host.clock.sleep
    if control is None:
        return Forge(Connection(settings, sleep=sleep))
    wait = control.wait_for
    return Forge(Connection(settings, sleep=lambda seconds: wait(partial(sleep, seconds)), wait_for=wait))


def no_forge(repo: str) -> GeeError:
    return GeeError(f"this host has no forge for {repo}", "set GEE_FORGE_URL and GEE_FORGE_TOKEN on the host")


def name_on(forge: Forge, repo: str) -> str:
    if name := forge.settings.repository(repo):
        return name
    raise no_forge(repo)


def repository_on(forge: Forge, repo: str, database: Database) -> Repository:
    """It knows our exposed pull requests by our records too, since a description can be edited."""

    @cache
    def exposed_pulls() -> list[Pull]:
        with database.read() as connection:
            return [pull for pull in pulls.all_exposed(connection) if repo_key(pull.repo) == repo_key(repo)]

    def is_exposed_pull(number: int, branch: str) -> bool:
        return any(pull.number == number or pull.branch == branch for pull in exposed_pulls())

    return Repository(forge, name_on(forge, repo), is_exposed_pull)


def is_away(error: GeeError) -> bool:
    """Whether any other request would go through the same retries, to the same end."""
    return isinstance(error, ForgeError) and error.status in (None, 401, 502, 503, 504)


def is_out_of_quota(error: GeeError) -> bool:
    return isinstance(error, QuotaLow | RateLimited)


class PolledForge:
    """Keep one for as long as the process lives: it remembers the forge's answers and rate limit."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self._forge: Forge | None = None
        self._saved_answers = host.home / FORGE_FOLDER / "answers"

    def paced(self) -> Forge:
        """For the next piece of polling. It raises `QuotaLow` if that should wait."""
        if not self._forge:
            self._forge = connect(self.host)
            self._forge.connection.cache.load(self._saved_answers)
        self._forge.connection.check_pace()
        return self._forge

    def close(self) -> None:
        """The answers are saved, so that the next tick's poll is free too."""
        if self._forge:
            self._forge.connection.cache.save(self._saved_answers)
            self._forge.close()
