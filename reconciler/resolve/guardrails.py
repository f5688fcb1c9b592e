"""The meet of guardrails: associative, commutative and idempotent, so resolution is a fold."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar

from reconciler.resources.gee import Profile
from reconciler.resources.guardrails import (
    ANY_NAME,
    EVERYTHING,
    LADDERS,
    PERMISSION_GROUPS,
    RULE_LISTS,
    Ceilings,
    ForgeWrites,
    Guardrails,
    HostPermission,
    Permission,
    Permissions,
    ResourceLimits,
    SkillCreation,
)
from reconciler.resources.tools import FORGE_TOOLS

COST_LIMIT = "max_cost_usd_per_activation"
COST_SETTING = "max_cost_per_activation_usd"
DEFAULT_LIMITS = {
    COST_LIMIT: 5.0,
    "max_cost_usd_per_day": 20.0,
    "max_activations_per_hour": 12,
    "max_seconds_per_activation": 1800,
}
NUMERIC_LIMITS = tuple(name for name in ResourceLimits.model_fields if name.startswith("max_"))
DEFAULT_FORGE_WRITES = {"comments": 1, "reviews": 1, "issues": 1, "labels": 3}
SKILL_LIMITS = ("max_per_activation", "max_per_day")
# Each filter: the permission group that it narrows, its path in a Gee's spec, and how its names count.
FILTERS = (
    ("agents", ("agents", "available"), "only"),
    ("agents", ("agents", "disabled"), "exclude"),
    ("skills", ("skills", "bundled"), "only"),
    ("skills", ("skills", "disabled"), "exclude"),
    ("mcp_servers", ("mcp", "enabled"), "only"),
)

Rung = TypeVar("Rung", bound=str | None)


def _lowest(one: Any, other: Any) -> Any:
    return other if one is None else one if other is None else min(one, other)


def lower_rung(ladder: str, one: Rung, other: Rung | None) -> Rung:
    if one is None or other is None:
        return other or one
    return min(one, other, key=LADDERS[ladder].index)


def intersect(one: Permission, other: Permission) -> Permission:
    """In one spelling: `only` with no items is `none`, and `exclude` with none is `all`."""
    if one is other and one.mode == "all":
        return one
    form = type(one)
    denied = frozenset(one.denied + other.denied)
    lists = [
        frozenset(each.items) for each in (one, other) if not each.open_ended and ANY_NAME not in each.items
    ]
    if not lists and not denied and form is HostPermission and {one.mode, other.mode} != {"all"}:
        lists = [frozenset({ANY_NAME})]  # Any host at the web's ports is less than `all`.
    if not lists:
        return form.model_construct(mode="exclude" if denied else "all", items=tuple(sorted(denied)))
    allowed = sorted(
        item
        for item in set().union(*lists)
        if all(form.among(items, item) for items in lists) and not form.among(denied, item)
    )
    wildcards = frozenset(filter(form.is_wildcard, allowed))
    but = tuple(sorted(item for item in denied if form.among(wildcards, item))) if wildcards else None
    return form.model_construct(mode="only" if allowed else "none", items=tuple(allowed), but=but)


def as_one_list(permission: Permission, known: Iterable[str] = ()) -> Permission:
    """The nearest tighter set that a mode and items can say.

    A wildcard with exceptions gives way to the `known` names that it allows.
    """
    if permission.but is None:
        return permission
    form = type(permission)
    cut = {item for item in permission.items for out in permission.but if form.among((item,), out)}
    items = frozenset(permission.items) - cut
    items |= {name for name in known if permission.allows(name) and not form.among(items, name)}
    return form.model_construct(mode="only" if items else "none", items=tuple(sorted(items)))


# Most Gees share these results, which at 10,000 saves time and memory.
@lru_cache(maxsize=1024)
def _meet_limits(one: ResourceLimits, other: ResourceLimits) -> ResourceLimits:
    mine, theirs = one.skill_creation, other.skill_creation
    if mine is not theirs:
        mine = SkillCreation(
            require_approval=mine.require_approval or theirs.require_approval,
            **{name: _lowest(getattr(mine, name), getattr(theirs, name)) for name in SKILL_LIMITS},
        )
    lowest = {name: _lowest(getattr(one, name), getattr(other, name)) for name in NUMERIC_LIMITS}
    writes, others = one.forge_writes, other.forge_writes
    if writes is not others:
        writes = ForgeWrites(**{name: _lowest(most, getattr(others, name)) for name, most in writes})
    return ResourceLimits(skill_creation=mine, forge_writes=writes, **lowest)


@lru_cache(maxsize=1024)
def _meet_permissions(one: Permissions, other: Permissions) -> Permissions:
    return Permissions(
        **{name: intersect(getattr(one, name), getattr(other, name)) for name in PERMISSION_GROUPS}
    )


@lru_cache(maxsize=1024)
def _meet_ceilings(one: Ceilings, other: Ceilings) -> Ceilings:
    return Ceilings(**{name: lower_rung(name, getattr(one, name), getattr(other, name)) for name in LADDERS})


def meet(one: Guardrails, other: Guardrails) -> Guardrails:
    rules = {name: getattr(one, name) + getattr(other, name) for name in (*RULE_LISTS, "call_rules")}
    return Guardrails(
        resource_limits=_meet_limits(one.resource_limits, other.resource_limits),
        permissions=_meet_permissions(one.permissions, other.permissions),
        ceilings=_meet_ceilings(one.ceilings, other.ceilings),
        **rules,
    )


def filter_permission(spec: Profile, path: tuple[str, str], mode: Any) -> Permission:
    names = getattr(getattr(spec, path[0]), path[1])
    unset = names is None or (mode == "exclude" and not names)
    return EVERYTHING if unset else Permission(mode=mode, items=names)


def own_limits(spec: Profile) -> dict[str, Any]:
    """The limits that have defaults. Those belong to the Gee's own scope, so no team can raise them."""
    declared = {name: getattr(spec.guardrails.resource_limits, name) for name in DEFAULT_LIMITS}
    if COST_SETTING in spec.autonomous.model_fields_set:
        declared[COST_LIMIT] = _lowest(declared[COST_LIMIT], spec.autonomous.max_cost_per_activation_usd)
    return {name: DEFAULT_LIMITS[name] if value is None else value for name, value in declared.items()}


def own_forge_writes(spec: Profile) -> dict[str, int | None]:
    """These have defaults only for what is granted, so that other Gees' files gain no key."""
    granted = {limit for grant, limit in FORGE_TOOLS.values() if grant in spec.forge}
    declared = spec.guardrails.resource_limits.forge_writes
    return {
        name: DEFAULT_FORGE_WRITES[name] if most is None and name in granted else most
        for name, most in declared
    }


def own_guardrails(spec: Profile) -> Guardrails:
    """A Gee's own scope: its guardrails, with its defaults and its filters."""
    permissions = spec.guardrails.permissions
    for group, path, mode in FILTERS:
        if (narrower := filter_permission(spec, path, mode)) is not EVERYTHING:
            permissions = permissions.model_copy(
                update={group: intersect(getattr(permissions, group), narrower)}
            )
    limits = spec.guardrails.resource_limits.model_copy(update=own_limits(spec))
    if spec.forge:
        limits = limits.model_copy(update={"forge_writes": ForgeWrites(**own_forge_writes(spec))})
    return spec.guardrails.model_copy(update={"resource_limits": limits, "permissions": permissions})
