"""Where a home is, and where gee keeps its own things in it."""

import os
from pathlib import Path

from reconciler.settings import HostSettings

STATE_FOLDER = ".reconciler"
LOCK_TIMEOUT = 30.0


def find_home(given: str | os.PathLike[str] | None = None) -> Path:
    return Path(given or HostSettings(os.environ).home).expanduser().resolve()
