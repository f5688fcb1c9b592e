"""Changing a YAML document by the smallest splices of its text. A dump would reformat the rest."""

import json
import re
from contextlib import suppress
from typing import Any

from ruamel.yaml.error import YAMLError

from reconciler.editing.spans import Entry, Span, after_colon, read_spans
from reconciler.manifest.write import to_flow, to_json, to_yaml
from reconciler.resources.base import Plain

_MOST_SPLICES = 1000
_LINE_END = re.compile(r"\r?\n|\Z")


class CannotSplice(Exception):
    pass


def tidied(value: Any) -> Any:
    """A new value as a person would write it. What was read from a manifest must not pass through here."""
    if isinstance(value, dict):
        return {key: tidied(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return list(map(tidied, value))
    if isinstance(value, Plain):
        value = value.typed()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.rstrip("\n") if isinstance(value, str) else value


def equal(one: Any, other: Any) -> bool:
    return json.dumps(tidied(one), sort_keys=True) == json.dumps(tidied(other), sort_keys=True)


def rewritten(text: str, wanted: Any) -> str:
    """The document, changed until it reads back as `wanted`."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    # What stands around a block can change its meaning, and a value on one line is safe anywhere.
    for blocks in (True, False):
        with suppress(YAMLError, CannotSplice, KeyError, AttributeError):
            return mark + _converged(text.removeprefix(mark), wanted, blocks)
    raise CannotSplice


def _converged(text: str, wanted: Any, blocks: bool) -> str:
    seen = set[str]()
    while text not in seen and len(seen) < _MOST_SPLICES:
        seen.add(text)
        root = read_spans(text)
        if equal(root.data(), wanted):
            return text
        text = _Splicer(text, root, blocks).towards(None, Entry(None, root), wanted)
    raise CannotSplice


class _Splicer:
    """Each method makes one splice, and returns the new text."""

    def __init__(self, text: str, root: Span, blocks: bool) -> None:
        self._text, self._blocks = text, blocks
        self._newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
        first_key = next((one.key for span in root.walk() for one in span.entries if one.key), None)
        self._is_json = root.flow and first_key is not None and first_key.style == '"'

    def towards(self, parent: Span | None, entry: Entry, wanted: Any) -> str:
        span = entry.value
        if span.aliases:  # Those must keep the value that they have.
            return self._spell_out(span.aliases[0])
        alike = (
            type(span.data()) is type(wanted) and isinstance(wanted, dict | list) and (wanted or span.flow)
        )
        if alike and span.target:
            return self._spell_out(span)
        if alike and span.kind == "mapping":
            return self._mapping_towards(span, wanted)
        if alike and (spliced := self._list_towards(span, wanted)):
            return spliced
        if parent is None:
            raise CannotSplice
        return self._release_anchors(span) or self._replace(parent, entry, wanted)

    def _mapping_towards(self, span: Span, wanted: dict[str, Any]) -> str:
        own, merged, present = span.own(), span.merged(), span.data()
        key = next(key for key in (*wanted, *present) if not equal(present.get(key), wanted.get(key)))
        if key not in own:
            return self._append(span, key, wanted.get(key))
        if (
            wanted.get(key) is not None
            or key in merged
            or not (span.flow or self._starts_line(own[key].start))
        ):
            return self.towards(span, own[key], wanted.get(key))
        return self._delete(span, own[key])

    def _list_towards(self, span: Span, wanted: list[Any]) -> str | None:
        present = span.data()
        if len(present) == len(wanted):
            differing = [
                pair
                for pair in zip(span.entries, wanted, strict=True)
                if not equal(pair[0].value.data(), pair[1])
            ]
            if all(entry.value.kind == "mapping" and isinstance(item, dict) for entry, item in differing):
                return self.towards(span, *differing[0])
        if not self._blocks:
            return None
        for item in wanted:
            if not any(equal(item, other) for other in present):
                return self._append(span, None, item)
        for entry, item in zip(span.entries, present, strict=True):
            if not any(equal(item, other) for other in wanted):
                return self._delete(span, entry)
        return None

    def _spell_out(self, alias: Span) -> str:
        return self._spliced(alias.start, alias.end, self._one_line(alias.data()))

    def _release_anchors(self, going: Span) -> str | None:
        return next((self._spell_out(span.aliases[0]) for span in going.walk() if span.aliases), None)

    def _replace(self, parent: Span, entry: Entry, wanted: Any) -> str:
        span = entry.value
        if entry.key is None:
            return self._spliced(span.start, span.end, self._one_line(wanted))
        start = after_colon(self._text, entry.key)
        if self._blocks and span.style == "|" and span.text.strip() and type(wanted) is str and wanted:
            return self._refill(span, wanted)
        if parent.flow or span.flow or not self._takes_a_block(entry, wanted):
            colon = ":" * (start == entry.key.end)
            return self._spliced(start, span.end, f"{colon} {self._one_line(wanted)}")
        head, *rest = to_yaml([{"k": wanted}]).removeprefix("k:").splitlines()
        if head and span.start > start and not self._text[start : span.start].strip(" "):
            start, head = span.start, head.lstrip()
        line_end = self._line_end(span.end)
        comment = self._text[span.end : line_end]
        if span.style in ("|", ">"):  # Its comment stands on its first line.
            comment = self._text[span.start : self._line_end(span.start)].lstrip("|>+-123456789")
        return self._spliced(start, line_end, head + comment + self._lines(rest, self._indent(entry.start)))

    def _refill(self, block: Span, wanted: str) -> str:
        start = self._line_end(block.start)
        indent = re.search(r"\n( *)\S", self._text[start:])
        assert indent
        return self._spliced(
            start, self._line_end(block.end), self._lines(wanted.rstrip("\n").split("\n"), indent[1])
        )

    def _append(self, span: Span, key: str | None, wanted: Any) -> str:
        item = ("" if key is None else f"{self._one_line(key)}: ") + self._one_line(wanted)
        if not span.entries:
            return self._spliced(span.end - 1, span.end - 1, item)
        last = span.entries[-1]
        end = last.value.end
        line_end, indent = self._line_end(end), self._indent(last.start)
        if span.flow:
            if not (self._starts_line(last.start) and span.end > line_end):
                return self._spliced(end, end, f", {item}")
            rest = self._text[end:line_end]
            if rest.lstrip().startswith(","):
                return self._spliced(line_end, line_end, self._lines([f"{item},"], indent))
            return self._spliced(end, line_end, f",{rest}{self._lines([item], indent)}")
        if key is None:
            dash = self._text.rfind("-", 0, last.start)
            lines, indent = [f"- {item}"], self._indent(dash)
        else:
            lines = to_yaml([{key: wanted}]).splitlines() if self._takes_a_block(last, wanted) else [item]
        return self._spliced(line_end, line_end, self._lines(lines, indent))

    def _delete(self, span: Span, entry: Entry) -> str:
        if released := self._release_anchors(entry.value):
            return released
        text, start, end = self._text, entry.start, entry.value.end
        line_start, line_end = start - len(self._indent(start)), self._line_end(end)
        line_break = len(self._newline) if text.endswith(self._newline, 0, line_start) else 1
        if not span.flow:
            return self._spliced(line_start - line_break, line_end, "")
        position = span.entries.index(entry)
        comma = re.compile(r"\s*,[ \t]*").match(text, end)
        if self._starts_line(start) and re.fullmatch(r"\s*,?\s*(#.*)?", text[end:line_end]):
            text = self._spliced(line_start - line_break, line_end, "")
            earlier = span.entries[position - 1].value.end
            return text[:earlier] + re.sub(r"\A\s*,", "", text[earlier:]) if position and not comma else text
        if comma:
            return self._spliced(start, comma.end(), "")
        return self._spliced(span.entries[position - 1].value.end if position else start, end, "")

    def _takes_a_block(self, entry: Entry, wanted: Any) -> bool:
        """A block of text would swallow an indented comment that follows it."""
        comment = re.compile(r"\s*\n( *)#").match(self._text, self._line_end(entry.value.end))
        swallows = comment and len(comment[1]) > len(self._indent(entry.start)) and "\\n" in to_json(wanted)
        return self._blocks and wanted is not None and not swallows

    def _one_line(self, value: Any) -> str:
        return to_json(value) if self._is_json or value is None else to_flow(value)

    def _lines(self, lines: list[str], indent: str) -> str:
        """To go at the end of a line."""
        return "".join(self._newline + (indent + line if line else "") for line in lines)

    def _spliced(self, start: int, end: int, new: str) -> str:
        return self._text[:start] + new + self._text[end:]

    def _before(self, position: int) -> str:
        return self._text[self._text.rfind("\n", 0, position) + 1 : position]

    def _indent(self, position: int) -> str:
        return re.sub(r"[^\t]", " ", self._before(position))

    def _starts_line(self, position: int) -> bool:
        return not self._before(position).strip()

    def _line_end(self, position: int) -> int:
        found = _LINE_END.search(self._text, position)
        assert found
        return found.start()
