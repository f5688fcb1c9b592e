"""The patterns of guardrails: those for paths, and those for any other text."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import lru_cache

from reconciler.inside.globs import matches

# Backslashes, a leading ! or ~, and `..`.
NEVER_A_PATH = re.compile(r"\\[\w*]|^!|^~/|(^|/)\.\.(/|$)")


def covers_path(pattern: str, path: str, *, ignore_case: bool = True) -> bool:
    """As in .gitignore: a name alone matches at any depth, and a folder covers all that is under it.

    What restricts ignores case, since some of the machines that will check a branch out do.
    """
    glob, needed = _anchored(pattern)
    if not all(map(path.lower().__contains__, needed)):
        return False
    if f"{path}/".startswith(f"{glob}/"):
        return True
    if ignore_case:
        path, glob = path.lower(), glob.lower()
    return matches(path, f"{glob}/**".lstrip("/"))


def might_cover(patterns: Iterable[str]) -> Callable[[str], object]:
    """A quick test of a path in lower case. If it fails, none of the patterns covers that path."""
    needs = (_anchored(pattern)[1] for pattern in patterns)
    return re.compile(
        "|".join("".join(f"(?=.*{re.escape(text)})" for text in one) for one in needs), re.DOTALL
    ).match


@lru_cache(maxsize=4096)
def _anchored(pattern: str) -> tuple[str, list[str]]:
    """As a glob from the top, and texts that every match holds, which rule most paths out quickly."""
    glob = pattern.rstrip("/")
    glob = glob.removeprefix("./").lstrip("/") if "/" in glob else f"**/{glob}"
    plain = re.split(r"[\[{\\]", glob)[0] if glob.isascii() else ""
    return glob, sorted(re.findall(r"[^*?/.]+", plain.lower()), key=len, reverse=True)


@lru_cache(maxsize=4096)
def any_of(patterns: tuple[str, ...]) -> Callable[[str], object]:
    """A test of whether a text fits a pattern.

    `*` stands for any text, and nothing else is special. `pytest *` also fits a bare `pytest`. It goes
    by way of fnmatch, whose expressions stay quick however many stars there are.
    """
    forms = {form for pattern in patterns for form in (pattern, pattern.removesuffix(" *"))}
    return re.compile("|".join(translate(re.sub(r"[\[?]", r"[\g<0>]", form)) for form in forms)).match


def could_fit(pattern: str, start: str) -> bool:
    """Whether some text that starts this way would fit."""
    fixed, star, _ = pattern.partition("*")
    return fixed.startswith(start) or bool(star and start.startswith(fixed))
