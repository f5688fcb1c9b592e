"""Whether a command fits a pattern, wherever its options stand, as in `kubectl -n prod delete`.

No program's options are known here, so the word after an option may be its value, or may not.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from reconciler.resolve.patterns import any_of, could_fit

# Where a word has what only bash can work out, such as a variable's value.
UNKNOWN = "\0"
_SHORT_OPTIONS = re.compile("-[A-Za-z]{1,4}")

Words = tuple[str, ...]


class _Reading(NamedTuple):
    """One way to take a pattern."""

    in_order: Words
    anywhere: tuple[Words, ...]
    """Options, each alone or with its value."""


def _is_option(word: str) -> bool:
    return len(word) > 1 and word[0] in "-+"


def _reading(pattern: Words, with_values: bool) -> _Reading:
    in_order: list[str] = []
    anywhere: list[Words] = []
    rest = list(pattern)
    while rest:
        word = rest.pop(0)
        # A short option straight after the program is its own: `git -c` is not `git switch -c`.
        if not (in_order and _is_option(word) and (word.startswith("--") or len(in_order) > 1)):
            in_order.append(word)
        elif with_values and rest and rest[0] != "*" and not _is_option(rest[0]):
            anywhere.append((word, rest.pop(0)))
        else:
            anywhere.append((word,))
    if pattern[-1].endswith("*") and in_order[-1] != "*":
        in_order.append("*")
    return _Reading(tuple(in_order), tuple(anywhere))


@lru_cache(maxsize=4096)
def _readings(pattern: Words) -> frozenset[_Reading]:
    return frozenset(_reading(pattern, with_values) for with_values in (False, True))


def _word_fits(wanted: str, word: str) -> bool:
    if _SHORT_OPTIONS.fullmatch(wanted) and _SHORT_OPTIONS.fullmatch(word):
        return set(wanted) <= set(word)  # As -rf is -fr.
    return bool(any_of((wanted,))(word))


def _has_option(option: Words, words: Words) -> bool:
    name, *value = option
    for at, word in enumerate(words):
        given, equals, attached = word.partition("=")
        if _word_fits(name, word) or (equals and _word_fits(name, given)):
            following = (attached,) if equals else words[at + 1 : at + 2]
            if not value or any(_word_fits(value[0], text) for text in following):
                return True
    return False


def _past_options(words: Words, starts: set[int]) -> Iterator[int]:
    """Each place that can be reached from these by passing over options and their values."""
    reached = set(starts)
    for at in range(min(starts), len(words) + 1):
        if at in reached:
            yield at
            if at < len(words) and _is_option(words[at]):
                reached.update([at + 1] if "=" in words[at] else [at + 1, at + 2])


def _follows(in_order: Words, words: Words, doubt: bool) -> bool:
    program, *rest = in_order
    places = {1} if _word_fits(program, words[0]) else set()
    if program == "*":
        places = set(range(len(words) + 1))
    for wanted in rest:
        if not places:
            return False
        if wanted == "*":
            places = set(range(min(places), len(words) + 1))
            continue
        candidates = [at for at in _past_options(words, places) if at < len(words)]
        unknown = (words[at].partition(UNKNOWN)[0] for at in candidates if UNKNOWN in words[at])
        if doubt and not _is_option(wanted) and any(could_fit(wanted, start) for start in unknown):
            return True
        places = {at + 1 for at in candidates if _word_fits(wanted, words[at])}
    return bool(places) and len(words) in _past_options(words, places)


def covers_each_word(wide: Words, narrow: Words) -> bool:
    """Whether `wide` also fits the commands that `narrow` fits only with their options moved or joined."""
    leading = wide[:-1] if wide[-1] == "*" else wide
    if len(leading) > len(narrow) or (len(wide) < len(narrow) and not wide[-1].endswith("*")):
        return False
    return all(
        wanted == word or (any_of((wanted,))(word) and (wanted.startswith("--") or not _is_option(word)))
        for wanted, word in zip(leading, narrow, strict=False)
    )


def fits_around_options(pattern: Words, words: Words, *, doubt: bool) -> bool:
    """With `doubt`, a word that is not known fits where it could."""
    return any(
        _follows(reading.in_order, words, doubt)
        and all(_has_option(option, words[1:]) for option in reading.anywhere)
        for reading in _readings(pattern)
    )
