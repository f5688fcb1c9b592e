"""Every effective value of one Gee, with what set it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.provenance import LADDER_PATHS, Path, Provenance, SpecLocation, item_name, value_at
from reconciler.resolve.view import FleetView
from reconciler.resources.base import Model
from reconciler.resources.gee import DEFAULT_MODEL
from reconciler.resources.guardrails import Permission
from reconciler.resources.kinds import Key

# The filters show as part of the permissions; the rest is bookkeeping.
_NOT_SETTINGS = ("agents", "skills", "mcp", "name", "declared_as", "labels", "direct_endeavors")


class Setting(NamedTuple):
    path: Path
    """An item of a list goes by its value, name or URL."""
    value: Any
    sources: list[SpecLocation]
    """Empty for a default."""
    capped_from: str | None = None
    """What the Gee asked for, where a ceiling lowered it."""


def _leaves(path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, Model) and not isinstance(value, Permission):
        for name, inner in value:
            yield from _leaves((*path, name), inner)
    elif isinstance(value, dict):
        yield from (((*path, key), item) for key, item in value.items())
    elif isinstance(value, tuple) and path[0] != "autonomous":
        yield from (((*path, item_name(item)), item) for item in value)
    elif value is not None:
        yield path, value


def settings_of(fleet: FleetView, gee: EffectiveGee) -> list[Setting]:
    provenance = Provenance(fleet, gee)
    fields = dict(gee) | {"model": gee.model or DEFAULT_MODEL, "gee_id": fleet.gee_id(gee.name)}
    fields["objectives"] = tuple(fleet.open_objectives(gee))
    return [
        Setting(path, value, _sources(provenance, path), _capped_from(provenance, path, value))
        for name, field in fields.items()
        if name not in _NOT_SETTINGS
        for path, value in _leaves((name,), field)
    ]


def _sources(provenance: Provenance, path: Path) -> list[SpecLocation]:
    if path[0] == "objectives":
        return [SpecLocation(Key("Objective", path[1]), ("assign",))]
    if kind := {"selected_by": "Guardrail", "policies": "Policy"}.get(path[0]):
        return [SpecLocation(Key(kind, path[1]), ("applies_to",))]
    bound_by = provenance.binding(path[1]) if path[0] == "credentials" else []
    return list(dict.fromkeys([*provenance.of(path), *bound_by]))


def _capped_from(provenance: Provenance, path: Path, value: Any) -> str | None:
    asked: str = value_at(provenance.own_spec, path) if path in LADDER_PATHS.values() else value
    return None if asked == value else asked
