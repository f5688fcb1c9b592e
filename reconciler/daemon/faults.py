"""A daemon outlives its faults. It logs each, but not each time that it comes back."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from reconciler.diagnostics import GeeError

log = logging.getLogger(__name__)
_QUIET_SECONDS = 600
_said_at: dict[str, float] = {}


def complain(problem: str, *, traceback: bool = False) -> None:
    now = time.monotonic()
    for old, at in list(_said_at.items()):
        if now - at > _QUIET_SECONDS:
            _said_at.pop(old, None)
    if problem not in _said_at:
        _said_at[problem] = now
        log.warning("%s", problem, exc_info=traceback)


@contextmanager
def survived(doing: str) -> Iterator[None]:
    try:
        yield
    except (GeeError, OSError) as error:
        complain(f"{doing}: {error.message if isinstance(error, GeeError) else error}")
    except Exception as bug:
        complain(f"{doing}: internal error: {type(bug).__name__}: {bug}", traceback=True)
