"""Finding files by name and by content, leaving out what git ignores."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse, islice
from typing import Any

from .files import LARGEST_EDIT, open_text
from .globs import matches
from .hidden import Hidden
from .reading_git import unignored_files

_AROUND_A_MATCH = 8000
# A file's name and line number, the line up to its match, and the rest of it.
Found = tuple[str, str, str]


def _files(folder: str, git: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        if (parent == folder or ".git" in folders) and (known := unignored_files(git, parent)):
            folders.clear()
            names = known  # noqa: PLW2901
        folders[:] = sorted(set(folders) - {".git"})
        for path in (os.path.normpath(os.path.join(parent, name)) for name in sorted(names)):
            if os.path.isfile(path):
                yield path
            elif _is_inner_repository(path):
                yield from _files(path, git)


def _is_inner_repository(path: str) -> bool:
    """Git lists a submodule as one entry."""
    return not os.path.islink(path) and os.path.exists(os.path.join(path, ".git"))


def _matching(pattern: str, folder: str, git: str) -> Iterator[str]:
    os.listdir(folder)  # A folder that is not there is an error, not an empty result.
    # Start below the pattern's fixed part, so that an ignored folder can be searched by naming it.
    fixed = re.match(r"(?:[^*?\[{/\\]*/)*", pattern)
    assert fixed is not None
    folder = os.path.normpath(os.path.join(folder, fixed[0]))
    for path in _files(folder, git):
        if matches(os.path.relpath(path, folder), pattern[fixed.end() :] or "**"):
            yield path


def glob(pattern: str, folder: str, git: str, limit: int, hidden: dict[str, Any]) -> dict[str, Any]:
    rules = Hidden(hidden)
    found = list(islice(filterfalse(rules.covers, _matching(pattern, folder, git)), limit))
    return {"found": found, "left_out": rules.met}


def _searched(names: str, folder: str, git: str) -> Iterator[str]:
    """As for ripgrep, a name alone matches at any depth, and `!` leaves out what matches."""
    pattern = names.removeprefix("!")
    pattern = pattern if "/" in pattern else f"**/{pattern}"
    if not names.startswith("!"):
        return _matching(pattern, folder, git)
    left_out = f"{pattern.rstrip('/')}/**"
    return (
        path for path in _matching("**", folder, git) if not matches(os.path.relpath(path, folder), left_out)
    )


def _around_match(line: str, expression: re.Pattern[str]) -> tuple[str, str]:
    """Far more than is shown, so that the host can mask a secret before it cuts the line."""
    found = expression.search(line)
    at = found.start() if found else 0
    return line[max(0, at - _AROUND_A_MATCH) : at], line[at : at + _AROUND_A_MATCH]


def _grep_file(path: str, expression: re.Pattern[str], mode: str, context: int) -> Iterator[Found]:
    with open_text(path) as stream:
        lines = [line.rstrip("\r\n").removeprefix("\ufeff") for line in stream]
    hits = {index for index, line in enumerate(lines) if expression.search(line)}
    if mode == "content":
        shown = {near for hit in hits for near in range(hit - context, hit + context + 1)}
        for index in sorted(shown.intersection(range(len(lines)))):
            mark = ":" if index in hits else "-"
            yield f"{path}{mark}{index + 1}{mark}", *_around_match(lines[index], expression)
    elif hits:
        yield f"{path}:{len(hits)}" if mode == "count" else path, "", ""


def grep(
    pattern: str,
    path: str,
    names: str,
    ignore_case: bool,
    mode: str,
    context: int,
    git: str,
    limit: int,
    hidden: dict[str, Any],
) -> dict[str, Any]:
    try:
        expression = re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    except re.error as error:
        raise ValueError(f"the pattern is not a regular expression: {error}") from None
    rules = Hidden(hidden)
    found: list[Found] = []
    if os.path.isfile(path):
        if not rules.covers(path):
            found += islice(_grep_file(path, expression, mode, context), limit)
        return {"found": found, "left_out": rules.met}
    for file in filterfalse(rules.covers, _searched(names, path, git)):
        with suppress(OSError, ValueError):
            if os.path.getsize(file) <= LARGEST_EDIT:
                found += islice(_grep_file(file, expression, mode, context), limit - len(found))
        if len(found) == limit:
            break
    return {"found": found, "left_out": rules.met}
