"""Reading and writing text files."""

import glob
import os
import stat
from contextlib import suppress
from itertools import islice
from typing import IO, Any

LARGEST_EDIT = 4 * 1024 * 1024
_LONGEST_LINE = 64 * 1024
_MOST_CHARACTERS = 512 * 1024


def open_text(path: str) -> IO[str]:
    """Bytes that are not UTF-8 and line ends both survive a round trip."""
    mode = os.stat(path).st_mode
    if not stat.S_ISREG(mode):
        raise ValueError(f"{path} is {'a folder; use Glob' if stat.S_ISDIR(mode) else 'not a regular file'}")
    with open(path, "rb") as stream:
        if b"\0" in stream.read(8000):
            raise ValueError(
                f"{path} is a binary file, or is UTF-16; the file tools take only UTF-8 and the like"
            )
    return open(path, encoding="utf-8", errors="surrogateescape", newline="\n")


def _next_line(stream: IO[str]) -> str:
    line = rest = stream.readline(_LONGEST_LINE)
    while rest and not rest.endswith("\n"):
        rest = stream.readline(_LONGEST_LINE)
    return line


def read_lines(path: str, skip: int, limit: int) -> dict[str, Any]:
    found: list[str] = []
    size = 0
    with open_text(path) as stream:
        for line in islice(iter(lambda: _next_line(stream), ""), skip, None):
            if len(found) == limit or size > _MOST_CHARACTERS:
                return {"lines": found, "more": True}
            found.append(line.removesuffix("\n").removesuffix("\r"))
            size += len(line)
    return {"lines": found, "more": False}


def read_text(path: str) -> dict[str, Any]:
    """Where the path really leads, and the text there, if any."""
    real = os.path.realpath(path)
    if not os.path.exists(real):
        return {"path": real, "text": None}
    if os.path.getsize(real) > LARGEST_EDIT:
        raise ValueError(f"{path} is over 4 MiB, the most that the file tools change")
    with open_text(real) as stream:
        return {"path": real, "text": stream.read()}


def write_text(path: str, text: str) -> None:
    data = text.encode(errors="surrogateescape")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as stream:
        stream.write(data)
    if path.endswith(".py"):
        _forget_bytecode(path)


def _forget_bytecode(path: str) -> None:
    """Python would miss an edit that keeps the size, within the same second."""
    folder, name = os.path.split(glob.escape(path))
    for cached in glob.glob(os.path.join(folder, "__pycache__", f"{name.removesuffix('.py')}.*.pyc")):
        with suppress(OSError):
            os.unlink(cached)


def is_folder(path: str) -> bool:
    return os.path.isdir(path)


def real_paths(paths: list[str]) -> list[str]:
    return list(map(os.path.realpath, paths))
