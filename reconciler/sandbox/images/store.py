"""The images that a home keeps. One is there whole or not at all, since a rename puts it in place.

Whoever runs in an image shares its lock. Whoever pulls or removes it has the lock alone.
"""

import fcntl
import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from reconciler.locations import STATE_FOLDER
from reconciler.resources.images import ImageName
from reconciler.safe_files import remove_tree
from reconciler.sandbox.images.image import Image
from reconciler.sandbox.images.pulling import ARCHITECTURE, ROOT, Pull
from reconciler.sandbox.limits import MB

_FACTS = "image.json"


class ImageStore:
    def __init__(self, home: Path) -> None:
        self.folder = (home / STATE_FOLDER / "images").resolve()

    def share_with(self, scratch_home: Path) -> None:
        """So that each trial does not pull an image again. Never call `remove_all_but` for that home."""
        (scratch_home / STATE_FOLDER).mkdir(mode=0o700, exist_ok=True)
        (scratch_home / STATE_FOLDER / "images").symlink_to(self.folder)

    def _place(self, name: ImageName) -> Path:
        """Machines of two kinds can share a home."""
        return self.folder / f"{_digits(name)}-{ARCHITECTURE}"

    def find(self, name: ImageName) -> Image | None:
        place = self._place(name)
        with suppress(FileNotFoundError, ValueError):
            facts = json.loads((place / _FACTS).read_bytes())
            return Image(place / ROOT, facts["env"], facts["size"]) if (place / ROOT).is_dir() else None
        return None

    @contextmanager
    def use(self, pull: Pull) -> Iterator[Image]:
        """Pulls it unless it is here, and keeps it from being removed meanwhile."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = self._place(pull.name).with_suffix(".lock").open("a+")
        except OSError as error:
            raise pull.fault(str(error)) from None
        with lock:
            yield self._obtain(pull, lock)

    def _obtain(self, pull: Pull, lock: IO[str]) -> Image:
        has_waited = False
        while not (is_shared := _try_lock(lock, fcntl.LOCK_SH)) or not (image := self.find(pull.name)):
            fcntl.flock(lock, fcntl.LOCK_UN)
            pull.check()
            if not _try_lock(lock, fcntl.LOCK_EX):
                if not (is_shared or has_waited):
                    pull.report(f"waiting for another activation, which is pulling {pull.name}")
                    has_waited = True
                time.sleep(0.1)
            elif not self.find(pull.name):
                self._pull(pull)
        return image

    def _pull(self, pull: Pull) -> None:
        place = self._place(pull.name)
        partial = place.with_suffix(".partial")
        try:
            _discard(place)
            partial.mkdir()
            image = pull.into(partial)
            (partial / _FACTS).write_text(json.dumps({"env": image.env, "size": image.size}))
            os.sync()  # Or a power cut could leave empty files in an image that looks whole.
            partial.rename(place)
        except OSError as error:
            raise pull.fault(str(error)) from None
        finally:
            remove_tree(partial)
        pull.report(f"{pull.name} is ready: {image.size / MB:,.0f} MB")

    def remove_all_but(self, wanted: Iterable[str]) -> None:
        """Also what a killed pull has left. An image that is in use stays until the next time."""
        entries = [entry for entry in self.folder.glob("*") if entry.suffix != ".lock"]
        kept = {_digits(ImageName.parse(written)) for written in wanted} if entries else set()
        for entry in entries:
            is_wanted = entry.name.partition("-")[0] in kept
            if is_wanted and not entry.suffix:
                continue
            with entry.with_suffix(".lock").open("a+") as lock:
                if _try_lock(lock, fcntl.LOCK_EX):
                    remove_tree(entry) if entry.suffix else _discard(entry)


def _digits(name: ImageName) -> str:
    return name.digest.removeprefix("sha256:")


def _try_lock(lock: IO[str], how: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(lock, how | fcntl.LOCK_NB)
        return True
    return False


def _discard(place: Path) -> None:
    """Renamed first, so that a kill leaves no half image under the name of a whole one."""
    partial = place.with_suffix(".partial")
    remove_tree(partial)
    if place.exists():
        remove_tree(place.rename(partial))
