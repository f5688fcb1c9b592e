"""Triggers and `forge` grants that cannot do what they say, and a risky mix of powers."""

from collections.abc import Iterator

from reconciler.diagnostics import Diagnostic
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.provenance import Provenance, Source
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.resources.repos import repo_key
from reconciler.resources.tools import FORGE_TOOLS
from reconciler.resources.triggers import Listening
from reconciler.text import listing

# A collaborator causes these, but may do so on a stranger's issue.
_ABOUT_ANYONES_TEXT = {"issue.labeled", "command"}
_OUTBOUND = ("OpenPullRequest", *(tool for tool, (_, limit) in FORGE_TOOLS.items() if limit))


def forge_warnings(fleet: FleetView, gee: EffectiveGee) -> Iterator[Diagnostic]:
    key = Key("Gee", gee.declared_as)
    for message, remedy, field in _faults(gee) if gee.forge or gee.forge_labels else ():
        yield Diagnostic(f"{key} {message}", remedy, fleet.resources[key].at(("spec", field)), "warning")
    for name, trigger in gee.triggers.items():
        yield from _trigger_faults(fleet, Key("Trigger", name), trigger, gee)


def _trigger_faults(
    fleet: FleetView, key: Key, trigger: Listening, gee: EffectiveGee
) -> Iterator[Diagnostic]:
    place, own = fleet.resources[key].at(("spec", "repos")), {repo_key(repo.url) for repo in gee.repos}
    about_code = any(kind.startswith("pull_request.") for kind in trigger.event)
    for url in trigger.repos:
        if ":" not in url:
            message = f"{key} watches '{url}', which is not the URL of a repository on a forge"
            yield Diagnostic(message, "write one like https://github.com/acme/shop", place, "warning")
        elif about_code and not gee.forge and repo_key(url) not in own:
            message = (
                f"{key} wakes Gee/{gee.declared_as} for pull requests of {url}, which it cannot check out"
            )
            yield Diagnostic(message, "add it to that Gee's `repos`", place, "warning")


def _faults(gee: EffectiveGee) -> Iterator[tuple[str, str, str]]:
    if "label" in gee.forge and not gee.forge_labels:
        yield "is granted `label`, but may use no label", "list them in `forge_labels`", "forge"
    if gee.forge_labels and "label" not in gee.forge:
        yield "has `forge_labels`, but cannot label", "add `label` to `forge`", "forge_labels"
    own = {repo_key(repo.url) for repo in gee.repos}
    if gee.forge and not own:
        yield "has `forge` grants, but no repo to use them in", "add it to `repos`", "forge"
    for name, trigger in gee.triggers.items() if gee.forge and own else ():
        if others := [url for url in trigger.repos if repo_key(url) not in own]:
            message = f"cannot answer Trigger/{name} in {listing(others)}"
            yield message, "its `forge` grants reach only its own `repos`, so add it there", "forge"


def exposure(provenance: Provenance) -> Iterator[Diagnostic]:
    """Text that an attacker wrote could have such a Gee send its secret to them."""
    gee = provenance.gee
    exposed = [
        name for name, one in gee.triggers.items() if one.from_anyone or _ABOUT_ANYONES_TEXT & {*one.event}
    ]
    secrets = sorted({one.secret for one in gee.sandbox_secrets if one.hosts is None}) if exposed else []
    if secrets and (ways_out := _ways_out(gee)):
        yield Diagnostic(
            f"{provenance.key} reads strangers' text (Trigger/{exposed[0]}), holds a secret "
            f"({listing(secrets)}) and can send data out ({listing(ways_out)})",
            "take one of the three away, or bind the secret to `hosts` so that it cannot be read",
            Source(Key("Trigger", exposed[0]), ("assign",)).location(provenance.fleet),
            "note",
        )


def _ways_out(gee: EffectiveGee) -> list[str]:
    networked = gee.runtime.sandbox != "sealed" and not gee.guardrails.permissions.hosts.is_empty
    ways = ["the network"] * networked + [tool for tool in _OUTBOUND if not gee.refusal(tool)]
    ways += [f"the MCP server {server.name}" for server in gee.mcp_servers if server.url]
    return ways + ["a webhook"] * ("webhook" in gee.autonomous.delivery_channels)
