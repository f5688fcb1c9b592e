"""Scratch homes for trials. Each starts with one Gee's folder, and no records."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import mkdtemp

from sqlalchemy import delete

from reconciler.layout.paths import FOLDERS
from reconciler.locations import STATE_FOLDER
from reconciler.runtime.state.database import Database, open_database, record_tables
from reconciler.runtime.state.location import SQLITE_FILE
from reconciler.safe_files import remove_tree


class ScratchHomes:
    """A database is emptied and used again, since a new one would compile every statement afresh."""

    def __init__(self, applied: Path) -> None:
        """`applied` is a home with the Gees' folders. The scratch homes go beside it."""
        self._applied, self._tables = applied, record_tables()
        self._free: SimpleQueue[Database] = SimpleQueue()
        open_database(applied).close()  # To copy it is quicker than to make its tables.

    @contextmanager
    def for_gee(self, name: str) -> Iterator[tuple[Path, Database]]:
        """No other trial shares the two while this lasts."""
        try:
            database = self._free.get_nowait()
        except Empty:
            database = self._new_database()
        home, own = Path(mkdtemp(dir=self._applied.parent)), Path(FOLDERS["Gee"], name)
        try:
            with database.write() as connection:
                for table in reversed(self._tables):
                    connection.execute(delete(table))
            shutil.copytree(self._applied / own, home / own)
            yield home, database
        finally:
            self._free.put(database)
            remove_tree(home)

    def _new_database(self) -> Database:
        place = Path(mkdtemp(dir=self._applied.parent))
        (place / STATE_FOLDER).mkdir()
        shutil.copy(self._applied / SQLITE_FILE, place / SQLITE_FILE)
        return open_database(place)

    def close(self) -> None:
        while not self._free.empty():
            self._free.get().close()
