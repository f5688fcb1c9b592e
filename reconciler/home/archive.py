"""Removed units. Each has a folder with its record, its stored form and its files, until it is purged."""

import os
from functools import cached_property

from reconciler.home.live import LiveFiles
from reconciler.home.reading import read_row, read_unit
from reconciler.home.store import ARCHIVE, PENDING, read_checked, read_record, record_bytes
from reconciler.layout.units import Unit
from reconciler.plan.model import Archived
from reconciler.plan.records import Row
from reconciler.resources.kinds import Key
from reconciler.safe_files import remove_tree

RECORD = "record.json"
UNIT = "unit.json"


def new_archive(key: Key, row: Row, revision: int, time: str) -> Archived:
    return Archived(key, row, revision, time, f"{ARCHIVE}/{key.name}-{row.uid}-{revision}")


def archive_record(archived: Archived) -> bytes:
    return record_bytes(
        {
            "key": str(archived.key),
            "revision": archived.revision,
            "time": archived.time,
            "row": archived.row._asdict(),
        }
    )


class LiveHome(LiveFiles):
    """The files and the archive: all that a plan reads beside the revision."""

    @cached_property
    def _archives(self) -> list[Archived]:
        self.refuse_link(ARCHIVE)
        found = []
        for path in (self.home / ARCHIVE).glob(f"*/{RECORD}"):
            record = read_record(path, "key", "row", "revision", "time")
            key, row = Key.parse(record["key"]), read_row(record["row"], path)
            found.append(
                Archived(key, row, record["revision"], record["time"], f"{ARCHIVE}/{path.parent.name}")
            )
        return sorted(found, key=lambda archived: (archived.revision, archived.key))

    def archives(self) -> list[Archived]:
        return self._archives

    def archived_unit(self, archived: Archived) -> Unit:
        data = read_checked(f"{self.home}/{archived.folder}/{UNIT}", archived.row.content)
        return read_unit(archived.key, data, f"the archive of {archived.key}")

    def erase(self, archived: Archived) -> None:
        """Only under the lock. One rename takes it out, so a kill cannot leave half an archive."""
        self.refuse_link(archived.folder)
        os.rename(self.home / archived.folder, self.home / PENDING)
        remove_tree(self.home / PENDING)
