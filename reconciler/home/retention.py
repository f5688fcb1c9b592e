"""How much history a home keeps, and dropping old revisions.

Archives stay, and so does whatever was overwritten that git never owned.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reconciler.home.live import LiveFiles
from reconciler.home.store import (
    OBJECTS,
    REVISIONS,
    Damaged,
    Store,
    overwritten_folder,
    read_record,
    record_bytes,
)
from reconciler.locations import STATE_FOLDER
from reconciler.resources.specs import DEFAULT_DAYS, DEFAULT_REVISIONS
from reconciler.safe_files import write_file
from reconciler.settings import HostSettings


class HighWater(NamedTuple):
    """A number that the home remembers, and that only rises."""

    home: Path
    name: str

    @property
    def _path(self) -> str:
        return f"{STATE_FOLDER}/retention/{self.name}.json"

    def read(self) -> int:
        path = self.home / self._path
        return int(read_record(path, "value")["value"]) if path.exists() else 0

    def raise_to(self, value: int) -> None:
        if value > self.read():
            write_file(self.home, self._path, record_bytes({"value": value}))


class RetentionLimit(NamedTuple):
    """The home remembers the most that a variable has asked for, so no other shell drops what it keeps."""

    remembered: HighWater
    asked: int
    """By this process's variable; 0 if that is not set."""
    default: int

    def remember(self) -> None:
        self.remembered.raise_to(self.asked)

    def kept(self, declared: int | None) -> int:
        """`declared` is the Fleet's field."""
        return max(declared or 0, self.asked, self.remembered.read()) or self.default


def days_setting(home: Path, environ: Mapping[str, str]) -> RetentionLimit:
    return RetentionLimit(HighWater(home, "days"), HostSettings(environ).retention_days or 0, DEFAULT_DAYS)


def revisions_setting(home: Path, environ: Mapping[str, str]) -> RetentionLimit:
    return RetentionLimit(
        HighWater(home, "revisions"), HostSettings(environ).history_limit or 0, DEFAULT_REVISIONS
    )


def drop_old_revisions(store: Store, limit: int) -> None:
    """Only under the lock. What a kill leaves behind goes with the next revision that is dropped."""
    numbers = store.numbers()
    if len(numbers) <= limit:
        return
    for number in numbers[:-limit]:
        with suppress(Damaged):
            _drop_repaired_files(store, number)
        (store.home / REVISIONS / f"{number}.json").unlink()
        for name in ("overlays", "authority"):  # Files of their own, before format 3.
            (store.home / REVISIONS / f"{number}.{name}.json").unlink(missing_ok=True)
    revisions = store.readable()
    shards = {shard for revision in revisions for shard in revision.rows.values()}
    used: set[str | None] = set()
    for shard in shards:
        with suppress(Damaged):
            used.update(row.content for row in store.rows(shard).values())
    for revision in revisions:
        used |= {revision.changes, revision.repaired, revision.first_lines, revision.authority}
        used.update(revision.places.values())
    for name in set(os.listdir(store.home / OBJECTS)) - used - shards:
        (store.home / OBJECTS / name).unlink()


def _drop_repaired_files(store: Store, number: int) -> None:
    live = LiveFiles(store.home)
    for path in store.read_json(store.revision(number).repaired):
        kept = f"{overwritten_folder(number)}/{path}"
        if live.is_folder(os.path.dirname(kept)) and live.exists(kept) and not live.is_folder(kept):
            (store.home / kept).unlink()
    if live.is_folder(f"{REVISIONS}/{number}"):
        for folder, _, _ in os.walk(store.home / REVISIONS / str(number), topdown=False):
            if not os.listdir(folder):
                os.rmdir(folder)
