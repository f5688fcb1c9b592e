"""How every field of every kind bears on authority. The comparison is a walk over this table.

So is `as_exposed`, which cuts a Gee down for work that a stranger can steer.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel

from reconciler.resolve.authority import destinations, money, orders, withholding
from reconciler.resolve.authority.call_rules import call_rules
from reconciler.resolve.authority.orders import Difference, Order, Values
from reconciler.resolve.authority.sides import Side
from reconciler.resolve.authority.triggers import triggers
from reconciler.resolve.authority.withholding import Exposure, Narrowing
from reconciler.resolve.effective import BLANK_GEE, POOL_FIELDS, EffectiveGee
from reconciler.resolve.guardrails import DEFAULT_FORGE_WRITES, NUMERIC_LIMITS, SKILL_LIMITS
from reconciler.resolve.provenance import Path
from reconciler.resources.guardrails import LADDERS, PERMISSION_GROUPS, RULE_LISTS
from reconciler.resources.specs import DEFAULT_DAYS, DEFAULT_REVISIONS

WhenExposed = Literal["kept", "withheld"] | Narrowing
Part = TypeVar("Part", bound=BaseModel)


class Class(NamedTuple):
    name: Literal["ordered", "harmless", "opaque"]
    order: Order | None = None
    """It judges the field, and all that is inside it."""
    always: bool = False
    """Whether to ask the order even when the two values are equal."""
    exposed: WhenExposed | None = None
    """What an exposed activation has of it. A grant with no decision is withheld, and fails a test."""
    judged: bool = False
    """Whether `judge` reads it. A replay takes Gees for alike if they agree in all such fields."""
    versioned: bool = False
    """Whether it is part of a Gee's version: it shapes behaviour, and is not authority."""


HARMLESS = Class("harmless", versioned=True)
# It says when or for whom work is done, and not how.
LOGISTICS = Class("harmless")
# It counts by what it does to a Gee's effective values, which have their own entries.
INDIRECT = Class("ordered")


def _ordered(order: Order, exposed: WhenExposed | None = None) -> Class:
    return Class("ordered", order, exposed=exposed)


def _judged(how: Class) -> Class:
    return how._replace(judged=True)


def _versioned(how: Class) -> Class:
    return how._replace(versioned=True)


def _each(names: str, how: Class, prefix: str = "") -> dict[str, Class]:
    return {prefix + name: how for name in names.split()}


def _selector(field: str, how: Class) -> dict[str, Class]:
    return _each("gees teams endeavors labels", how, f"{field}.")


_GUARDRAILS = {
    **{f"permissions.{group}": _ordered(orders.permission) for group in PERMISSION_GROUPS},
    "permissions.hosts": _ordered(orders.while_it_has(orders.reaches_hosts, orders.hosts)),
    "permissions.mcp_servers": _ordered(orders.while_it_has(attrgetter("mcp_servers"), orders.permission)),
    "permissions.agents": _ordered(
        orders.while_it_has(lambda gee: not gee.refusal("Task"), orders.permission)
    ),
    "permissions.skills": _ordered(
        orders.while_it_has(lambda gee: not gee.refusal("Skill"), orders.permission)
    ),
    "call_rules": _ordered(call_rules, withholding.call_rules),
    **dict.fromkeys(RULE_LISTS, _ordered(orders.rules)),
    "protected_paths": _ordered(orders.protected_paths),
    **{f"resource_limits.{name}": _ordered(orders.limit) for name in NUMERIC_LIMITS},
    **{f"resource_limits.skill_creation.{name}": _ordered(orders.limit) for name in SKILL_LIMITS},
    **{
        f"resource_limits.forge_writes.{name}": _ordered(orders.forge_writes) for name in DEFAULT_FORGE_WRITES
    },
    "resource_limits.skill_creation.require_approval": _ordered(orders.skill_approval),
    **{f"ceilings.{name}": INDIRECT for name in LADDERS},
}
_ON_CALLS = (
    "permissions.",
    "call_rules",
    "resource_limits.forge_writes.",
    "resource_limits.max_files_written",
)
# A guardrail only restricts, so it binds an exposed activation too.
_OWN_GUARDRAILS = {
    f"guardrails.{path}": how._replace(exposed=how.exposed or "kept", judged=path.startswith(_ON_CALLS))
    for path, how in _GUARDRAILS.items()
}
_GRANTS = {
    "repos": _ordered(orders.repos, "kept"),  # Its event confines it to one.
    "credentials": _ordered(orders.credentials, withholding.credentials),
    "env": Class("opaque", orders.env, exposed=withholding.env),
}
_POOL = dict.fromkeys(POOL_FIELDS.values(), INDIRECT)
_GROUP = {"description": HARMLESS, "gees": INDIRECT, **_OWN_GUARDRAILS, **_POOL}

