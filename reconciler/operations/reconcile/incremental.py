"""Resolving and checking only the Gees that have changed since the last apply, or that a change reaches."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic, FieldPath, Location
from reconciler.home.cache import read_cache, read_diagnostics, write_cache
from reconciler.home.store import Revision, Store
from reconciler.home.stored import StoredFleet
from reconciler.manifest.inputs import RecordingSource
from reconciler.manifest.load import Declared, Loader, Manifests
from reconciler.manifest.sources import DiskSource, ManifestSource
from reconciler.operations.reconcile.settled import drifted
from reconciler.plan.checking import Checked, checked_fleet
from reconciler.plan.desired import desired_fleet
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.outline import Outline, Spared, Summary
from reconciler.resolve.policy import Policy, under_policy
from reconciler.resolve.reach import (
    in_undeclared_endeavors,
    reached_by,
    reached_by_names,
    same_resource,
    summaries_of,
)
from reconciler.resources.kinds import Key, Resource


class Reading:
    """Manifests as they were when it was made. Those that the home's cache knows are not parsed yet."""

    def __init__(
        self, home: Path, paths: Sequence[str], overlays: Sequence[str], source: ManifestSource | None = None
    ) -> None:
        self.cache = read_cache(Store(home))
        self.source = RecordingSource(source or DiskSource(), paths, overlays, keep=bool(self.cache))
        self.loader = Loader(paths, overlays, self.source, records=self.cache.files if self.cache else None)
        self.overlays = self.loader.overlays


class Inputs(NamedTuple):
    """What a whole fleet was planned from."""

    reading: Reading
    policy: str | None
    """Its digest."""
    warnings: Sequence[Diagnostic]
    changed: Collection[Key] | None = None
    """If given, every other resource stands on the same lines as in the applied revision."""

    def remember(self, store: Store, revision: Revision, fleet: ResolvedFleet) -> None:
        if self.reading.source.repeatable:
            listing, files = self.reading.source.listing(), self.reading.loader.records(fleet.in_a_rename)
            write_cache(store, revision, self.policy, listing, files, self.warnings, summaries_of(fleet))


class _Unparsed(NamedTuple):
    """The places of a resource whose file is parsed only if something must be said of it."""

    loader: Loader
    key: Key

    def locate(self, path: FieldPath, *, key: bool = False) -> Location:
        return self.loader.declared(self.key).places.locate(path, key=key)

    def lines(self) -> Mapping[str, Mapping[str, int]]:
        return self.loader.declared(self.key).places.lines()


def check_changes(
    reading: Reading, applied: StoredFleet, policy: Policy, *, prune: bool, strict: bool
) -> Checked | None:
    """What checking the whole fleet would give, or None if that must be done instead.

    So must it after any error: a broken resource changes what is said of the others.
    """
    cache, loader, snapshot = reading.cache, reading.loader, applied.snapshot
    if not (cache and cache.fits(snapshot)) or snapshot.store.unfinished:
        return None
    fresh = loader.manifests(key for key in loader.changed if key in loader.keys)
    if fresh.unreadable or not (prune or _leaves_no_orphan(fresh, loader)):
        return None
    summaries = _read_summaries(cache.summaries)
    reached = _reached(loader, fresh, applied, summaries)
    shared = {
        key: Declared(applied.resources[key].resource, _Unparsed(loader, key))
        for key in loader.keys
        if key.kind != "Gee" and key not in loader.changed
    }
    if any(declaration.resource.metadata.renamed_from for declaration in fresh.resources.values()):
        # A warning on the Fleet needs its lists in the order in which they were written.
        shared |= {key: loader.declared(key) for key in shared if key.kind == "Fleet"}
    while True:
        keys = loader.changed | {Key("Gee", name) for name in reached}
        given = loader.manifests(key for key in keys if key in loader.keys)
        desired, _ = desired_fleet(replace(given, resources=shared | given.resources), applied, prune=True)
        others = {name: summary for name, summary in summaries.items() if name not in reached}
        spared = Spared(others, loader.declared, applied.gees.__getitem__)
        checked = checked_fleet(under_policy(desired, policy), strict, spared=spared)
        if not (more := reached_by_names(checked.fleet, summaries)):
            return checked
        reached |= more


def _leaves_no_orphan(fresh: Manifests, loader: Loader) -> bool:
    renamed = {
        Key(key.kind, declaration.resource.metadata.renamed_from or "")
        for key, declaration in fresh.resources.items()
    }
    return all(key in loader.keys or key in renamed for key in loader.changed)


def _read_summaries(stored: bytes) -> dict[str, Summary]:
    return {
        name: Summary([*map(Outline._make, outlines)], findings and read_diagnostics(findings), *rest)
        for name, (outlines, findings, *rest) in json.loads(stored).items()
    }


def _reached(
    loader: Loader, fresh: Manifests, applied: StoredFleet, summaries: Mapping[str, Summary]
) -> set[str]:
    edited: list[Resource] = []
    moved: list[Resource] = []
    for key in loader.changed:
        versions = [fleet[key].resource for fleet in (applied.resources, fresh.resources) if key in fleet]
        (moved if len(versions) == 2 and same_resource(*versions) else edited).extend(versions)
    # One that has only moved changes no Gee, but what is said of a Gee may point at its lines.
    with_findings = {name: summary for name, summary in summaries.items() if summary.findings}
    changed_gees = (*loader.changed, *(Key.parse(row.declared_by) for row in drifted(applied.snapshot)))
    return {key.name for key in changed_gees if key.kind == "Gee"}.union(
        (key.name for key in loader.keys if key.kind == "Gee" and key.name not in summaries),
        reached_by(edited, summaries),
        reached_by(moved, with_findings),
        in_undeclared_endeavors(summaries, loader.keys),
    )
