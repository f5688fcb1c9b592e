"""Small rules about text that every part shares."""

import re
from collections.abc import Iterable

# Control characters, line separators, lone surrogates, and marks that hide or reorder text.
INVISIBLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)


def unhidden(text: str) -> str:
    """With each character that cannot be seen spelt out, line ends too."""
    return INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)


def visible(text: str) -> str:
    """One line that neither a terminal nor a CI runner takes for a command."""
    shown = unhidden(text).replace("##[", "##\\[")
    return shown.replace("::", "\\::", 1) if shown.lstrip().startswith("::") else shown


def visible_lines(text: str) -> str:
    return "\n".join(visible(line) for line in text.replace("\r\n", "\n").split("\n"))


def prose(text: str) -> str:
    """The one spelling of a text, whatever its byte order mark, line ends and final newline."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n")


def one_or_many(given: Iterable[str]) -> list[str]:
    """A string is one item, not its letters."""
    return [given] if isinstance(given, str) else list(given)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Iterable[str], most: int = 8) -> str:
    everything = list(names)
    more = f" and {len(everything) - most:,} more" if len(everything) > most else ""
    return ", ".join(everything[:most]) + more


def dollars(amount: float, *, exact: bool = False) -> str:
    """$5, $1,234.50 or $0.0042: to the cent, and to four places under ten cents.

    A limit or a price is `exact`, since rounding could hide a change to it.
    """
    places = 6 if exact else 2 if abs(amount) >= 0.1 else 4
    if not exact and 0 < amount < 0.0001:
        return "<$0.0001"
    whole, _, cents = f"{amount:,.{places}f}".rstrip("0").partition(".")
    return f"${whole}.{cents:0<2}" if cents else f"${whole}"


def pointer(path: Iterable[str | int]) -> str:
    """An RFC 6901 JSON Pointer."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)
