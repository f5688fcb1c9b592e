"""One YAML document as a tree that knows where each value stands in the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.scanner import ScannerError

from reconciler.manifest.parse import TEXT_TAGS, unquoted

MERGE = "<<"


class Entry(NamedTuple):
    key: "Span | None"
    """None in a list."""
    value: "Span"

    @property
    def start(self) -> int:
        return (self.key or self.value).start

    @property
    def is_merge(self) -> bool:
        return self.key is not None and self.key.text == MERGE and not self.key.style


@dataclass(eq=False)
class Span:
    kind: Literal["scalar", "mapping", "list", "alias"]
    start: int
    end: int
    """Of the value itself, before any comment or blank line."""
    text: str = ""
    style: str | None = None
    """A scalar's quote, `|` or `>`."""
    flow: bool = False
    entries: list[Entry] = field(default_factory=list)
    target: "Span | None" = None
    aliases: list["Span"] = field(default_factory=list)
    tagged_as_text: bool = False

    def walk(self) -> Iterator["Span"]:
        yield self
        for entry in self.entries:
            for inner in filter(None, entry):
                yield from inner.walk()

    def own(self) -> dict[str, Entry]:
        return {(one.key.target or one.key).text: one for one in self.entries if one.key and not one.is_merge}

    def merged(self) -> dict[str, Any]:
        """What a mapping takes from others, through `<<`."""
        given = [one.value.data() for one in self.entries if one.is_merge]
        others = [other for one in given for other in (one if isinstance(one, list) else [one])]
        return {key: value for other in reversed(others) for key, value in other.items()}

    def data(self) -> Any:
        """As the loader reads it: what could be a number or a boolean is a `Plain`, spelt as it was typed."""
        if self.target:
            return self.target.data()
        if self.kind == "list":
            return [one.value.data() for one in self.entries]
        if self.kind == "mapping":
            return self.merged() | {key: one.value.data() for key, one in self.own().items()}
        return self.text if self.style or self.tagged_as_text else unquoted(self.text)


def after_colon(text: str, key: Span) -> int:
    colon = re.compile(r"\s*:").match(text, key.end)
    return colon.end() if colon else key.end


def _events(text: str) -> Iterator[Any]:
    """A tab may stand for a space between values, though this parser takes none there."""
    try:
        return iter(list(YAML(typ="safe", pure=True).parse(text)))
    except ScannerError as error:
        if "\t" not in (line := text[error.problem_mark.index :].partition("\n")[0]):
            raise
        at = error.problem_mark.index + line.index("\t")
        return _events(f"{text[:at]} {text[at + 1 :]}")


def read_spans(text: str) -> Span:
    """Of the first document."""
    stream = _events(text)
    anchors: dict[str, Span] = {}

    def read(event: Any) -> Span:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, events.AliasEvent):
            alias = Span("alias", start, end, target=anchors[event.anchor])
            anchors[event.anchor].aliases.append(alias)
            return alias
        if isinstance(event, events.ScalarEvent):
            span = Span("scalar", start, start + len(text[start:end].rstrip()), event.value, event.style)
            span.tagged_as_text = event.tag in TEXT_TAGS
        else:
            is_list = isinstance(event, events.SequenceStartEvent)
            span = Span("list" if is_list else "mapping", start, end, flow=bool(event.flow_style))
            while not isinstance(inner := next(stream), events.CollectionEndEvent):
                key = None if is_list else read(inner)
                value = read(inner if is_list else next(stream))
                if key and value.start == value.end:  # The parser places an empty value at whatever follows.
                    value.start = value.end = after_colon(text, key)
                span.entries.append(Entry(key, value))
            span.end = inner.end_mark.index if span.flow else span.entries[-1].value.end
        if event.anchor:
            anchors[event.anchor] = span
        return span

    return read(next(event for event in stream if isinstance(event, events.NodeEvent)))
