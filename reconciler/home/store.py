"""Reading what gee keeps under `.reconciler/`. It imports nothing heavy."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError, NotFound
from reconciler.locations import STATE_FOLDER
from reconciler.plan.records import Row, digest
from reconciler.text import listing

CURRENT = f"{STATE_FOLDER}/current.json"
REVISIONS = f"{STATE_FOLDER}/revisions"
OBJECTS = f"{STATE_FOLDER}/objects"
ARCHIVE = f"{STATE_FOLDER}/archive"
POLICY = f"{STATE_FOLDER}/policy.json"
PENDING = f"{STATE_FOLDER}/pending"
INTENT = f"{PENDING}/intent.json"

UPGRADE = "upgrade gee on this host, and restart its daemon if it has one"

UNFINISHED = Diagnostic(
    "an apply is unfinished: it is running now, or was cut short",
    "`gee apply` finishes it; until then the revision before it is read, and drift is not checked",
    severity="warning",
)

Lines = dict[str, dict[str, int]]
Record = dict[str, Any]
Upgrade = Callable[[Record], Record]

# From format 1 to 2, and so on. They run at each read: no revision is ever rewritten.
# Each release adds one, even if it changes nothing here: its units may hold fields that an older gee
# does not know, and the format is what makes that gee refuse the whole revision.
_REVISION_UPGRADES: Sequence[Upgrade] = (
    lambda record: record,
    lambda record: {"overlays": None, "authority": None} | _without(record, "uses", "inputs"),
)
REVISION_FORMAT = len(_REVISION_UPGRADES) + 1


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
    overlays: Sequence[str] | None = None
    authority: str | None = None
    """The object that says who gained it. Before format 3, this and `overlays` were in files of their own."""


def _without(record: Record, *keys: str) -> Record:
    return {name: value for name, value in record.items() if name not in keys}


def shard_of(key: str) -> str:
    return digest(key.encode(errors="replace"))[:2]


def row_shard_of(key: str) -> str:
    """Gees are apart from the rest, so that a question about one reads no shard of the others."""
    return f"gees/{shard_of(key)}" if key.startswith(("Gee/", "GeePool/")) else f"shared/{shard_of(key)[0]}"


def overwritten_folder(number: int) -> str:
    return f"{REVISIONS}/{number}/overwritten"


class Damaged(GeeError):
    """One of gee's own records is missing, or is not as it was written."""


def damaged(path: Path | str, cause: str) -> Damaged:
    remedy = "restore it from a backup"
    if os.path.dirname(path).endswith((REVISIONS, OBJECTS)):
        remedy += ", or go back to an intact revision with `gee rollback`"
    return Damaged(f"gee's own record {path} {cause}", f"{remedy}; nothing was changed")


def from_newer_gee(subject: object, unknown: Iterable[str]) -> GeeError:
    """What is not known may be a restriction, so it is never passed over."""
    return GeeError(
        f"{subject} is from a newer gee: this one does not know {listing(sorted(unknown))}", UPGRADE
    )


def read_record(path: Path, *keys: str, upgrades: Sequence[Upgrade] = ()) -> Record:
    """One of our JSON files, brought from the format that it names to the newest. It has just these keys."""
    try:
        record: Record = json.loads(path.read_bytes())
        version = record.pop("format")
    except FileNotFoundError:
        raise damaged(path, "is missing") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path, "is damaged") from None
    if not isinstance(version, int) or version < 1:
        raise damaged(path, "is damaged")
    if version > (newest := len(upgrades) + 1):
        raise GeeError(
            f"{path} is in format {version}, from a newer gee; this gee reads up to format {newest}", UPGRADE
        )
    for upgrade in upgrades[version - 1 :]:
        record = upgrade(record)
    if not record.keys() >= set(keys):
        raise damaged(path, "is damaged")
    if keys and (unknown := record.keys() - keys):
        raise from_newer_gee(path, unknown)
    return record


