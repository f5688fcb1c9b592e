"""The fleet that should result: the given manifests, alone or laid over what is applied."""

from base64 import b64encode
from dataclasses import replace
from typing import NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.manifest.load import Declared, Manifests
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key, from_document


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
    given = replace(
        given,
        resources={key: _as_applied(key, declared, applied) for key, declared in given.resources.items()},
    )
    if prune:
        return Desired(given, ())
    lacking = applied.resources.keys() - given.resources.keys() - renamed.keys()
    orphans = sorted(key for key in lacking if key.kind != "Policy")
    if not any(problem.severity == "error" for problem in given.problems):
        _check_owners(orphans, applied)
    resources = {key: applied.resources[key] for key in orphans} | given.resources
    return Desired(replace(given, resources=resources), tuple(orphans))


def _check_owners(orphans: list[Key], applied: FleetView) -> None:
    """A folder is found from its Team's file. Without that, the folder's manifests would have no bounds."""
    for key in orphans:
        if key.kind == "Team" and applied.spec(key).owns:
            place = applied.resources[key].at(("spec", "owns"))
            raise GeeError(
                f"these manifests lack {key}, so gee cannot tell which of them are in its folder",
                f"give -f {place.file} too; to remove the Team, apply the whole fleet with --prune",
            )


def _as_applied(key: Key, declared: Declared, applied: FleetView) -> Declared:
    """Until its text changes, a folder's file stays as it was applied: as text, or byte for byte."""
    files = getattr(declared.resource.spec, "files", {})
    if not any(name for blobs in files.values() for name in blobs) or key not in applied.resources:
        return declared
    document, earlier = declared.resource.document(), applied.spec(key).files
    for entry, blobs in files.items():
        for name, blob in blobs.items():
            was, written = earlier.get(entry, {}).get(name), document["spec"]["files"][entry][name]
            if name and was and blob.text is not None and was.text == blob.text:
                written.pop("exact", None)
                written |= {"exact": b64encode(blob.data).decode()} if was.exact else {}
    return declared._replace(resource=from_document(document))


def _check_fleet(given: Manifests, applied: FleetView, renamed: dict[Key, Key], *, prune: bool) -> None:
    owner = applied.fleet_key
    if owner is None or owner in given.resources or owner in renamed:
        return
    if other := next((key for key in given.resources if key.kind == "Fleet"), None):
        raise GeeError(
            f"this home belongs to {owner}, and these manifests are for {other}",
            f"check GEE_HOME, --home and -f; to rename the fleet, add `renamed_from: {owner.name}`",
            given.resources[other].at(),
        )
    if prune:
        raise GeeError(
            f"this home belongs to {owner}, which these manifests lack, so they cannot be the whole fleet",
            f"give -f the whole fleet, or drop --prune; `gee delete {owner}` releases the home",
        )
