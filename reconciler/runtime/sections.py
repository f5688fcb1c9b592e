"""Markdown files made of `## ` sections, which people, code and a model all write in."""

import re
from collections.abc import Mapping

_HEADING = re.compile(r"^## +(.*\S)[ \t]*$", re.MULTILINE)
_HEADING_MARKS = re.compile(r"^[ \t]*(?:#+[ \t]+)+|^[ \t]*[=-]+[ \t]*$", re.MULTILINE)


def split(text: str) -> dict[str, str]:
    """Each body under its title. What precedes the first heading has the title ""."""
    pieces = ["", *_HEADING.split(text)]
    sections: dict[str, str] = {}
    for title, body in zip(pieces[::2], pieces[1::2], strict=True):
        sections[title] = f"{sections.get(title, '')}\n{body.strip()}".strip()
    return sections


def join(sections: Mapping[str, str]) -> str:
    parts = (f"## {title}\n{body}" if title else body for title, body in sections.items() if body)
    return "\n\n".join(parts)


def plain(text: str) -> str:
    """With no line that could pass for a heading."""
    return _HEADING_MARKS.sub("", "\n".join(text.splitlines())).strip()


def one_line(text: str) -> str:
    return " ".join(text.split())
