"""Mappings over a large fleet that do work only for the keys that are asked for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Lazy(Mapping[K, V]):
    """Makes each value when it is first asked for. With `has`, one key is found without listing them all."""

    def __init__(
        self,
        keys: Callable[[], Iterable[K]],
        make: Callable[[K], V],
        has: Callable[[Any], bool] | None = None,
    ) -> None:
        self._list, self._make, self._has = keys, make, has
        self._made: dict[K, V] = {}

    @cached_property
    def _keys(self) -> dict[K, None]:
        keys = dict.fromkeys(self._list())
        self._has = None
        return keys

    def reuse(self, other: "Lazy[K, V]", stale: Iterable[K]) -> None:
        """Start with the values that another has made, but for the `stale` ones."""
        made = other._made.copy()
        for key in stale:
            made.pop(key, None)
        self._made = made

    def __getitem__(self, key: K) -> V:
        if key not in self._made:
            if key not in self:
                raise KeyError(key)
            self._made[key] = self._make(key)
        return self._made[key]

    def __contains__(self, key: object) -> bool:
        return has(key) if (has := self._has) else key in self._keys

    def __iter__(self) -> Iterator[K]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
