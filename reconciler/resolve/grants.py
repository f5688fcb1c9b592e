"""The repos, secrets and models that a Gee is given, held to its permissions.

What it only inherits is withheld. What it asks for itself is an error, since it would not work as written.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from reconciler.diagnostics import Diagnostic
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.models import family, may_call, named_models
from reconciler.resolve.provenance import Path, Provenance, SpecLocation
from reconciler.resolve.team_bounds import TeamBounds
from reconciler.resolve.templates import Templates
from reconciler.resolve.view import FleetView
from reconciler.resources.gee import McpServer
from reconciler.resources.hosts import common_hosts, host_among
from reconciler.resources.variables import Credential, references


def held_to_permissions(
    fleet: FleetView, gee: EffectiveGee, templates: Templates, found: list[Diagnostic]
) -> EffectiveGee:
    """`found` gains errors, and a note for each thing that is withheld."""
    permissions = gee.guardrails.permissions
    limited = {permissions.repos.mode, permissions.secrets.mode, permissions.models.mode} != {"all"}
    limited = limited or bool(gee.owned_by and (gee.repos or gee.credentials))
    if not (limited or gee.credentials or gee.env or gee.mcp_servers):
        return gee
    grants = _Grants(Provenance(fleet, gee, templates), found)
    gee = grants.with_usable_env(grants.bound(grants.permitted() if limited else gee))
    found += grants.faults(gee)
    return gee


class _Grants:
    def __init__(self, provenance: Provenance, found: list[Diagnostic]) -> None:
        self._provenance, self._found = provenance, found
        self._fleet, self._gee, self._key = provenance.fleet, provenance.gee, provenance.key

    def permitted(self) -> EffectiveGee:
        gee = self._gee
        for name, path in named_models(gee).items():
            if not may_call(self._fleet.settings, gee, name):
                self._refuse("models", family(self._fleet.settings, name), path)
        repos = tuple(repo for repo in gee.repos if self._keeps("repos", repo.url, ("repos", repo.url)))
        credentials = {
            variable: credential
            for variable, credential in gee.credentials.items()
            if self._keeps("secrets", credential.secret, ("credentials", variable))
        }
        servers = tuple(
            server
            for server in gee.mcp_servers
            if all(
                self._keeps("secrets", credential.secret, ("mcp_servers", server.name))
                for credential in server.secrets
            )
        )
        return gee.model_copy(update={"repos": repos, "credentials": credentials, "mcp_servers": servers})

    def _keeps(self, group: str, name: str, path: Path) -> bool:
        if getattr(self._gee.guardrails.permissions, group).allows(name):
            return self._within_its_team(group, name, path)
        giver = self._source(path)
        if giver.resource == self._key:
            self._refuse(group, name, path)
        else:
            denier = self._provenance.denying(group, name)[0]
            what = f"the MCP server {path[1]}, with " if path[0] == "mcp_servers" else ""
            self._found.append(
                Diagnostic(
                    f"{self._key} does not get {what}the {group[:-1]} {name} from {giver.resource}",
                    f"{denier.resource} denies it, at {denier.location(self._fleet)}",
                    giver.location(self._fleet),
                    "note",
                )
            )
        return False

    def _within_its_team(self, group: str, name: str, path: Path) -> bool:
        """What an owned Gee asks for itself beyond its Team is an error, which `ownership.py` reports."""
        bounds = TeamBounds.of(self._fleet, self._gee.owned_by)
        if bounds is None or bounds.offers(group, name):
            return True
        if (giver := self._source(path)).resource not in self._provenance.layers:
            message = f"{self._key} does not get the {group[:-1]} {name} from {giver.resource}"
            remedy = f"it is not among those of {bounds.team}, at {bounds.place_of(group)}"
            self._found.append(Diagnostic(message, remedy, giver.location(self._fleet), "note"))
        return False

    def _refuse(self, group: str, name: str, path: Path) -> None:
        denier = self._provenance.denying(group, name)[0]
        self._found.append(
            Diagnostic(
                f"{self._key} uses the {group[:-1]} {name}, "
                f"which {denier.resource} denies at {denier.location(self._fleet)}",
                "choose another, or permit it there",
                self._source(path).location(self._fleet),
            )
        )

    def _source(self, path: Path) -> SpecLocation:
        return next(iter(self._provenance.of(path)), SpecLocation(self._key, path))

    def bound(self, gee: EffectiveGee) -> EffectiveGee:
        """Each use of a secret gets the hosts that all who bind it have in common."""
        lists = defaultdict(list)
        # The Gee's merged credentials too: a template may give the hosts, and the Gee another secret.
        for credential in (
            *(credential for _, credential in self._provenance.bindings()),
            *gee.credentials.values(),
        ):
            if credential.hosts is not None:
                lists[credential.secret].append(credential.hosts)
        if not lists:
            return gee

        def bind(values: dict[str, Any]) -> dict[str, Any]:
            return values | {
                name: value.model_copy(update={"hosts": common_hosts(lists[value.secret])})
                for name, value in values.items()
                if isinstance(value, Credential) and value.secret in lists
            }

        servers = tuple(
            server.model_copy(update={"env": bind(server.env), "headers": bind(server.headers)})
            for server in gee.mcp_servers
        )
        return gee.model_copy(update={"credentials": bind(gee.credentials), "mcp_servers": servers})

    def with_usable_env(self, gee: EffectiveGee) -> EffectiveGee:
        """A variable that is made from a credential is set only if the Gee has that credential."""
        for name, value in gee.env.items():
            for unknown in sorted(references(value) - self._gee.credentials.keys()):
                message = f"{self._key} does not get {name}, whose value uses ${{{unknown}}}"
                remedy = "in `env`, ${VAR} can only be one of `credentials`"
                place = self._source(("env", name)).location(self._fleet)
                self._found.append(Diagnostic(message, remedy, place, "warning"))
        env = {name: value for name, value in gee.env.items() if references(value) <= gee.credentials.keys()}
        return gee if env == gee.env else gee.model_copy(update={"env": env})

    def faults(self, gee: EffectiveGee) -> Iterator[Diagnostic]:
        for name in gee.env.keys() & gee.credentials.keys():
            other = self._source(("credentials", name)).location(self._fleet)
            yield Diagnostic(
                f"{self._key} gets {name} both from `env` and from `credentials`",
                f"rename one of them; the credential is at {other}",
                self._source(("env", name)).location(self._fleet),
            )
        in_sandbox = {("credentials", name): [credential] for name, credential in gee.credentials.items()}
        in_sandbox |= {
            ("mcp_servers", server.name): server.secrets for server in gee.mcp_servers if server.command
        }
        for path, secrets in in_sandbox.items() if gee.runtime.sandbox == "unconfined" else ():
            for credential in (credential for credential in secrets if credential.hosts is not None):
                yield Diagnostic(
                    f"the secret {credential.secret} is bound to hosts, "
                    f"but {self._key} has no proxy to add it",
                    "use `sandbox: networked`: an unconfined Gee connects by itself",
                    self._source(path).location(self._fleet),
                )
        for server in gee.mcp_servers:
            yield from self._sent_elsewhere(gee, server)

    def _sent_elsewhere(self, gee: EffectiveGee, server: McpServer) -> Iterator[Diagnostic]:
        named = [
            gee.credentials[name] for name in references(*server.headers.values()) & gee.credentials.keys()
        ]
        for credential in (*server.secrets, *named):
            if server.host and credential.hosts is not None and not host_among(credential.hosts, server.host):
                yield Diagnostic(
                    f"the MCP server {server.name} of {self._key} would send the secret "
                    f"{credential.secret} to {server.host}, and it is bound to other hosts",
                    f"add {server.host} to its `hosts` in every scope that binds it",
                    self._source(("mcp_servers", server.name)).location(self._fleet),
                )
