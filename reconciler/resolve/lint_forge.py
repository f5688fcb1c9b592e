"""Triggers and `forge` grants that cannot do what they say."""

from collections.abc import Iterator

from reconciler.diagnostics import Diagnostic
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.resources.repos import repo_key
from reconciler.resources.triggers import Listening
from reconciler.text import listing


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
