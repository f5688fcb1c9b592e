"""Hosts that are listed in vain."""

from collections.abc import Container, Iterable, Iterator

from reconciler.diagnostics import Diagnostic, FieldPath
from reconciler.manifest.load import Declared
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.scopes import guardrails_path, scope_guardrails
from reconciler.resources.hosts import is_host_wildcard
from reconciler.resources.kinds import GUARDRAIL_KINDS, Key
from reconciler.text import listing


def host_warnings(key: Key, declared: Declared, gees: Iterable[EffectiveGee]) -> Iterator[Diagnostic]:
    for path, host in _listed(key, declared.resource.spec):
        if "*" in host and not is_host_wildcard(host):
            remedy = "a host may begin with *. or be *, and has no other wildcard"
            yield Diagnostic(f"the * in '{host}' is no wildcard", remedy, declared.at(path), "warning")
    for gee in gees:
        for message, path in _out_of_reach(gee, declared.resource.spec.credentials):
            remedy = f"`gee explain {gee.name} -f PATH` shows which scopes limit its hosts"
            yield Diagnostic(f"{key} {message}", remedy, declared.at(path), "warning")


def _listed(key: Key, spec: object) -> Iterator[tuple[FieldPath, str]]:
    if key.kind in GUARDRAIL_KINDS or hasattr(spec, "guardrails"):
        path = (*guardrails_path(key), "permissions", "hosts", "items")
        yield from (((*path, host), host) for host in scope_guardrails(key, spec).permissions.hosts.items)
    for variable, credential in getattr(spec, "credentials", {}).items():
        yield from (
            (("spec", "credentials", variable, "hosts", host), host) for host in credential.hosts or ()
        )


def _out_of_reach(gee: EffectiveGee, own: Container[str]) -> Iterator[tuple[str, FieldPath]]:
    permissions = gee.guardrails.permissions
    for server in gee.mcp_servers:
        if (
            server.host
            and permissions.mcp_servers.allows(server.name)
            and not permissions.hosts.allows(server.host)
        ):
            message = f"cannot call the MCP server {server.name}, since it may not reach {server.host}"
            yield message, ("spec", "mcp_servers", server.name, "url")
    for variable, credential in gee.credentials.items():
        if credential.hosts == ():
            yield (
                f"has {variable}, whose secret is bound to no host at all",
                ("spec", "credentials", variable),
            )
        elif (
            credential.hosts and variable in own and not any(_reaches(gee, host) for host in credential.hosts)
        ):
            message = f"cannot use {variable}, since it may not reach {listing(credential.hosts)}"
            yield message, ("spec", "credentials", variable)


def _reaches(gee: EffectiveGee, item: str) -> bool:
    hosts = gee.guardrails.permissions.hosts
    return any(map(hosts.allows, [item, *(hosts.under(item) if is_host_wildcard(item) else ())]))
