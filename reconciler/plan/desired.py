"""The fleet that should result: the given manifests, alone or laid over what is applied."""

from dataclasses import replace
from typing import NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.manifest.load import Manifests
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


class Desired(NamedTuple):
    manifests: Manifests
    orphans: tuple[Key, ...]


def desired_fleet(given: Manifests, applied: FleetView, *, prune: bool) -> Desired:
    renamed = {
        Key(key.kind, name): key
        for key, declared in given.resources.items()
        if (name := declared.resource.metadata.renamed_from) and Key(key.kind, name) not in given.resources
    }
    if not any(problem.severity == "error" for problem in given.problems):
        _check_fleet(given, applied, renamed, prune=prune)
    for old, new in renamed.items():
        if old in applied.resources and new in applied.resources:
            raise GeeError(
                f"{new} is renamed from '{old.name}', but both are applied",
                f"remove renamed_from, or first run `gee delete {new}`",
                given.resources[new].at(("metadata", "renamed_from")),
            )
    if prune:
        return Desired(given, ())
    orphans = sorted(applied.resources.keys() - given.resources.keys() - renamed.keys())
    resources = {key: applied.resources[key] for key in orphans} | given.resources
    return Desired(replace(given, resources=resources), tuple(orphans))


def _check_fleet(given: Manifests, applied: FleetView, renamed: dict[Key, Key], *, prune: bool) -> None:
    owner = applied.fleet_key
    if owner is None or owner in given.resources or owner in renamed:
        return
    if other := next((key for key in given.resources if key.kind == "Fleet"), None):
        raise GeeError(
            f"this home belongs to {owner}, and these manifests are for {other}",
            f"check --home and -f; to rename the fleet, add `renamed_from: {owner.name}`",
            given.resources[other].at(),
        )
    if prune:
        raise GeeError(
            f"this home belongs to {owner}, which these manifests lack, so they cannot be the whole fleet",
            f"give -f the whole fleet, or drop --prune; `gee delete {owner}` releases the home",
        )
