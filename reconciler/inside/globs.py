"""Globs: `*`, `?` and `[ab]` stay within a name, `**` spans folders, and `{a,b}` is either."""

import re
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache
from unicodedata import normalize

_Test = Callable[[str], object]


def _alternatives(pattern: str) -> list[str]:
    braces = re.search(r"\{([^{}]+)\}", pattern)
    if not braces:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    found = [one for choice in braces[1].split(",") for one in _alternatives(before + choice + after)]
    return [pattern, *found]  # A template's folder may really be called {name}.


def _name_test(pattern: str) -> _Test:
    """Brackets are tried as themselves too, since routes have names such as [slug]."""
    literal = re.sub(r"\\(\W)", r"\1", pattern).replace("[", "[[]")
    return re.compile(f"{translate(pattern)}|{translate(literal)}").match


def _fits(parts: list[str], tests: list[_Test | None]) -> bool:
    """None stands for `**`."""
    if not tests:
        return not parts
    if tests[0] is None:
        return len(tests) == 1 or any(_fits(parts[index:], tests[1:]) for index in range(len(parts) + 1))
    return bool(parts and tests[0](parts[0])) and _fits(parts[1:], tests[1:])


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> list[list[_Test | None]]:
    choices = _alternatives(normalize("NFC", f"{pattern}**" if pattern.endswith("/") else pattern))
    return [
        [None if step == "**" else _name_test(step) for step in choice.split("/") if step != "."]
        for choice in choices
    ]


def matches(path: str, pattern: str) -> bool:
    parts = normalize("NFC", path).split("/")
    return any(_fits(parts, tests) for tests in _compiled(pattern))


def covers_path(pattern: str, path: str, *, ignore_case: bool = True) -> bool:
    """As in .gitignore: a name alone matches at any depth, and a folder covers all that is under it.

    What restricts ignores case, since some of the machines that will check a branch out do.
    """
    glob, needed = anchored(pattern)
    if not all(map(path.lower().__contains__, needed)):
        return False
    if f"{path}/".startswith(f"{glob}/"):
        return True
    if ignore_case:
        path, glob = path.lower(), glob.lower()
    return matches(path, f"{glob}/**".lstrip("/"))


@lru_cache(maxsize=4096)
def anchored(pattern: str) -> tuple[str, list[str]]:
    """As a glob from the top, and texts that every match holds, which rule most paths out quickly."""
    glob = pattern.rstrip("/")
    glob = glob.removeprefix("./").lstrip("/") if "/" in glob else f"**/{glob}"
    plain = re.split(r"[\[{\\]", glob)[0] if glob.isascii() else ""
    return glob, sorted(re.findall(r"[^*?/.]+", plain.lower()), key=len, reverse=True)
