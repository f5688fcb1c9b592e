"""What each part of an activation keeps for itself, across a wait for approval too."""

import threading
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict


class State(BaseModel):
    """Give every field a default, so that what an older version saved still opens.

    A field with `exclude=True` is not saved.
    """

    model_config = ConfigDict(defer_build=True)

    key: ClassVar[str]
    """What it is saved under."""


Shape = TypeVar("Shape", bound=State)


class States:
    def __init__(self, saved: Mapping[str, Any] | None = None) -> None:
        self._saved = saved or {}
        self._opened: dict[str, Any] = {}
        self._opening = threading.Lock()

    def of(self, shape: type[Shape]) -> Shape:
        """The one instance of this type, to read or change."""
        with self._opening:
            if shape.key not in self._opened:
                self._opened[shape.key] = shape.model_validate(self._saved.get(shape.key, {}))
        state: Shape = self._opened[shape.key]
        return state

    def saved_form(self) -> dict[str, Any]:
        return {**self._saved, **{key: state.model_dump() for key, state in self._opened.items()}}
