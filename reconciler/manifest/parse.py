"""YAML text to documents, built from libyaml's events so that limits hold while reading.

PyYAML's own typing is never used: it reads `off` as false, `10:00` as 600, and accepts duplicate keys.
"""

import io
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml
from yaml import events

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.manifest.limits import MAX_NESTING, MAX_NODES, Allowance, FleetTooLarge
from reconciler.manifest.nodes import Map, Mark, Seq, YamlDocument, located
from reconciler.manifest.syntax import TOO_DEEP, syntax_error, yaml_text
from reconciler.manifest.yaml_pitfalls import watched
from reconciler.resources.base import Plain
from reconciler.text import shorten

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_NOT_TEXT = re.compile(
    r"true|True|TRUE|false|False|FALSE|0o[0-7]+|0x[0-9a-fA-F]+|\.(nan|NaN|NAN)"
    r"|[-+]?(\.(inf|Inf|INF)|(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)"
).fullmatch
_CORE = "tag:yaml.org,2002:"
TEXT_TAGS = ("!", _CORE + "str")
_PLAIN_TAGS = tuple(_CORE + name for name in ("int", "float", "bool", "null", "map", "seq"))


def unquoted(text: str) -> str | None:
    """What a scalar with no quotes stands for."""
    return None if text in _NULLS else Plain(text) if _NOT_TEXT(text) else text


class _Anchored(NamedTuple):
    value: Any
    nodes: int
    size: int
    height: int


class _Builder:
    """Builds one document. An alias costs as much as the value that it repeats."""

    def __init__(
        self, next_event: Callable[[], Any], allowance: Allowance, problems: list[Diagnostic]
    ) -> None:
        self.next_event = next_event
        self.allowance, self.problems = allowance, problems
        self.anchors: dict[str, _Anchored | None] = {}
        self.nodes = self.size = self.deepest = 0

    def document(self) -> YamlDocument:
        event = self.next_event()
        root = self.node(event, 1)
        if not self.allowance.spend(size=self.size, resources=root is not None):
            raise self.allowance.refusal(located(event.start_mark))
        return YamlDocument(root, event.start_mark)

    def node(self, event: Any, depth: int) -> Any:
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise _refusal(event, f"this document has more than {MAX_NODES:,} values", "split it")
        if event.anchor is None:
            if type(event) is not events.ScalarEvent or event.tag is not None:
                return self.value(event, depth)
            self.size += len(text := event.value)  # Most values are like this one.
            return text if event.style else unquoted(text)
        if type(event) is events.AliasEvent:
            return self.alias(event, depth)
        self.anchors[event.anchor] = None
        nodes, size, deepest, self.deepest = self.nodes, self.size, self.deepest, depth
        value = self.value(event, depth)
        self.anchors[event.anchor] = _Anchored(
            value, self.nodes - nodes, self.size - size, self.deepest - depth
        )
        self.deepest = max(deepest, self.deepest)
        return value

    def value(self, event: Any, depth: int) -> Any:
        tag = event.tag
        if tag is not None and tag not in TEXT_TAGS and tag not in _PLAIN_TAGS:
            remedy = "quote text that starts with !, and include a file with {file: PATH}"
            self.problems.append(Diagnostic("YAML tags are not supported", remedy, located(event.start_mark)))
        kind = type(event)
        if kind is events.ScalarEvent:
            text = event.value
            self.size += len(text)
            return text if event.style or tag in TEXT_TAGS else unquoted(text)
        self.descend(event, depth)
        return self.mapping(depth) if kind is events.MappingStartEvent else self.sequence(depth)

    def descend(self, event: Any, depth: int) -> None:
        if depth > self.deepest:
            self.deepest = depth
            if depth > MAX_NESTING:
                raise _refusal(event, *TOO_DEEP)

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            remedy = "define it earlier in the same document, or quote text that starts with *"
            raise _refusal(event, "this alias has no anchor", remedy)
        anchored = self.anchors[event.anchor]
        if anchored is None:
            raise _refusal(event, "this alias refers to the value that contains it", "remove the cycle")
        self.nodes += anchored.nodes
        self.size += anchored.size
        self.descend(event, depth + anchored.height)
        if self.nodes > MAX_NODES:
            raise _refusal(event, f"aliases expand this document past {MAX_NODES:,} values", "use fewer")
        if self.size > self.allowance.bytes:
            self.allowance.spend(size=self.size)
            raise self.allowance.refusal(located(event.start_mark))
        return anchored.value

    def sequence(self, depth: int) -> Seq:
        items = Seq()
        items.marks = []
        while type(event := self.next_event()) is not events.SequenceEndEvent:
            items.append(self.node(event, depth + 1))
            items.marks.append(event.start_mark)
        return items

    def mapping(self, depth: int) -> Map:
        mapping = Map()
        marks = mapping.marks = {}
        merges = False
        while type(event := self.next_event()) is not events.MappingEndEvent:
            key = self.key(event, depth)
            value_event = self.next_event()
            value = self.node(value_event, depth + 1)
            if key in marks:
                self.problems.append(_duplicate(key, marks[key][0], event.start_mark))
                continue
            merges = merges or (key == "<<" and not getattr(event, "style", None))
            mapping[key] = value
            marks[key] = (event.start_mark, value_event.start_mark)
        if merges:
            self.merge_into(mapping)
        return mapping

    def key(self, event: Any, depth: int) -> str:
        if type(event) is events.ScalarEvent and event.anchor is None and event.tag is None:
            self.nodes += 1
            self.size += len(event.value)
            return sys.intern(event.value)
        key = self.node(event, depth + 1)
        if not isinstance(key, str):
            raise _refusal(event, "a key must be text", "quote text that starts with { or [")
        return str(key)

    def merge_into(self, mapping: Map) -> None:
        merged, (mark, _) = mapping.pop("<<"), mapping.marks.pop("<<")
        for other in merged if isinstance(merged, Seq) else [merged]:
            if not isinstance(other, Map):
                remedy = "write `<<: *anchor` or `<<: [*first, *second]`"
                self.problems.append(Diagnostic("`<<` can only merge mappings", remedy, located(mark)))
                continue
            for key, value in other.items():
                if key not in mapping:
                    mapping[key], mapping.marks[key] = value, other.marks[key]


