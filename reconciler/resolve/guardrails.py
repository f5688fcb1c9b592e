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


def _lowest(left: Any, right: Any) -> Any:
    return right if left is None else left if right is None else min(left, right)


def lower_rung(ladder: str, left: Rung, right: Rung | None) -> Rung:
    if left is None or right is None:
        return right or left
    return min(left, right, key=LADDERS[ladder].index)


def intersect(left: Permission, right: Permission) -> Permission:
    """In one spelling: `only` with no items is `none`, and `exclude` with none is `all`."""
    if left is right and left.mode == "all":
        return left
    form = type(left)
    denied = frozenset(left.denied + right.denied)
    lists = [
        frozenset(each.items) for each in (left, right) if not each.open_ended and ANY_NAME not in each.items
    ]
    if not lists and not denied and form is HostPermission and {left.mode, right.mode} != {"all"}:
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
def _meet_limits(left: ResourceLimits, right: ResourceLimits) -> ResourceLimits:
    mine, theirs = left.skill_creation, right.skill_creation
    if mine is not theirs:
        mine = SkillCreation(
            require_approval=mine.require_approval or theirs.require_approval,
            **{name: _lowest(getattr(mine, name), getattr(theirs, name)) for name in SKILL_LIMITS},
        )
    lowest = {name: _lowest(getattr(left, name), getattr(right, name)) for name in NUMERIC_LIMITS}
    writes, others = left.forge_writes, right.forge_writes
    if writes is not others:
        writes = ForgeWrites(**{name: _lowest(most, getattr(others, name)) for name, most in writes})
    return ResourceLimits(skill_creation=mine, forge_writes=writes, **lowest)


@lru_cache(maxsize=1024)
def _meet_permissions(left: Permissions, right: Permissions) -> Permissions:
    return Permissions(
        **{name: intersect(getattr(left, name), getattr(right, name)) for name in PERMISSION_GROUPS}
    )


@lru_cache(maxsize=1024)
def _meet_ceilings(left: Ceilings, right: Ceilings) -> Ceilings:
    return Ceilings(**{name: lower_rung(name, getattr(left, name), getattr(right, name)) for name in LADDERS})


def meet(left: Guardrails, right: Guardrails) -> Guardrails:
    rules = {name: getattr(left, name) + getattr(right, name) for name in (*RULE_LISTS, "call_rules")}
    return Guardrails(
        resource_limits=_meet_limits(left.resource_limits, right.resource_limits),
        permissions=_meet_permissions(left.permissions, right.permissions),
        ceilings=_meet_ceilings(left.ceilings, right.ceilings),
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
