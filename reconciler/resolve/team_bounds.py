"""What a Team lets the manifests in its folder say. The authority table names the check for each field."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from reconciler.diagnostics import Diagnostic, Location
from reconciler.resolve.provenance import Path, SpecLocation
from reconciler.resolve.view import FleetView
from reconciler.resources.base import Secret
from reconciler.resources.gee import McpServer
from reconciler.resources.images import ImageName
from reconciler.resources.kinds import Key
from reconciler.resources.repos import Repo, repo_key

_OFFERED_IN = {"repos": "repos", "secrets": "credentials"}


class Breach(NamedTuple):
    what: str
    """It follows the name of the resource."""
    remedy: str
    inner: Path = ()
    """From the field to the part of it that is at fault."""
    bound: str = "owns"
    """The Team's field that sets the bound, or a group of permissions."""


class TeamBounds(NamedTuple):
    fleet: FleetView
    team: Key

    @classmethod
    def of(cls, fleet: FleetView, team: str | None) -> "TeamBounds | None":
        return cls(fleet, Key("Team", team)) if team and Key("Team", team) in fleet.resources else None

    def offers(self, group: str, name: str) -> bool:
        """Whether a repo or a secret is the Team's own, or one that its permissions list under `only`."""
        spec = self.fleet.spec(self.team)
        permission = getattr(spec.guardrails.permissions, group)
        if permission.mode == "only" and permission.allows(name):
            return True
        if group == "repos":
            return any(repo_key(repo.url) == repo_key(name) for repo in spec.repos)
        return any(credential.secret == name for credential in spec.credentials.values())

    def _set_by(self, bound: str) -> SpecLocation:
        """With no list of its own, it is the default that binds, and `owns` that brings it in."""
        paths: list[Path] = [(_OFFERED_IN.get(bound, bound),)]
        if (
            bound in _OFFERED_IN
            and getattr(self.fleet.spec(self.team).guardrails.permissions, bound).mode == "only"
        ):
            paths.insert(0, ("guardrails", "permissions", bound))
        sources = (SpecLocation(self.team, path) for path in paths)
        declared = (source for source in sources if source.value(self.fleet) is not None)
        return next(declared, SpecLocation(self.team, ("owns",)))

    def place_of(self, bound: str) -> Location:
        return self._set_by(bound).location(self.fleet)

    def error(self, subject: Key, breach: Breach, place: Location) -> Diagnostic:
        source = self._set_by(breach.bound)
        bound = f"`{'.'.join(source.path)}` of {self.team}, at {source.location(self.fleet)}"
        return Diagnostic(f"{subject} {breach.what} ({bound})", breach.remedy, place)

    def is_outside(self, key: Key) -> bool:
        """False for a name that nothing has, which is another error."""
        if key.kind == "Gee" and key.name in self.fleet.outlines:
            return self.fleet.outlines[key.name].owned_by != self.team.name
        return key in self.fleet.resources and self.fleet.owner_of(key) != self.team.name


Check = Callable[[TeamBounds, Any], Iterator[Breach]]
"""It is given a field's value, unless that is empty."""


def never(what: str, remedy: str, value: object = None) -> Check:
    """For a field that an owned folder may not use or, with `value`, may not set to that."""

    def check(bounds: TeamBounds, given: object) -> Iterator[Breach]:
        if value is None or given == value:
            yield Breach(f"{what}, which an owned folder may not", remedy)

    return check


def _given(bounds: TeamBounds, group: str, name: str, inner: Path) -> Iterator[Breach]:
    if not bounds.offers(group, name):
        remedy = f"add it to the Team's `{_OFFERED_IN[group]}`, or under `only` in its `permissions.{group}`"
        yield Breach(f"uses the {group[:-1]} {name}, which is not the Team's", remedy, inner, group)


def repos(bounds: TeamBounds, given: str | tuple[Repo | str, ...]) -> Iterator[Breach]:
    """For a list, one URL, or `all` of the Gees' own."""
    if isinstance(given, str):
        yield from () if given == "all" else _given(bounds, "repos", given, ())
        return
    for url in (repo if isinstance(repo, str) else repo.url for repo in given):
        yield from _given(bounds, "repos", url, (url,))
    for repo in given:
        if isinstance(repo, Repo) and repo.image:
            yield from (breach._replace(inner=(repo.url, "image")) for breach in image(bounds, repo.image))


def image(bounds: TeamBounds, written: str) -> Iterator[Breach]:
    """The host pulls it with its own login, which may reach other teams' images. The digest is free."""
    wanted = ImageName.parse(written)
    offered = (ImageName.parse(repo.image) for repo in bounds.fleet.spec(bounds.team).repos if repo.image)
    if wanted not in (name._replace(digest=wanted.digest) for name in offered):
        what = f"uses the image {wanted.registry}/{wanted.name}, which is not the Team's"
        yield Breach(what, "give it, at any digest, to one of the Team's `repos`")


def secret(bounds: TeamBounds, name: str) -> Iterator[Breach]:
    return _given(bounds, "secrets", name, ())


def credentials(bounds: TeamBounds, given: dict[str, Secret]) -> Iterator[Breach]:
    for variable, credential in given.items():
        yield from _given(bounds, "secrets", credential.secret, (variable,))


def server_secrets(bounds: TeamBounds, servers: tuple[McpServer, ...]) -> Iterator[Breach]:
    for server in servers:
        for credential in server.secrets:
            yield from _given(bounds, "secrets", credential.secret, (server.name,))


def teams_joined(bounds: TeamBounds, names: tuple[str, ...]) -> Iterator[Breach]:
    for name in (name for name in names if name != bounds.team.name):
        remedy = f"remove it; Team/{name} can list the Gee in its own `gees`"
        yield Breach(f"joins Team/{name} by itself, which an owned folder may not", remedy, (name,))


def endeavors_joined(bounds: TeamBounds, names: tuple[str, ...]) -> Iterator[Breach]:
    for name in names:
        remedy = f"remove it; Endeavor/{name} can list the Gee, or its Team"
        yield Breach(f"joins Endeavor/{name} by itself, which an owned folder may not", remedy, (name,))


def in_the_folder(kind: str) -> Check:
    """For one name, or a list of them."""

    def check(bounds: TeamBounds, given: str | tuple[str, ...]) -> Iterator[Breach]:
        for name in [given] if isinstance(given, str) else given:
            if bounds.is_outside(Key(kind, name)):
                inner = () if isinstance(given, str) else (name,)
                yield Breach(f"names {kind}/{name}, which is outside its folder", "remove it", inner)

    return check


def teams_selected(bounds: TeamBounds, names: tuple[str, ...]) -> Iterator[Breach]:
    for name in (name for name in names if name != bounds.team.name):
        remedy = "remove it: a selector here reaches only the folder's Gees"
        yield Breach(f"selects Team/{name}, which is outside its folder", remedy, (name,))
