"""The reasons for which an apply refuses a plan."""

from collections.abc import Iterator, Sequence

from reconciler.diagnostics import Diagnostic
from reconciler.layout.units import POOL
from reconciler.plan.model import Baseline, Change
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resources.kinds import Key
from reconciler.text import listing


def protected(before: Baseline, removed: Sequence[Key], converted: set[str]) -> Iterator[Diagnostic]:
    """`converted` names the pools that go on as a single Gee."""
    for key in removed:
        manifest = before.rows[key].declared_by
        if not manifest or (key.kind == POOL and (key.name in converted or _has_replicas(before, key))):
            continue
        if before.fleet.resources[Key.parse(manifest)].resource.metadata.prevent_delete:
            yield Diagnostic(
                f"{manifest if key.kind == POOL else key} would be removed, but it has prevent_delete",
                f"first apply {manifest} without prevent_delete",
            )


def _has_replicas(before: Baseline, pool: Key) -> bool:
    return Key("Gee", f"{pool.name}-1") in before.rows


def mass_prune(before: Baseline, after: ResolvedFleet, removed: Sequence[Key]) -> Iterator[Diagnostic]:
    """Each replica counts as a resource. Lowering `replicas` is not a prune."""
    counted = {
        key: Key.parse(row.declared_by)
        for key, row in (before.rows.items() if removed else ())
        if row.declared_by and key.kind != "Policy" and not (key.kind == POOL and _has_replicas(before, key))
    }
    heirs = {declared.resource.metadata.renamed_from for declared in after.examined.values()}
    pruned = [
        key
        for key in removed
        if key in counted and counted[key] not in after.resources and counted[key].name not in heirs
    ]
    if len(pruned) > 1 and 2 * len(pruned) > len(counted):
        yield Diagnostic(
            f"this would prune {len(pruned):,} of the {len(counted):,} applied resources",
            "check -f; if it is what you mean, add --allow-mass-prune",
        )


def unadopted(changes: Sequence[Change]) -> Iterator[Diagnostic]:
    found = [change for change in changes if change.action == "adopt" or change.unmanaged]
    if found:
        names = (f"{c.key} ({listing(c.unmanaged, 3)})" if c.unmanaged else str(c.key) for c in found)
        warnings = "".join(f"; {change.key}: {note}" for change in found[:8] for note in change.notes)
        yield Diagnostic(
            f"in the home, but never applied: {listing(names)}{warnings}",
            "add --adopt to take over what is there; `gee import --to DIR` writes manifests that match it",
        )


def drifted(changes: Sequence[Change]) -> Iterator[Diagnostic]:
    if found := [str(change.key) for change in changes if change.drift]:
        yield Diagnostic(
            f"edited in the home: {listing(found)}",
            "`gee capture` copies the edits into git; to undo them, apply without --on-drift fail",
        )
