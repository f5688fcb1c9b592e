"""The policy that is pinned in a home."""

import os
from pathlib import Path
from typing import NamedTuple

from reconciler.home.reading import read_document
from reconciler.home.store import POLICY, damaged, read_record, record_bytes
from reconciler.home.transaction import flush
from reconciler.manifest.load import Declared
from reconciler.manifest.nodes import StoredPlaces
from reconciler.resolve.policy import Policy
from reconciler.safe_files import write_file


class Pinned(NamedTuple):
    policy: Policy
    author: str | None = None
    time: str | None = None


def read_pinned(home: Path) -> Pinned:
    """One that cannot be read is an error, and never counts as none."""
    path = home / POLICY
    if not os.path.lexists(path):
        return Pinned({})
    record = read_record(path, "documents", "author", "time")
    try:
        found = [
            Declared(read_document(stored["document"], path), StoredPlaces(stored["lines"]))
            for stored in record["documents"]
        ]
    except (KeyError, TypeError):
        raise damaged(path, "is damaged") from None
    return Pinned({declared.resource.key: declared for declared in found}, record["author"], record["time"])


def pinned_policy(home: Path) -> Policy:
    return read_pinned(home).policy


def write_pinned(home: Path, pinned: Pinned) -> None:
    """Only under the lock. An empty policy is none."""
    documents = [
        {"document": declared.resource.document(), "lines": declared.places.lines()}
        for declared in pinned.policy.values()
    ]
    if documents:
        write_file(
            home, POLICY, record_bytes({"documents": documents, "author": pinned.author, "time": pinned.time})
        )
        flush([str(home / POLICY), str((home / POLICY).parent)])
    else:
        (home / POLICY).unlink(missing_ok=True)
