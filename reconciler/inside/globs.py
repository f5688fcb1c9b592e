"""Globs: `*`, `?` and `[ab]` stay within a name, `**` spans folders, and `{a,b}` is either."""

import re
from fnmatch import fnmatchcase
from unicodedata import normalize


def _alternatives(pattern: str) -> list[str]:
    braces = re.search(r"\{([^{}]+)\}", pattern)
    if not braces:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    found = [one for choice in braces[1].split(",") for one in _alternatives(before + choice + after)]
    return [pattern, *found]  # A template's folder may really be called {name}.


def _is_named(name: str, pattern: str) -> bool:
    """Brackets are tried as themselves too, since routes have names such as [slug]."""
    literal = re.sub(r"\\(\W)", r"\1", pattern).replace("[", "[[]")
    return fnmatchcase(name, pattern) or fnmatchcase(name, literal)


def _fits(parts: list[str], pattern: list[str]) -> bool:
    if not pattern:
        return not parts
    if pattern[0] == "**":
        return any(_fits(parts[index:], pattern[1:]) for index in range(len(parts) + 1))
    return bool(parts) and _is_named(parts[0], pattern[0]) and _fits(parts[1:], pattern[1:])


def matches(path: str, pattern: str) -> bool:
    parts = normalize("NFC", path).split("/")
    choices = _alternatives(normalize("NFC", f"{pattern}**" if pattern.endswith("/") else pattern))
    return any(_fits(parts, [step for step in choice.split("/") if step != "."]) for choice in choices)