_TEMPLATE = {
    "autonomous.level": _judged(_ordered(orders.ladder, "kept")),
    "autonomous.pr_workflow": _judged(_ordered(orders.ladder, withholding.pr_workflow)),
    **_each("runtime.sandbox memory_visibility", _ordered(orders.ladder, "withheld")),
    **_GRANTS,
    "mcp_servers": _ordered(orders.mcp_servers, withholding.mcp_servers),
    "forge": _judged(_ordered(orders.forge_grants, "kept")),
    "may_request": _judged(_ordered(orders.may_request, "withheld")),
    # A stranger could word the question, have the answer posted, and keep the Gee waiting for days.
    "may_ask": _judged(_ordered(orders.may_ask, "withheld")),
    "may_edit_ci": _ordered(orders.may_edit_ci, "withheld"),
    "forge_labels": _judged(_ordered(orders.forge_labels, "kept")),
    "autonomous.delivery_channels": _ordered(orders.channels, "kept"),
    **_OWN_GUARDRAILS,
    "autonomous.max_actions_per_activation": _ordered(orders.limit, "kept"),
    # Python holds that 1 equals true, and JSON does not.
    **_each("settings extra", Class("opaque", orders.free_mapping, always=True, exposed="withheld")),
    "files": Class("opaque", orders.files, exposed="kept", versioned=True),
    **_each("extends teams endeavors autonomous.max_cost_per_activation_usd", INDIRECT),
    **_each("agents.available agents.disabled skills.bundled skills.disabled mcp.enabled", INDIRECT),
    **_each("model model_clamp supporting_agents.*.model runtime.reflection", _versioned(INDIRECT)),
    **_each("display_name description role agent", HARMLESS),
    **_each("mission instructions rules beliefs heartbeat autonomous.guiding_mission", HARMLESS),
    **_each("name system_prompt tools", _judged(HARMLESS), "supporting_agents.*."),
    "supporting_agents.*.description": HARMLESS,
    # Their agents work through the Gee's own gate, and within its limits.
    **_each("name agent_type count task_template synthesis_enabled", HARMLESS, "flights.*."),
    **_each("name agent_type count task_template depends_on", HARMLESS, "swarms.*.clusters.*."),
    "swarms.*.name": HARMLESS,
    "autonomous.orchestrator_mode": HARMLESS,
    **_each("heartbeat_interval_seconds heartbeat_cron worker_mode", LOGISTICS, "autonomous."),
    **_each("runtime.timezone runtime.missed_runs", LOGISTICS),
}

METADATA = {"labels": INDIRECT, "name": INDIRECT, **_each("prevent_delete renamed_from", HARMLESS)}
SPECS: dict[str, dict[str, Class]] = {
    "Gee": {**_TEMPLATE, "replicas": INDIRECT, "gee_id": LOGISTICS, "is_prime": INDIRECT},
    "GeeTemplate": _TEMPLATE,
    "Team": {**_GROUP, **_GRANTS},
    "Endeavor": {**_GROUP, "teams": INDIRECT},
    "Guardrail": {"description": HARMLESS, **_selector("applies_to", INDIRECT), **_GUARDRAILS},
    "Objective": {
        **_each("title description priority claim schedule closed depends_on", HARMLESS),
        **_each("for_each.repos max_open_pull_requests", LOGISTICS),
        **_selector("assign", HARMLESS),
    },
    "Trigger": {
        **_each("event repos labels checks bots secret.secret max_per_hour from", INDIRECT),
        **_selector("assign", INDIRECT),
        "task": HARMLESS,
        "priority": LOGISTICS,
    },
    "Fleet": {
        **_POOL,
        **_each("credentials.*.secret credentials.*.hosts env", INDIRECT),
        "models": Class("ordered", money.models, always=True),
        "side_model": INDIRECT,
        "timezone": _ordered(money.budget_day),
        "notify": Class("ordered", destinations.notify, always=True),
        "sms": Class("ordered", orders.texts, always=True),
        # `people.py` judges these for the fleet as a whole.
        **_each("role users groups", INDIRECT, "access.*."),
        **_selector("access.*.gees", INDIRECT),
        "retention.days": _ordered(orders.retention(DEFAULT_DAYS)),
        "retention.revisions": _ordered(orders.retention(DEFAULT_REVISIONS)),
        "guidance": HARMLESS,
        **_each("owner max_concurrent_activations", LOGISTICS),
    },
}
# What every other kind comes down to: a resolved Gee, and the Fleet that it runs in.
RESOLVED_GEE = {
    **SPECS["Gee"],
    **dict.fromkeys(POOL_FIELDS, _ordered(money.pools, "kept")),
    "triggers": _ordered(triggers, "kept"),
}
_COMPARED = {"gee": RESOLVED_GEE, "fleet.settings": SPECS["Fleet"]}


@cache
def _checks() -> list[tuple[tuple[str, ...], "attrgetter[object]", Order, bool]]:
    return [
        (tuple(path.split(".")), attrgetter(f"{holder}.{path}"), how.order, how.always)
        for holder, table in _COMPARED.items()
        for path, how in table.items()
        if how.order
    ]


def differences(before: Side, after: Side, only: Collection[Path] = ()) -> Iterator[Difference]:
    for path, read, order, always in _checks():
        if only and path not in only:
            continue
        old, new = read(before), read(after)
        if old != new or (always and old):
            yield from order(Values(path, old, new, before, after))


@cache
def judged_fields() -> dict[str, Any]:
    """All that `judge` reads of a Gee, but for the name in its reasons, as `include` for a dump."""
    return _as_tree(path for path, how in RESOLVED_GEE.items() if how.judged)


@cache
def versioned_fields(kind: str) -> dict[str, Any]:
    """What a Gee, a Trigger or the Fleet adds to a Gee's version, as `include` for a dump."""
    return _as_tree(path for path, how in SPECS[kind].items() if how.versioned)


def _as_tree(paths: Iterable[str]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for path in paths:
        *parents, name = path.partition(".*")[0].split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[name] = True
    return tree


def as_exposed(gee: EffectiveGee, exposure: Exposure) -> EffectiveGee:
    """The Gee with only the grants whose rows let an exposed activation have them."""
    narrowed = gee
    for path, how in RESOLVED_GEE.items():
        if how.order and how.exposed != "kept":
            value = how.exposed(gee, exposure) if callable(how.exposed) else attrgetter(path)(BLANK_GEE)
            narrowed = _replaced(narrowed, path, value)
    return narrowed


def _replaced(model: Part, path: str, value: object) -> Part:
    name, _, rest = path.partition(".")
    return model.model_copy(update={name: _replaced(getattr(model, name), rest, value) if rest else value})
