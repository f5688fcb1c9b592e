"""Whose bulletin boards are worth reading, so that an activation does not open every Gee's."""

import os
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from weakref import WeakKeyDictionary

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet
from reconciler.layout.paths import FOLDERS
from reconciler.locations import STATE_FOLDER
from reconciler.runtime.features.comms.mailbox import BULLETIN
from reconciler.safe_files import write_file

BULLETIN_LIFETIME = timedelta(days=7)
# An empty file for each Gee that has posted lately, by uid.
_POSTERS = f"{STATE_FOLDER}/cache/posters"
# Only a search of all the boards finds a line that was written by hand, restored, or posted by an older gee.
_SEARCH_SECONDS = 600
_searched: WeakKeyDictionary[AppliedFleet, tuple[float, set[str]]] = WeakKeyDictionary()


def note_post(home: Path, gee_uid: str) -> None:
    with suppress(OSError, GeeError):  # The next search finds it.
        write_file(home, f"{_POSTERS}/{gee_uid}", b"")


def posters(fleet: AppliedFleet) -> list[str]:
    """The names of the Gees whose boards may hold a bulletin that has not expired."""
    home = fleet.stored.home
    searched_at, found = _searched.get(fleet, (None, set[str]()))
    if searched_at is None or time.monotonic() - searched_at > _SEARCH_SECONDS:
        boards = f"{home}/{FOLDERS['Gee']}"
        found = {name for name in fleet.gees if _is_recent(f"{boards}/{name}/{BULLETIN}", least_bytes=1)}
        _searched[fleet] = time.monotonic(), found
    try:
        uids = [uid for uid in os.listdir(home / _POSTERS) if _is_recent(f"{home}/{_POSTERS}/{uid}")]
    except FileNotFoundError:
        uids = []
    except OSError:
        return sorted(fleet.gees)
    return sorted(found.union(fleet.gee_names(uids)))


def _is_recent(path: str, least_bytes: int = 0) -> bool:
    with suppress(OSError):
        facts = os.lstat(path)
        age = timedelta(seconds=time.time() - facts.st_mtime)
        return facts.st_size >= least_bytes and age < BULLETIN_LIFETIME
    return False
