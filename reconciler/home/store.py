"""Reading what gee keeps under `.reconciler/`. It imports nothing heavy."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.locations import STATE_FOLDER
from reconciler.plan.records import Row, digest

FORMAT = 1
CURRENT = f"{STATE_FOLDER}/current.json"
REVISIONS = f"{STATE_FOLDER}/revisions"
OBJECTS = f"{STATE_FOLDER}/objects"
ARCHIVE = f"{STATE_FOLDER}/archive"
PENDING = f"{STATE_FOLDER}/pending"
INTENT = f"{PENDING}/intent.json"

UNFINISHED = Diagnostic(
    "an apply is unfinished: it is running now, or was cut short",
    "`gee apply` finishes it; until then the revision before it is read, and drift is not checked",
    severity="warning",
)

Lines = dict[str, dict[str, int]]


class Revision(NamedTuple):
    number: int
    time: str
    author: str
    command: str
    commit: str | None
    dirty: bool
    """Whether the manifests had changes that the commit lacks."""
    counts: dict[str, int]
    changes: str
    """The digest of an object, as are the rest."""
    repaired: str
    """The paths of the files in which only drift was overwritten."""
    rows: dict[str, str]
    """By shard, so that a revision shares with the last whatever did not change."""
    places: dict[str, str]
    """By shard: each field's line, counted from its document's first."""
    first_lines: str
    inputs: str | None = None
    """What was read, if it was the whole fleet and can be read again."""


def shard_of(key: str) -> str:
    return digest(key.encode())[:2]


def overwritten_folder(number: int) -> str:
    return f"{REVISIONS}/{number}/overwritten"


def damaged(path: Path | str, cause: str) -> GeeError:
    return GeeError(f"gee's own record {path} {cause}", "restore it from a backup; nothing was changed")


def read_record(path: Path, *keys: str) -> dict[str, Any]:
    """One of our JSON files, which says which format it is in, and must have these keys."""
    try:
        record = json.loads(path.read_bytes())
        version = record.pop("format")
    except FileNotFoundError:
        raise damaged(path, "is missing") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path, "is damaged") from None
    if version != FORMAT:
        raise GeeError(f"{path} is in format {version}, and this gee reads format {FORMAT}", "upgrade gee")
    if not record.keys() >= set(keys):
        raise damaged(path, "is damaged")
    return record  # type: ignore[no-any-return]


def read_checked(path: str, expected: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            data = file.readall()
    except FileNotFoundError:
        raise damaged(path, "is missing") from None
    if digest(data) != expected:
        raise damaged(path, "is damaged")
    return data


def record_bytes(record: dict[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, **record}, indent=1).encode() + b"\n"


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home

    @property
    def unfinished(self) -> bool:
        """Whether an apply has begun to change the home: it is running now, or it was cut short."""
        return os.path.lexists(self.home / INTENT)

    def current_number(self) -> int:
        """0 if nothing was ever applied."""
        if not os.path.lexists(self.home / CURRENT):
            if self.numbers() and not self.unfinished and not os.path.lexists(self.home / CURRENT):
                raise damaged(self.home / CURRENT, "is missing")
            return 0
        return int(read_record(self.home / CURRENT, "revision")["revision"])

    def numbers(self) -> list[int]:
        """The revisions that are kept, oldest first."""
        return sorted(int(p.stem) for p in (self.home / REVISIONS).glob("*.json") if p.stem.isdecimal())

    def revision(self, number: int) -> Revision:
        record = read_record(self.home / REVISIONS / f"{number}.json", *Revision._fields)
        return Revision(**{name: record[name] for name in Revision._fields})

    def current(self) -> "Snapshot":
        number = self.current_number()
        return Snapshot(self, self.revision(number) if number else None)

    def at(self, number: int) -> "Snapshot":
        kept = [each for each in self.numbers() if each <= self.current_number()]
        if number not in kept:
            remedy = f"revisions {kept[0]} to {kept[-1]} are kept" if kept else "nothing was applied yet"
            raise GeeError(f"there is no revision {number}", remedy)
        return Snapshot(self, self.revision(number))

    def read(self, object_digest: str) -> bytes:
        return read_checked(f"{self.home}/{OBJECTS}/{object_digest}", object_digest)

    def read_json(self, object_digest: str) -> Any:
        return json.loads(self.read(object_digest))


class Snapshot:
    """One revision's contents, read as they are needed. Keys are KIND/NAME."""

    def __init__(self, store: Store, revision: Revision | None) -> None:
        self.store, self.revision = store, revision
        self.number = revision.number if revision else 0
        self._places: dict[str, dict[str, Lines]] = {}

    @cached_property
    def rows(self) -> dict[str, Row]:
        shards = self.revision.rows.values() if self.revision else ()
        return {key: Row(*row) for shard in shards for key, row in self.store.read_json(shard).items()}

    @cached_property
    def first_lines(self) -> Lines:
        return self.store.read_json(self.revision.first_lines) if self.revision else {}

    def lines(self, key: str) -> Lines:
        """File, then field, to line."""
        assert self.revision
        shard = shard_of(key)
        if shard not in self._places:
            self._places[shard] = self.store.read_json(self.revision.places[shard])
        first = self.first_lines.get(key, {})
        return {
            file: {field: line + first.get(file, 1) for field, line in lines.items()}
            for file, lines in self._places[shard][key].items()
        }
