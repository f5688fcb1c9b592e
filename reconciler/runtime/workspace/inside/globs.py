"""Globs: `*`, `?` and `[ab]` stay within a name, `**` spans folders, and `{a,b}` is either."""

import re
from fnmatch import fnmatchcase


def _alternatives(pattern: str) -> list[str]:
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [found for choice in braces[1].split(",") for found in _alternatives(before + choice + after)]


def _fits(parts: list[str], pattern: list[str]) -> bool:
    if not pattern:
        return not parts
    if pattern[0] == "**":
        return any(_fits(parts[index:], pattern[1:]) for index in range(len(parts) + 1))
    return bool(parts) and fnmatchcase(parts[0], pattern[0]) and _fits(parts[1:], pattern[1:])


def matches(path: str, pattern: str) -> bool:
    return any(_fits(path.split("/"), choice.split("/")) for choice in _alternatives(pattern))
