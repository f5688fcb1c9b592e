"""Whether one entry of `protected_paths` protects all that another does. In doubt, the answer is no.

It follows `resolve/patterns.py`, and a property test holds the two together.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
# A set such as [ab] or [!]x], or else one character.
_TOKEN = re.compile(r"\[!?+\]?+[^\]]*\]|.", re.DOTALL)
_MOST_ALTERNATIVES = 64

Part = TypeVar("Part")


def covers(wide: str, narrow: str) -> bool:
    wide, narrow = _anchored(wide), _anchored(narrow)
    outer, inner = _alternatives(wide), _alternatives(narrow)
    if outer is None or inner is None:
        return False
    paths = [[_TOKEN.findall(name) for name in _names(glob)] for glob in inner]
    # An entry also protects the path that it spells, brackets and all.
    if re.search(r"[\[{]", narrow) and not f"{narrow}/".startswith(f"{wide}/"):
        paths.append([list(name) for name in _names(narrow)])
    patterns = [[_TOKEN.findall(name) for name in _names(glob)] for glob in outer]
    return all(any(_spans(pattern, path, ["*", "*"], _name_covers) for pattern in patterns) for path in paths)


def _anchored(pattern: str) -> str:
    glob = pattern.rstrip("/")
    return glob.removeprefix("./").lstrip("/") if "/" in glob else f"**/{glob}"


def _names(glob: str) -> list[str]:
    return f"{glob}/**".lower().lstrip("/").split("/")


def _alternatives(glob: str) -> list[str] | None:
    """None if there are too many."""
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) + len(waiting) <= _MOST_ALTERNATIVES:
        pattern = waiting.pop()
        if braces := _BRACES.search(pattern):
            waiting += [
                pattern[: braces.start()] + each + pattern[braces.end() :] for each in braces[1].split(",")
            ]
        else:
            done.append(pattern)
    return None if waiting else done


def _name_covers(wide: list[str], narrow: list[str]) -> bool:
    return _spans(wide, narrow, "*", lambda wide_char, narrow_char: wide_char in (narrow_char, "?"))


def _spans(
    wide: Sequence[Part], narrow: Sequence[Part], many: Part, fits: Callable[[Part, Part], bool]
) -> bool:
    """`many` stands for any run of parts, so only another can take its place."""
    ends = {0}
    for part in wide:
        if part == many:
            ends = set(range(min(ends), len(narrow) + 1))
        else:
            ends = {
                at + 1 for at in ends if at < len(narrow) and narrow[at] != many and fits(part, narrow[at])
            }
        if not ends:
            return False
    return len(narrow) in ends
