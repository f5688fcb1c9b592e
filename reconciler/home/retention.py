"""Dropping old revisions. An archive holds all that it needs itself, and is never dropped."""

import os
import shutil

from reconciler.diagnostics import GeeError
from reconciler.home.store import OBJECTS, REVISIONS, Store
from reconciler.plan.records import Row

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
        (store.home / REVISIONS / f"{number}.json").unlink()
    for folder in (store.home / REVISIONS).iterdir():
        if folder.name.isdecimal() and int(folder.name) < numbers[-limit] and not folder.is_symlink():
            shutil.rmtree(folder)
    revisions = [store.revision(number) for number in numbers[-limit:]]
    shards = {shard for revision in revisions for shard in revision.rows.values()}
    used: set[str | None] = {Row(*row).content for shard in shards for row in store.read_json(shard).values()}
    for revision in revisions:
        used |= {revision.changes, revision.first_lines, revision.inputs, *revision.places.values()}
    for name in set(os.listdir(store.home / OBJECTS)) - used - shards:
        (store.home / OBJECTS / name).unlink()
