"""Hiding secrets in text, however a program has spelt them."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from html.entities import codepoint2name
from typing import Any
from urllib.parse import unquote

MASK = "[masked]"
# Hiding "1" or "}" wherever it stands would ruin every result, and the gaps would give it away.
_SHORTEST = 4
_SHORTEST_PART = 8
# Any stretch of a value's base64 or hex is hidden, if it is this long.
_STRETCH = 16
_PASSWORD_IN_URL = re.compile(r"://([^/:@\s]*):([^/@\s]+)@")
_LINE_BREAK = r"\r?\n|\\+[rn]?|%0[ADad]"
_BASE64_LETTER = r"[A-Za-z0-9+/_-]|%2[BFbf]"
_ENCODED = re.compile(
    rf"(?:[0-9A-Fa-f]{{2}}[ \n]+){{7,}}[0-9A-Fa-f]{{2}}|"
    rf"(?:{_BASE64_LETTER})(?:{_LINE_BREAK}|{_BASE64_LETTER}){{15,}}+"
)
_PIECE = re.compile(rf"{_LINE_BREAK}| |({_BASE64_LETTER})")
_TOKEN = re.compile(r"[\w+/=.-]{24,}", re.ASCII)
_LOOKS_RANDOM = re.compile(r"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]")
_AS_STANDARD = {"-": "+", "_": "/", "%2B": "+", "%2b": "+", "%2F": "/", "%2f": "/"}
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t"}


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _any_spelling(char: str) -> str:
    """As itself, or as JSON, a URL, HTML, Python or a shell would escape it."""
    if char.isascii() and char.isalnum():
        return char
    data, units = _bytes(char), char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escaped = [
        "".join(f"%{byte:02x}" for byte in data),
        "".join(rf"\\{{1,4}}{byte:03o}" for byte in data),
        "".join(rf"\\{{1,4}}x{byte:02x}" for byte in data),
        "".join(rf"\\{{1,4}}u{unit}" for unit in units),
        rf"&(?:#x{ord(char):x}|#{ord(char)}|{codepoint2name.get(ord(char), 'apos')});",
    ]
    special = {"'": ["'\"'\"'", r"'\\''"], " ": [r"\+"]}.get(char, [])
    if char in _SHORT_ESCAPES:
        special = [rf"\\{{1,4}}{_SHORT_ESCAPES[char]}"]
    return "(?:" + "|".join([*special, f"(?i:{'|'.join(escaped)})", rf"\\{{0,3}}{re.escape(char)}"]) + ")"


@lru_cache(maxsize=1024)
def _pattern(part: str) -> re.Pattern[str]:
    return re.compile("".join(map(_any_spelling, part)))


def _base64(value: str) -> Iterator[str]:
    """The text depends on where the value starts, and its first and last letters on its neighbours."""
    for offset in range(3):
        yield base64.b64encode(bytes(offset) + _bytes(value)).decode().rstrip("=")[offset + bool(offset) :]


def _parts(value: str) -> set[str]:
    """The value, and the pieces of it that are worth hiding alone."""
    pieces = [line.strip() for line in value.splitlines()]
    pieces += [unquote(password) for user, password in _PASSWORD_IN_URL.findall(value) if password != user]
    pieces += [text[:-1] for text in _base64(value) if len(text) <= _STRETCH]
    return {value, value.strip(), *(piece for piece in pieces if len(piece) >= _SHORTEST_PART)}


def _stretches(value: str) -> set[str]:
    texts = (*_base64(value), _bytes(value).hex(), _bytes(value).hex().upper())
    found = {stretch for text in texts for stretch in _windows(text)}
    if _TOKEN.fullmatch(value):  # So that one which is cut short or wrapped is hidden too, but no words.
        found.update(filter(_LOOKS_RANDOM.search, _windows(value.replace("-", "+").replace("_", "/"))))
    return found


def _windows(text: str) -> Iterator[str]:
    return (text[at : at + _STRETCH] for at in range(len(text) - _STRETCH + 1))


class Masker:
    """Hides values as they are, line by line, escaped, and in base64 or hex, wrapped or not."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._parts: list[tuple[str, str]] = []
        self._stretches: frozenset[str] = frozenset()
        self.add(*values)

    def add(self, *values: str) -> None:
        for value in values:
            if len(value.strip()) >= _SHORTEST:
                # No spelling changes letters and digits, so a text without the longest run of them is passed
                # over.
                new = {(part, max(re.split("[^A-Za-z0-9]+", part), key=len)) for part in _parts(value)}
                self._parts = sorted({*self._parts, *new}, key=lambda pair: -len(pair[0]))
                self._stretches |= _stretches(value)

    def include(self, other: "Masker") -> None:
        self._parts = sorted({*self._parts, *other._parts}, key=lambda pair: -len(pair[0]))
        self._stretches |= other._stretches

    def __call__(self, text: str) -> str:
        spans = [
            found.span()
            for part, run in self._parts
            if run in text
            for found in _pattern(part).finditer(text)
        ]
        for found in _ENCODED.finditer(text) if self._stretches else ():
            spans += self._encoded_spans(found)
        shown, end = [], 0
        for start, stop in sorted(spans):
            if start >= end:
                shown += [text[end:start], MASK]
            end = max(end, stop)
        return "".join([*shown, text[end:]])

    def _encoded_spans(self, found: re.Match[str]) -> Iterator[tuple[int, int]]:
        flat = "".join(_AS_STANDARD.get(letter, letter) for letter in _PIECE.findall(found[0]))
        hits = [at for at in range(len(flat) - _STRETCH + 1) if flat[at : at + _STRETCH] in self._stretches]
        letters = [one for one in _PIECE.finditer(found.string, *found.span()) if one[1]] if hits else []
        return ((letters[at].start(), letters[at + _STRETCH - 1].end()) for at in hits)


# A database's user may well be called "user", and a conversation must survive that.
_FRAME = frozenset({"role", "type", "id", "call_id", "tool_use_id", "name", "provider"})


def masked(value: Any, mask: Callable[[str], str], *, ours: bool = True) -> Any:
    """Keys and framing are left alone where they are ours, which is everywhere but in a tool's input."""
    if isinstance(value, list | tuple):
        return [masked(item, mask, ours=ours) for item in value]
    if not isinstance(value, dict):
        return mask(value) if isinstance(value, str) else value
    if not ours:
        return {mask(key): masked(item, mask, ours=False) for key, item in value.items()}
    return {
        key: item if key in _FRAME and isinstance(item, str) else masked(item, mask, ours=key != "input")
        for key, item in value.items()
    }
