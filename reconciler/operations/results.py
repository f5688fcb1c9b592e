"""What results have in common. A result is a frozen value, beside the operation that returns it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

from reconciler.diagnostics import Diagnostic
from reconciler.runtime.clock import stamp

Json = dict[str, Any]
Item = TypeVar("Item")
Other = TypeVar("Other")
PAGE_SIZE = 50


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return stamp(value)
    if isinstance(value, View | Diagnostic):
        return value.as_json()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return str(value) if isinstance(value, Path) else value


@dataclass(frozen=True)
class View:
    def as_json(self) -> Any:
        """What the command prints with `-o json`, and the route answers. It is kept stable."""
        return _plain(self.json_form())

    def json_form(self) -> Any:
        """Every field. If a result overrides this, the return type that it gives is its schema in OpenAPI."""
        return vars(self)

    def _only(self, *names: str) -> Json:
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Page(Generic[Item]):
    """A part of a long list."""

    items: list[Item]
    number: int
    has_more: bool
    total: int | None = None

    @staticmethod
    def of(everything: Sequence[Item], number: int, size: int = PAGE_SIZE) -> "Page[Item]":
        end = number * size
        return Page(list(everything[end - size : end]), number, len(everything) > end, len(everything))

    def with_items(self, items: list[Other]) -> "Page[Other]":
        return Page(items, self.number, self.has_more, self.total)