def _refusal(event: Any, message: str, remedy: str) -> GeeError:
    return GeeError(message, remedy, located(event.start_mark))


def _duplicate(key: str, first: Mark, second: Mark) -> Diagnostic:
    message = f"duplicate key '{shorten(key, 60)}', first set at {located(first)}"
    return Diagnostic(message, "merge the two, or start a new document with ---", located(second))


def parse(name: str, data: bytes, allowance: Allowance, problems: list[Diagnostic]) -> Iterator[YamlDocument]:
    """The file's documents, up to the first error that ends it."""
    text = ""
    try:
        text = yaml_text(name, data)
        stream = io.StringIO(text)
        stream.name = name
        parser = yaml.cyaml.CParser(stream)  # type: ignore[attr-defined]
        next_event = watched(parser.get_event, text, problems)
        while event := next_event():
            if type(event) is events.DocumentStartEvent:
                yield from _resources_in(_Builder(next_event, allowance, problems).document())
    except yaml.YAMLError as error:
        problems.append(syntax_error(name, text, error))
    except FleetTooLarge:
        raise
    except GeeError as error:
        problems.extend(error.diagnostics)


def _resources_in(document: YamlDocument) -> Iterator[YamlDocument]:
    """JSON has no `---`, so a list of mappings stands for several documents."""
    root = document.root
    if isinstance(root, Seq) and all(isinstance(item, Map) for item in root):
        yield from map(YamlDocument, root, root.marks)
    elif root is not None:
        yield document
