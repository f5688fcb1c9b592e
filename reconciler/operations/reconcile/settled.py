"""The quick answer to "has anything changed?", from digests alone. It imports no pydantic and no YAML."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.home.cache import read_cache
from reconciler.home.live import LiveFiles
from reconciler.home.rollouts import RolloutFiles
from reconciler.home.store import Snapshot, Store
from reconciler.layout.paths import join, root_of
from reconciler.manifest.inputs import RecordingSource
from reconciler.manifest.sources import DiskSource
from reconciler.plan.records import Row, untouched


def settled(home: Path, paths: Sequence[str], overlays: Sequence[str]) -> list[Diagnostic] | None:
    """The manifests' warnings, if they and every owned file are as last applied. Otherwise, make a plan."""
    if not all(os.path.isdir(given) or os.path.isfile(given) for given in (*paths, *overlays)):
        return None  # A pipe can be read only once, and the plan may need it.
    try:
        return _settled(Store(home), RecordingSource(DiskSource(), paths, overlays, keep=False))
    except (GeeError, OSError):  # The plan meets the same fault, and reports it among the others.
        return None


def _settled(store: Store, source: RecordingSource) -> list[Diagnostic] | None:
    snapshot = store.current()
    cache = read_cache(store) if source.repeatable else None
    if not (cache and cache.listing == source.listing()):
        return None
    if len(source.manifests()) != len(cache.files):  # A file has become a link to another.
        return None
    if any(RolloutFiles(store.home).undone()):
        return None
    # The times only set the order: an edit is found soonest among the newest files.
    for manifest in sorted(source.manifests(), key=lambda file: -os.stat(file.path).st_mtime):
        if manifest.name not in cache.files or source.unchanged(manifest, cache.files[manifest.name]) is None:
            return None
    if any(drifted(snapshot)) or store.unfinished or store.current_number() != snapshot.number:
        return None
    return cache.warnings


def drifted(snapshot: Snapshot) -> Iterator[Row]:
    """The units with a file that is not as it was written. It goes by content, never by times."""
    live = LiveFiles(snapshot.store.home)
    for key, row in snapshot.rows.items():
        root = root_of(*key.split("/")) or ""
        if not all(untouched(live.read(join(root, name)), written) for name, written in row.files.items()):
            yield row
