"""All that holds a limit or a rung down, where provenance alone names only the lowest."""

from collections.abc import Callable, Iterator
from typing import Any

from reconciler.resolve.guardrails import own_forge_writes, own_limits
from reconciler.resolve.provenance import COST_PATHS, LADDER_PATHS, Path, Provenance, SpecLocation, value_at
from reconciler.resources.variables import references

Binds = Callable[[Any], bool]
"""Whether a value is tighter than the looser of two versions."""


def _ceiling(path: Path) -> Path | None:
    return ("guardrails", "ceilings", path[-1]) if path in LADDER_PATHS.values() else None


class Bounds(Provenance):
    def binding_scopes(self, path: Path, binds: Binds) -> list[SpecLocation]:
        found = [
            source for source in self._in_scopes(_ceiling(path) or path) if binds(source.value(self.fleet))
        ]
        capped_by_hosts = path == LADDER_PATHS["sandbox"] and binds("networked")
        return found + (self.limiting_hosts() if capped_by_hosts else [])

    def fences(self, path: Path) -> list[SpecLocation]:
        """What changes a grant from afar: permissions that withhold it, and places that bind it."""
        if path[0] == "repos":
            return self.denying("repos", path[1])
        if path[0] in ("credentials", "env", "mcp_servers"):
            used = references(self.gee.env.get(path[1], "")) if path[0] == "env" else ()
            givers = [source for variable in sorted(used) for source in self.of(("credentials", variable))]
            return [*self.denying("secrets"), *givers, *(source for source, _ in self.bindings())]
        if path[:3] == ("guardrails", "permissions", "models") and self.fleet.fleet_key:
            return [SpecLocation(self.fleet.fleet_key, ("models",))]
        return []

    def binding_fields(self, path: Path, binds: Binds) -> Iterator[Path]:
        """The Gee's own, whether it declares them, inherits them or leaves them at the default."""
        defaults = own_limits(self.own_spec) | own_forge_writes(self.own_spec)
        for field in filter(None, (path, _ceiling(path))):
            value = defaults.get(field[-1], value_at(self.own_spec, field))
            if value is not None and binds(value):
                yield field

    def setters(self, field: Path) -> list[SpecLocation]:
        return self.own(*COST_PATHS) if field in COST_PATHS else self.own(field)
