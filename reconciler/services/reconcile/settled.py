"""The quick answer to "has anything changed?", from digests alone. It imports no pydantic and no YAML."""

import os
from collections.abc import Sequence
from pathlib import Path

from reconciler.diagnostics import Diagnostic, GeeError, Location
from reconciler.home.live import LiveFiles
from reconciler.home.store import Store
from reconciler.layout.paths import join, root_of
from reconciler.manifest.inputs import RecordingSource
from reconciler.plan.records import untouched


def settled(home: Path, paths: Sequence[str], overlays: Sequence[str]) -> list[Diagnostic] | None:
    """The manifests' warnings, if they and every owned file are as last applied. Otherwise, make a plan."""
    if not all(os.path.isdir(given) or os.path.isfile(given) for given in (*paths, *overlays)):
        return None  # A pipe can be read only once, and the plan may need it.
    try:
        return _settled(Store(home), RecordingSource(paths, overlays))
    except (GeeError, OSError):  # The plan meets the same fault, and reports it among the others.
        return None


def _settled(store: Store, source: RecordingSource) -> list[Diagnostic] | None:
    snapshot = store.current()
    if not (snapshot.revision and snapshot.revision.inputs and source.repeatable):
        return None
    inputs = store.read_json(snapshot.revision.inputs)
    if inputs.get("policy") != store.policy_digest() or not source.matches(inputs):
        return None
    live = LiveFiles(store.home)
    for key, row in snapshot.rows.items():
        root = root_of(*key.split("/")) or ""
        if not all(untouched(live.read(join(root, name)), written) for name, written in row.files.items()):
            return None
    if store.unfinished or store.current_number() != snapshot.number:
        return None
    return [
        Diagnostic(message, remedy, place and Location(*place), severity)
        for message, remedy, place, severity in inputs["warnings"]
    ]
