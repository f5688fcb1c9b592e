"""The parts of a change that no replay can judge: every field and kind that is not listed here."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from reconciler.resolve.effective import POOL_FIELDS, EffectiveGee
from reconciler.resolve.guardrails import COST_LIMIT, COST_SETTING, intersect
from reconciler.resolve.provenance import Path, value_at
from reconciler.resolve.view import FleetView
from reconciler.resources.base import Model
from reconciler.resources.guardrails import Permission
from reconciler.resources.kinds import Key


def _always(old: Any, new: Any) -> bool:
    return True


def _fewer(old: Any, new: Any) -> bool:
    return all(item in old for item in new)


def _narrower(old: Permission, new: Permission) -> bool:
    """A model is not offered what it may not use, so no record says what it would do with more."""
    return intersect(old, new).model_dump() == intersect(new, new).model_dump()


def _lower(old: float, new: float) -> bool:
    """A start that a limit put off leaves no record."""
    return new <= old


def _lower_pools(old: dict[str, float], new: dict[str, float]) -> bool:
    return all(pool in new and new[pool] <= cap for pool, cap in old.items())


_LIMITS, _PERMISSIONS = "guardrails.resource_limits", "guardrails.permissions"
# Each field of a resolved Gee that is replayed, with the changes to it that the records can answer for.
REPLAYED: dict[str, Callable[[Any, Any], bool]] = {
    **{f"{_PERMISSIONS}.{group}": _narrower for group in ("tools", "skills", "agents", "mcp_servers")},
    f"{_PERMISSIONS}.hosts": _always,
    "guardrails.call_rules": _always,
    f"{_LIMITS}.{COST_LIMIT}": _always,
    f"{_LIMITS}.max_api_calls_per_activation": _always,
    f"{_LIMITS}.max_files_written_per_activation": _always,
    f"{_LIMITS}.max_seconds_per_activation": _always,
    f"{_LIMITS}.forge_writes": _always,
    f"{_LIMITS}.max_cost_usd_per_day": _lower,
    f"{_LIMITS}.max_activations_per_hour": _lower,
    **dict.fromkeys(POOL_FIELDS, _lower_pools),
    "autonomous.max_actions_per_activation": _always,
    "autonomous.level": lambda old, new: old != "none",
    "autonomous.pr_workflow": lambda old, new: new == "off",
    "runtime.sandbox": lambda old, new: (old, new) == ("networked", "sealed"),
    "may_request": lambda old, new: not new,
    "may_ask": lambda old, new: not new,
    **dict.fromkeys(("forge", "forge_labels", "mcp_servers"), _fewer),
}
# These do nothing but through other fields of the resolved Gee.
FOLDED_IN = (
    *("declared_as", "templates", "selected_by", "policies", "agents", "skills", "mcp"),
    *("guardrails.ceilings", f"autonomous.{COST_SETTING}"),
)
_RESOLVED_KINDS = ("Gee", "GeeTemplate", "Guardrail", "Policy")
_GRANTS = ("credentials", "env", *POOL_FIELDS.values())
# The fields of other kinds that do nothing but through resolved Gees.
_RESOLVED_FIELDS = {
    "Team": ("gees", "guardrails", "repos", *_GRANTS),
    "Endeavor": ("gees", "guardrails", "teams", *_GRANTS),
}
# Some names say little without the field that holds them.
_NAMED_WITH_PARENT = ("permissions", "skill_creation", "retention", "sms")


def changed_fields(
    old: Any, new: Any, skipped: Collection[str] = FOLDED_IN, path: Path = ()
) -> Iterator[Path]:
    if old == new or ".".join(path) in skipped:
        return
    whole = ".".join(path) in REPLAYED or isinstance(old, Permission)
    if isinstance(old, Model) and type(old) is type(new) and not whole:
        for name in type(old).model_fields:
            yield from changed_fields(getattr(old, name), getattr(new, name), skipped, (*path, name))
    elif to_jsonable_python(old, bytes_mode="hex") != to_jsonable_python(new, bytes_mode="hex"):
        yield path


def _name(path: Path) -> str:
    return ".".join(path[-2:]) if path[-2:-1] and path[-2] in _NAMED_WITH_PARENT else path[-1]


def unknown_in_gee(old: EffectiveGee, new: EffectiveGee) -> Iterator[str]:
    for path in changed_fields(old, new):
        is_replayed = REPLAYED.get(".".join(path))
        if not (is_replayed and is_replayed(value_at(old, path), value_at(new, path))):
            yield _name(path)


def unknown_in_shared(before: FleetView, after: FleetView) -> Iterator[str]:
    """Of the resources that are not Gees."""
    for path in changed_fields(before.settings, after.settings, _GRANTS):
        yield f"the Fleet's {_name(path)}"
    for key in sorted({*before.shared, *after.shared}):
        if key.kind not in (*_RESOLVED_KINDS, "Fleet") and _differs(key, before, after):
            yield str(key)


def _differs(key: Key, before: FleetView, after: FleetView) -> bool:
    if key not in before.resources or key not in after.resources:
        return key.kind not in _RESOLVED_FIELDS  # A group that comes or goes shows in its members.
    return any(changed_fields(before.spec(key), after.spec(key), _RESOLVED_FIELDS.get(key.kind, ())))
