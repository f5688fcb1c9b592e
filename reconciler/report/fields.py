"""One changed field as lines: a value on one line, a set by its items, prose as a line diff."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from reconciler.plan.model import FieldChange
from reconciler.report.lines import Line, Span, Style

_CONTEXT = 2
_LONGEST_INLINE = 64
_BARE = re.compile(r"(?!true$|false$|null$)[^\W\d][\w@./:+-]*|\(.*\)")


def label(change: FieldChange) -> str:
    if change.file:
        return f"{change.file}: {'.'.join(change.path)}" if change.path else change.file
    part, *rest = change.path
    return ".".join(rest if part == "spec" else change.path)


def field_lines(change: FieldChange) -> list[Line]:
    """Not indented. Each line of a block starts with "+", "-" or a space, as in a unified diff."""
    name, before, after = label(change), change.before, change.after
    if change.summary:
        return [[f"{name} {change.summary}"]]
    if _is_group(before, after) or _is_group(after, before):
        return [
            line
            for key in before or after
            for line in field_lines(
                change._replace(
                    path=(*change.path, key), before=before and before[key], after=after and after[key]
                )
            )
        ]
    if before is None and after in (None, (), [], {}, "") and len(change.path) > 2:
        return []
    if _is_set(before, after) or _is_set(after, before):
        return _set_lines(name, before or (), after or ())
    if all(isinstance(value, str | None) for value in (before, after)) and any(
        map(_is_prose, (before, after))
    ):
        return [[f"{name}:"], *_line_diff(before, after)]
    if before is None and not change.file:
        return [[f"{name}: ", (_shown(after), "green")]]
    return [[f"{name}: ", (_shown(before), "red"), " -> ", (_shown(after), "green")]]


def _is_group(value: Any, other: Any) -> bool:
    return isinstance(value, dict) and bool(value) and other is None


def _is_set(value: Any, other: Any) -> bool:
    listed = isinstance(other, tuple | list) and all(isinstance(item, str) for item in other)
    return isinstance(value, tuple) and (listed or other is None) and {*value} != {*(other or ())}


def _is_prose(text: str | None) -> bool:
    return text is not None and ("\n" in text or len(text) > _LONGEST_INLINE)


def _shown(value: Any) -> str:
    if value is None:
        return "(none)"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str) and _BARE.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False)


def _set_lines(name: str, before: Any, after: Any) -> list[Line]:
    items: list[Span] = [(f"- {item}", "red") for item in sorted({*before} - {*after})]
    items += [(f"+ {item}", "green") for item in sorted({*after} - {*before})]
    if sum(len(item[0]) + 2 for item in items) > _LONGEST_INLINE:
        return [[f"{name}:"], *([item] for item in items)]
    return [[f"{name}: ", *[span for item in items for span in (", ", item)][1:]]]


def _line_diff(before: str | None, after: str | None) -> Iterator[Line]:
    old, new = (text.split("\n") if text else [] for text in (before, after))
    for number, hunk in enumerate(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)):
        if number or hunk[0][1]:
            yield [(f"  ... line {hunk[0][3] + 1}", "cyan")]
        for operation, old_start, old_end, new_start, new_end in hunk:
            if operation == "equal":
                yield from _marked(" ", "dim", old[old_start:old_end])
            else:
                yield from _marked("-", "red", old[old_start:old_end])
                yield from _marked("+", "green", new[new_start:new_end])


def _marked(mark: str, style: Style, lines: list[str]) -> list[Line]:
    return [[(f"{mark} {line}", style)] for line in lines]
