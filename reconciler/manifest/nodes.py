"""Parsed YAML that remembers where each value stood."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from reconciler.diagnostics import FieldPath, Location
from reconciler.resources.call_rules import rule_name


class Mark(Protocol):
    name: str
    line: int
    column: int


def located(mark: Mark) -> Location:
    return Location(mark.name, mark.line + 1, mark.column + 1)


class Map(dict[str, Any]):
    """A mapping, with the marks of each key and of its value."""

    __slots__ = ("marks",)
    marks: dict[str, tuple[Mark, Mark]]

    def copy(self) -> "Map":
        twin = Map(self)
        twin.marks = dict(self.marks)
        return twin


class Seq(list[Any]):
    __slots__ = ("_indexes", "marks")
    marks: list[Mark]
    _indexes: dict[str, int]

    def find(self, step: str | int) -> int | None:
        """The index of an item, which goes by its index or its name."""
        if isinstance(step, int):
            return step if step < len(self) else None
        if not hasattr(self, "_indexes"):
            self._indexes = {str(_label(item)): index for index, item in reversed(list(enumerate(self)))}
        return self._indexes.get(step)


class Places(Protocol):
    """Where a resource's fields were written. In a path, a list item goes by its index or its name."""

    def locate(self, path: FieldPath, *, key: bool = False) -> Location:
        """The value at `path` (or its key), else the nearest thing around it."""

    def lines(self) -> Mapping[str, Mapping[str, int]]:
        """File, then path, to line: the form that a revision stores."""


def _label(item: Any) -> Any:
    return item.get("name", item.get("url", rule_name(item))) if isinstance(item, dict) else item


class YamlDocument(NamedTuple):
    """One YAML document, and the `Places` of the resource in it."""

    root: Any
    start: Mark

    def locate(self, path: FieldPath, *, key: bool = False) -> Location:
        node, key_mark, value_mark = self.root, self.start, self.start
        for step in path:
            if isinstance(node, Map) and step in node.marks:
                (key_mark, value_mark), node = node.marks[str(step)], node.get(str(step))
            elif isinstance(node, Seq) and (index := node.find(step)) is not None:
                key_mark = value_mark = node.marks[index]
                node = node[index]
            else:
                return located(key_mark)
        return located(key_mark if key or isinstance(node, dict | list) else value_mark)

    def lines(self) -> dict[str, dict[str, int]]:
        table: dict[str, dict[str, int]] = {}
        for path, mark in _marks(self.root, ""):
            table.setdefault(mark.name, {})[path] = mark.line + 1
        return table


_STORED_BY_KEY_ONLY = ("/spec/settings", "/spec/extra", "/spec/files")


def _marks(node: Map | Seq, prefix: str) -> Iterator[tuple[str, Mark]]:
    if isinstance(node, Seq):
        yield from ((f"{prefix}/{_label(item)}", mark) for item, mark in zip(node, node.marks, strict=True))
        return
    for key, value in node.items():
        path = f"{prefix}/{key}"
        yield path, node.marks[key][0]
        if isinstance(value, Map | Seq) and prefix not in _STORED_BY_KEY_ONLY:
            yield from _marks(value, path)


class StoredPlaces(NamedTuple):
    table: Mapping[str, Mapping[str, int]]

    def locate(self, path: FieldPath, *, key: bool = False) -> Location:
        around = ["".join(f"/{step}" for step in path[:length]) for length in range(len(path), 0, -1)]
        for wanted in (*around, "/metadata/name"):
            for file, lines in self.table.items():
                if wanted in lines:
                    return Location(file, lines[wanted])
        return Location("<applied>")

    def lines(self) -> Mapping[str, Mapping[str, int]]:
        return self.table
