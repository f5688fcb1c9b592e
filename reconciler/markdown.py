"""Text that stays text in Markdown: inside code, a forge finds no mention, link, command or HTML."""

import re

from reconciler.text import visible, visible_lines


def _backticks(text: str, least: int) -> str:
    """More than any run of them in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code_span(text: str) -> str:
    shown = visible(text)
    ticks, padding = _backticks(shown, 1), " " if "`" in shown or not shown else ""
    return f"{ticks}{padding}{shown}{padding}{ticks}"


def code_block(text: str, language: str = "text") -> str:
    shown = visible_lines(text)
    fence = _backticks(shown, 3)
    return f"{fence}{language}\n{shown}\n{fence}"
