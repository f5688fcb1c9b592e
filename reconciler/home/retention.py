"""Dropping old revisions. Archives stay, and so does whatever was overwritten that git never owned."""

import os

from reconciler.diagnostics import GeeError
from reconciler.home.live import LiveFiles
from reconciler.home.store import OBJECTS, REVISIONS, Store, overwritten_folder

DEFAULT_LIMIT = 50


def history_limit() -> int:
    given = os.environ.get("GEE_HISTORY_LIMIT", "").strip() or str(DEFAULT_LIMIT)
    if not given.isdecimal() or int(given) < 2:
        raise GeeError(f"GEE_HISTORY_LIMIT is '{given}'", "set it to a whole number, 2 or more")
    return int(given)


def drop_old_revisions(store: Store, limit: int) -> None:
    """Only under the lock. What a kill leaves behind goes with the next revision that is dropped."""
    numbers = store.numbers()
    if len(numbers) <= limit:
        return
    for number in numbers[:-limit]:
        _drop_repaired_files(store, number)
        (store.home / REVISIONS / f"{number}.json").unlink()
    revisions = [store.revision(number) for number in numbers[-limit:]]
    shards = {shard for revision in revisions for shard in revision.rows.values()}
    used: set[str | None] = {row.content for shard in shards for row in store.rows(shard).values()}
    for revision in revisions:
        used |= {revision.changes, revision.repaired, revision.first_lines, revision.inputs}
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
