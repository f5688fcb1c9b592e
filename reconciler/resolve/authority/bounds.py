"""All that holds a limit or a rung down, where provenance alone names only the lowest."""

from collections.abc import Callable, Iterator
from typing import Any

from reconciler.resolve.guardrails import own_limits
from reconciler.resolve.provenance import COST_PATHS, LADDER_PATHS, Path, Provenance, Source, value_at

Binds = Callable[[Any], bool]
"""Whether a value is tighter than the looser of two versions."""


def _ceiling(path: Path) -> Path | None:
    return ("guardrails", "ceilings", path[-1]) if path in LADDER_PATHS.values() else None


class Bounds(Provenance):
    def binding_scopes(self, path: Path, binds: Binds) -> list[Source]:
        return [
            source for source in self._in_scopes(_ceiling(path) or path) if binds(source.value(self.fleet))
        ]

    def binding_fields(self, path: Path, binds: Binds) -> Iterator[Path]:
        """The Gee's own, whether it declares them, inherits them or leaves them at the default."""
        for field in filter(None, (path, _ceiling(path))):
            value = own_limits(self.own_spec).get(field[-1], value_at(self.own_spec, field))
            if value is not None and binds(value):
                yield field

    def setters(self, field: Path) -> list[Source]:
        return self.own(*COST_PATHS) if field in COST_PATHS else self.own(field)
