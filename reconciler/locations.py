"""Where a home is, and where gee keeps its own things in it."""

import os
from collections.abc import Mapping
from pathlib import Path

STATE_FOLDER = ".reconciler"
LOCK_TIMEOUT = 30.0


def find_home(given: str | os.PathLike[str] | None = None) -> Path:
    return Path(given or os.environ.get("GEE_HOME") or "~/.gee-code").expanduser().resolve()


def public_url(environ: Mapping[str, str]) -> str:
    """Where people reach the console; empty if that is not set."""
    return environ.get("GEE_PUBLIC_URL", "").strip().rstrip("/")
