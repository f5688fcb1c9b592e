"""The host's forge, for the features that use it or poll it."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple, Protocol

from reconciler.diagnostics import GeeError
from reconciler.forge.base import Forge, Repository, Waiting
from reconciler.forge.errors import Missing, NotPermitted
from reconciler.forge.settings import no_token, unsupported_product
from reconciler.resources.repos import repo_key
from reconciler.runtime.context.control import Control
from reconciler.runtime.host import Host
from reconciler.runtime.state import pulls
from reconciler.runtime.state.database import Database
from reconciler.runtime.state.pulls import Pull
from reconciler.runtime.stops import Stop


class ForgeAway(Stop):
    """It ends an event's activation, and the event is taken up again later."""

    status = "interrupted"

    def __init__(self, error: GeeError) -> None:
        super().__init__(f"the forge is away: {error.message}")


def connect_if_any(host: Host, control: Control | None = None) -> Forge | None:
    """With `control`, no wait for the forge outlasts the activation."""
    sleep = host.clock.sleep
    if control is None:
        return host.open_forge(Waiting(sleep))
    wait_for = control.wait_for
    return host.open_forge(Waiting(lambda seconds: wait_for(partial(sleep, seconds)), wait_for))


def connect(host: Host, control: Control | None = None) -> Forge:
    if forge := connect_if_any(host, control):
        return forge
    raise no_token()


def no_forge(url: str, forge: Forge | None = None) -> GeeError:
    """For a repository that is not on the host's `forge`."""
    message = f"this host has no forge for {url}"
    if product := unsupported_product(url):
        return GeeError(f"{message}: gee does not support {product}", "use a repository on GitHub or Gitea")
    if forge:
        remedy = "check the URL and GEE_FORGE_URL; a home has one forge, so another needs a home of its own"
        return GeeError(f"{message}: its forge is {forge.web_url}", remedy)
    return GeeError(message, "set GEE_FORGE_URL and GEE_FORGE_TOKEN on the host")


def repository_at(forge: Forge, url: str) -> Repository:
    if name := forge.name_of(url):
        return forge.repository(name)
    raise no_forge(url, forge)


def repository_on(forge: Forge, url: str, database: Database) -> Repository:
    """It knows our exposed pull requests by our records too, since a description can be edited."""

    @cache
    def exposed_pulls() -> list[Pull]:
        with database.read() as connection:
            return [pull for pull in pulls.all_exposed(connection) if repo_key(pull.repo) == repo_key(url)]

    def is_exposed_pull(number: int, branch: str) -> bool:
        return any(pull.number == number or pull.branch == branch for pull in exposed_pulls())

    repository = repository_at(forge, url)
    repository.is_exposed_pull = is_exposed_pull
    return repository


def repo_comparer(forge: Forge) -> Callable[[str, str], bool]:
    """Tells whether two URLs lead to one repository: they are spelt differently, or it was renamed."""

    @cache
    def name_now(name: str) -> str:
        try:
            return forge.repository(name).current_name().lower()
        except (Missing, NotPermitted):
            return name.lower()

    def is_same_repo(url: str, other: str) -> bool:
        if repo_key(url) == repo_key(other):
            return True
        name, other_name = forge.name_of(url), forge.name_of(other)
        return bool(name and other_name and name_now(name) == name_now(other_name))

    return is_same_repo


class PollReport:
    """What a job meets and carries on from."""

    def __init__(self, standing: Sequence[str]) -> None:
        self.standing = standing
        """The topics of the job's problems, as the last poll left them."""
        self.errors: list[GeeError] = []
        """The last is reported as if the job had raised it."""
        self.problems: list[tuple[Sequence[str], str, GeeError]] = []
        """Each with the uids of the Gees that it is shown for, and its topic."""


class PollJob(NamedTuple):
    """One thing to ask the forge about. Nothing may depend on one poll: the next finds what it missed."""

    action: str
    """It completes "cannot ...", as in `watch URL`."""
    repo: str
    gee_uids: Sequence[str]
    """Its failure is a problem of these Gees."""
    topics: Sequence[str]
    """Of the problems that it keeps up to date. The first is for its failure, and is no other job's."""
    run: Callable[[Forge, PollReport], None]
    can_wait: bool = False
    """It runs after all that cannot."""


class PollSource(Protocol):
    """A feature that has things to poll. `scheduler/polling.py` lists them."""

    topic_prefixes: tuple[str, ...]
    """A problem with one of these is cleared once no job keeps it."""

    def jobs(self) -> list[PollJob]: ...
