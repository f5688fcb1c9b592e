"""The patterns of guardrails: those for paths, and those for any other text."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import lru_cache

from reconciler.inside.globs import anchored, covers_path

__all__ = ["NEVER_A_PATH", "any_of", "could_fit", "covers_path", "might_cover"]

# Backslashes, a leading ! or ~, and `..`.
NEVER_A_PATH = re.compile(r"\\[\w*]|^!|^~/|(^|/)\.\.(/|$)")


def might_cover(patterns: Iterable[str]) -> Callable[[str], object]:
    """A quick test of a path in lower case. If it fails, none of the patterns covers that path."""
    needs = (anchored(pattern)[1] for pattern in patterns)
    return re.compile(
        "|".join("".join(f"(?=.*{re.escape(text)})" for text in texts) for texts in needs), re.DOTALL
    ).match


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