def read_checked(path: str, expected: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            data = file.readall()
    except FileNotFoundError:
        raise damaged(path, "is missing") from None
    if digest(data) != expected:
        raise damaged(path, "is damaged")
    return data


def record_bytes(record: Record, version: int = 1) -> bytes:
    return json.dumps({"format": version, **record}, indent=1).encode() + b"\n"


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home

    @property
    def unfinished(self) -> bool:
        """Whether an apply has begun to change the home: it is running now, or it was cut short."""
        return os.path.lexists(self.home / INTENT)

    def policy_digest(self) -> str | None:
        """None if no policy is pinned."""
        try:
            return digest((self.home / POLICY).read_bytes())
        except FileNotFoundError:
            return None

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
        path = self.home / REVISIONS / f"{number}.json"
        return Revision(**read_record(path, *Revision._fields, upgrades=_REVISION_UPGRADES))

    def readable(self) -> list[Revision]:
        """The revisions up to the current one whose own record is intact, oldest first."""
        current, found = self.current_number(), []
        for number in self.numbers():
            with suppress(Damaged):
                found += [self.revision(number)] if number <= current else []
        return found

    def current(self) -> "Snapshot":
        number = self.current_number()
        return Snapshot(self, self.revision(number) if number else None)

    def at(self, number: int) -> "Snapshot":
        kept = [each for each in self.numbers() if each <= self.current_number()]
        if number not in kept:
            remedy = f"revisions {kept[0]} to {kept[-1]} are kept" if kept else "nothing was applied yet"
            raise NotFound(f"there is no revision {number}", remedy)
        return Snapshot(self, self.revision(number))

    def read(self, object_digest: str) -> bytes:
        return read_checked(f"{self.home}/{OBJECTS}/{object_digest}", object_digest)

    def read_json(self, object_digest: str) -> Any:
        return json.loads(self.read(object_digest))

    def rows(self, shard: str) -> dict[str, Row]:
        rows = self.read_json(shard)
        try:
            return {key: Row(*row) for key, row in rows.items()}
        except TypeError:
            raise from_newer_gee(self.home / OBJECTS / shard, ["all that its rows hold"]) from None


class Snapshot:
    """One revision's contents, read as they are needed. Keys are KIND/NAME."""

    salvaged = False
    """Whether it was pieced together, since the revision itself is damaged."""

    def __init__(self, store: Store, revision: Revision | None) -> None:
        self.store, self.revision = store, revision
        self.number = revision.number if revision else 0
        self._places: dict[str, dict[str, Lines]] = {}
        self._shards: dict[str, dict[str, Row]] = {}
        self.is_split = bool(revision and not self.salvaged and all("/" in name for name in revision.rows))
        """Whether its rows are where `row_shard_of` says. The first release sharded them otherwise."""

    @cached_property
    def rows(self) -> dict[str, Row]:
        return self._read_shards(self.revision.rows if self.revision else ())

    @cached_property
    def shared_rows(self) -> dict[str, Row]:
        """Of all but the Gees."""
        if self.revision and self.is_split:
            return self._read_shards(name for name in self.revision.rows if name.startswith("shared/"))
        return {key: row for key, row in self.rows.items() if row_shard_of(key).startswith("shared/")}

    def row(self, key: str) -> Row | None:
        if not self.is_split or "rows" in vars(self):
            return self.rows.get(key)
        return self._shard(row_shard_of(key)).get(key)

    def reuse_rows_of(self, other: "Snapshot") -> None:
        """Those that are the same in both, and that it has read."""
        if self.revision and other.revision and self.is_split:
            ours, theirs = self.revision.rows, other.revision.rows
            self._shards |= {
                name: rows for name, rows in dict(other._shards).items() if ours.get(name) == theirs.get(name)
            }

    def _read_shards(self, shards: Iterable[str]) -> dict[str, Row]:
        return {key: row for name in shards for key, row in self._shard(name).items()}

    def _shard(self, name: str) -> dict[str, Row]:
        if name not in self._shards:
            stored = self.revision and self.revision.rows.get(name)
            self._shards[name] = self.store.rows(stored) if stored else {}
        return self._shards[name]

    @cached_property
    def overlays(self) -> tuple[str, ...]:
        """Those that it was applied with. If they are not on record, the places of values still show them."""
        if self.revision and self.revision.overlays is not None:
            return tuple(self.revision.overlays)
        return tuple(self._kept_beside("overlays", "overlays") or ())

    def authority_groups(self) -> list[Any] | None:
        """Whose authority it changed, as `in_groups` gave it. None if that is not on record."""
        if self.revision and self.revision.authority:
            with suppress(Damaged):
                return list(self.store.read_json(self.revision.authority))
        return self._kept_beside("authority", "groups")

    def _kept_beside(self, name: str, key: str) -> list[Any] | None:
        """What a revision before format 3 may have in `N.NAME.json`."""
        with suppress(Damaged):
            return list(read_record(self.store.home / REVISIONS / f"{self.number}.{name}.json", key)[key])
        return None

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
