"""Piecing together what a damaged revision held, so that a rollback can start from it.

A rollback moves folders by uid, so it must know which name each uid has now, and which are archived.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from reconciler.home.archive import LiveHome
from reconciler.home.store import OBJECTS, Damaged, Lines, Revision, Snapshot, Store
from reconciler.layout import paths
from reconciler.plan.records import Row, untouched
from reconciler.resources.kinds import Key

# How a shard of rows begins, and no other object does: a key, then a uid and a digest.
_ROWS = re.compile(rb'\{"[^"]+/[^"]+":\["[^"]+","[0-9a-f]{64}",')


def is_intact(store: Store, number: int) -> bool:
    """Whether all that a plan may read of this revision is as it was written."""
    try:
        revision = store.revision(number)
        units = (row.content for row in Snapshot(store, revision).rows.values())
        for name in (revision.first_lines, *revision.places.values(), *units):
            store.read(name)
    except Damaged:
        return False
    return True


class Salvaged(Snapshot):
    """Stands in for the current revision. `intact` is the newest one that is whole."""

    salvaged = True

    def __init__(self, store: Store, intact: Revision) -> None:
        super().__init__(store, intact._replace(number=store.current_number()))
        self._intact, self._live = Snapshot(store, intact), LiveHome(store.home)

    def lines(self, key: str) -> Lines:
        return self._intact.lines(key) if self.rows.get(key) == self._intact.rows.get(key) else {}

    @cached_property
    def rows(self) -> dict[str, Row]:
        """Each uid gets the row that the files in the home bear out best."""
        earlier = [
            revision for revision in reversed(self.store.readable()) if revision.number < self._intact.number
        ]
        older = list(dict.fromkeys(shard for revision in earlier for shard in revision.rows.values()))
        known = {*older, *(self._intact.revision.rows.values() if self._intact.revision else ())}
        # A revision's rows are objects of their own, which outlive the record that named them.
        unclaimed = [name for name in os.listdir(self.store.home / OBJECTS) if name not in known]
        unclaimed.sort(key=lambda name: -os.stat(self.store.home / OBJECTS / name).st_mtime_ns)
        likely = [*self._rows_in(unclaimed), *self._intact.rows.items()]
        # The damaged revision may have been a rollback, and so have stored nothing new.
        brought_back = [(key, row) for key, row in self._rows_in(older) if row.files]
        candidates = [pair for pair in (*likely, *brought_back) if self._is_on_disk(*pair)]
        candidates += [pair for pair in likely if self._live.exists(paths.root_of(*Key.parse(pair[0])) or "")]
        taken = {archived.row.uid for archived in self._live.archives()}
        rows: dict[str, Row] = {}
        for key, row in (*candidates, *self._intact.rows.items()):
            if key not in rows and row.uid not in taken and self._has_unit(row):
                rows[key] = row
                taken.add(row.uid)
        return rows

    def _rows_in(self, objects: Sequence[str]) -> Iterator[tuple[str, Row]]:
        for name in objects:
            with suppress(Damaged):
                if _ROWS.match(self.store.read(name)):
                    yield from self.store.rows(name).items()

    def _is_on_disk(self, key: str, row: Row) -> bool:
        root = paths.root_of(*Key.parse(key)) or ""
        return all(untouched(self._live.read(paths.join(root, name)), row.files[name]) for name in row.files)

    def _has_unit(self, row: Row) -> bool:
        with suppress(Damaged):
            return bool(self.store.read(row.content))
        return False
