"""What the last apply learnt of its manifests, kept only to make the next plan quicker.

The file has two lines of JSON after a line with their digests. The quick `diff` parses only the first.
One that is damaged, from other code or for another revision is passed over. This imports nothing heavy.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any, NamedTuple

import reconciler
from reconciler.diagnostics import Diagnostic, GeeError, Location
from reconciler.home.store import Revision, Snapshot, Store
from reconciler.locations import STATE_FOLDER
from reconciler.manifest.inputs import FileRecord
from reconciler.plan.records import digest

CACHE = f"{STATE_FOLDER}/cache/plan"
# The code that decides what a manifest means. Builds from git can differ in it under one version number.
_DECIDING = ("", "resources", "manifest", "resolve", "resolve/authority", "layout", "plan")


class Cache(NamedTuple):
    basis: str
    listing: str
    files: dict[str, FileRecord]
    warnings: list[Diagnostic]
    summaries: bytes
    """As JSON."""

    def fits(self, snapshot: Snapshot) -> bool:
        revision, store = snapshot.revision, snapshot.store
        return revision is not None and self.basis == _basis(revision, store.policy_digest())


@cache
def _code_digest() -> str:
    found, top = sha256(), os.path.dirname(reconciler.__file__)
    for folder in _DECIDING:
        for name in sorted(name for name in os.listdir(f"{top}/{folder}") if name.endswith(".py")):
            with open(f"{top}/{folder}/{name}", "rb") as file:
                found.update(file.read())
    return found.hexdigest()


def _basis(revision: Revision, policy: str | None) -> str:
    """Not its number: a revision that only repairs drift leaves the cache good."""
    facts = (
        reconciler.__version__,
        _code_digest(),
        policy,
        revision.rows,
        revision.places,
        revision.first_lines,
    )
    return digest(json.dumps(facts).encode())


def read_diagnostics(stored: Iterable[Sequence[Any]]) -> list[Diagnostic]:
    return [
        Diagnostic(message, remedy, place and Location(*place), severity)
        for message, remedy, place, severity in stored
    ]


def read_cache(store: Store) -> Cache | None:
    """None unless it is whole, and is for the current revision."""
    with suppress(OSError, ValueError, GeeError):
        digests, inputs, summaries = (store.home / CACHE).read_bytes().split(b"\n")
        if digests != _digests(inputs, summaries):
            return None
        basis, listing, files, warnings = json.loads(inputs)
        revision = store.current().revision
        if revision and basis == _basis(revision, store.policy_digest()):
            records = {name: FileRecord._make(record) for name, record in files.items()}
            return Cache(basis, listing, records, read_diagnostics(warnings), summaries)
    return None


def _digests(*lines: bytes) -> bytes:
    return " ".join(map(digest, lines)).encode()


def write_cache(
    store: Store,
    revision: Revision,
    policy: str | None,
    listing: str,
    files: Mapping[str, FileRecord],
    warnings: Sequence[Diagnostic],
    summaries: Mapping[str, object],
) -> None:
    """Only under the lock. `policy` is the digest of the one that the revision was planned under."""
    from reconciler.safe_files import write_file

    parts = (_basis(revision, policy), listing, files, warnings), summaries
    lines = [json.dumps(part, separators=(",", ":")).encode() for part in parts]
    write_file(store.home, CACHE, b"\n".join([_digests(*lines), *lines]))
