"""Styled lines for a terminal. Whatever text they hold is shown, never obeyed."""

from collections.abc import Iterable, Sequence
from typing import Literal
from unicodedata import combining, east_asian_width

from reconciler.text import visible

Style = Literal["bold", "dim", "red", "green", "yellow", "magenta", "cyan"]
Span = str | tuple[str, Style]
Line = Sequence[Span]

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}


def unstyled(line: Line) -> str:
    return visible("".join(span if isinstance(span, str) else span[0] for span in line)).rstrip(" ")


def _painted(line: Line) -> str:
    return "".join(
        visible(span) if isinstance(span, str) else f"\x1b[{_CODES[span[1]]}m{visible(span[0])}\x1b[0m"
        for span in line
    ).rstrip(" ")


def render(lines: Iterable[Line], *, colour: bool = False) -> str:
    return "".join((_painted if colour else unstyled)(line) + "\n" for line in lines)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)


def clipped(line: Line, columns: int) -> Line:
    """Cut to fit one row of a terminal."""
    if _width(unstyled(line)) <= columns:
        return line
    kept: list[Span] = []
    room = columns - 1
    for span in line:
        text = visible(span if isinstance(span, str) else span[0])
        fitting = text[: max(room, 0)]
        while _width(fitting) > max(room, 0):
            fitting = fitting[:-1]
        kept.append(fitting if isinstance(span, str) else (fitting, span[1]))
        room -= _width(text)
    return [*kept, "…"]


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[Line]:
    """Columns in kubectl's manner, with `-` for an empty cell."""
    cells = [[heading.upper() for heading in headings]]
    cells += [["-" if cell in (None, "") else visible(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) + 2 for column in zip(*cells, strict=True)]
    head, *body = (
        "".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in cells
    )
    return [[(head, "bold")], *([text] for text in body)]


def indented(text: str) -> str:
    """Set off, so that no line of it can pass for one of ours. A carriage return stays, to be shown."""
    return "\n".join(f"  | {line}".replace("\r", "\\r") for line in text.rstrip("\n").split("\n"))
