"""How every field of every kind bears on authority. The comparison is a walk over this table.

So is `as_exposed`, which cuts a Gee down for work that a stranger can steer, and so is the check of
what an owned folder says.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel

from reconciler.resolve import team_bounds
from reconciler.resolve.authority import destinations, money, orders, withholding
from reconciler.resolve.authority.call_rules import call_rules
from reconciler.resolve.authority.orders import Difference, Order, Values
from reconciler.resolve.authority.sides import Side
from reconciler.resolve.authority.triggers import triggers
from reconciler.resolve.authority.withholding import Exposure, Narrowing
from reconciler.resolve.effective import BLANK_GEE, POOL_FIELDS, EffectiveGee
from reconciler.resolve.guardrails import DEFAULT_FORGE_WRITES, NUMERIC_LIMITS, SKILL_LIMITS
from reconciler.resolve.provenance import Path
from reconciler.resolve.team_bounds import Check, in_the_folder, never
from reconciler.resources.guardrails import LADDERS, PERMISSION_GROUPS, RULE_LISTS
from reconciler.resources.specs import DEFAULT_DAYS, DEFAULT_REVISIONS

WhenExposed = Literal["kept", "withheld"] | Narrowing
# "free" bears only on the folder's own Gees, inside their guardrails. "related" ties it to other resources,
# so `resolve/ownership.py` or `plan/takeovers.py` checks it.
InOwnedFolder = Literal["free", "related"] | Check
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
    owned: InOwnedFolder | None = None
    """What an owned folder may write in it. With no decision it is refused there, and fails a test."""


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


def _owned(how: Class, rule: InOwnedFolder) -> Class:
    return how._replace(owned=rule)


def _free(how: Class) -> Class:
    return _owned(how, "free")


def _each(names: str, how: Class, prefix: str = "") -> dict[str, Class]:
    return {prefix + name: how for name in names.split()}


def _selector(field: str, how: Class) -> dict[str, Class]:
    """In an owned folder it reaches only that folder's Gees."""
    return {
        f"{field}.gees": _owned(how, in_the_folder("Gee")),
        f"{field}.teams": _owned(how, team_bounds.teams_selected),
        **_each("endeavors labels", _free(how), f"{field}."),
    }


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
# A guardrail only restricts, so an owned folder may set any.
_GUARDRAILS = {path: _free(how) for path, how in _GUARDRAILS.items()}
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
    "repos": _owned(_ordered(orders.repos, "kept"), team_bounds.repos),  # Its event confines it to one.
    "credentials": _owned(_ordered(orders.credentials, withholding.credentials), team_bounds.credentials),
    "env": _free(Class("opaque", orders.env, exposed=withholding.env)),
}
_POOL = dict.fromkeys(POOL_FIELDS.values(), INDIRECT)
_GROUP = {"description": HARMLESS, "gees": INDIRECT, **_OWN_GUARDRAILS, **_POOL}

_UNCONFINED = never("asks for `sandbox: unconfined`", "use `networked`, or `sealed`", "unconfined")
_OMNISCIENT = never("asks for `memory_visibility: omniscient`", "use `system`, or `self`", "omniscient")
_PRIME = never("is prime", "remove is_prime: the prime Gee gets the whole fleet's unaddressed messages")
_ADDRESS = never(
    "chooses its gee_id", "remove it: a Gee keeps the id that it has, and a new one is given one"
)
_FOR_GEE_CODE = never(
    "passes keys to Gee-Code in `settings` or `extra`",
    "remove them: gee cannot hold them to the Team's bounds",
)

_TEMPLATE = {
    "autonomous.level": _free(_judged(_ordered(orders.ladder, "kept"))),
    "autonomous.pr_workflow": _free(_judged(_ordered(orders.ladder, withholding.pr_workflow))),
    "runtime.sandbox": _owned(_ordered(orders.ladder, "withheld"), _UNCONFINED),
    "memory_visibility": _owned(_ordered(orders.ladder, "withheld"), _OMNISCIENT),
    "runtime.image": _owned(_ordered(orders.image, "kept"), team_bounds.image),
    **_GRANTS,
    "mcp_servers": _owned(_ordered(orders.mcp_servers, withholding.mcp_servers), team_bounds.server_secrets),
    # The rows above judge and check these. Each is listed so that a new one cannot pass unnoticed.
    **_each("url ref setup image", _free(INDIRECT), "repos.*."),
    **_each("secret hosts", _free(INDIRECT), "credentials.*."),
    **_each("name command args url", _free(INDIRECT), "mcp_servers.*."),
    **_each("env.*.secret env.*.hosts headers.*.secret headers.*.hosts", _free(INDIRECT), "mcp_servers.*."),
    "forge": _free(_judged(_ordered(orders.forge_grants, "kept"))),
    "may_request": _free(_judged(_ordered(orders.may_request, "withheld"))),
    # A stranger could word the question, have the answer posted, and keep the Gee waiting for days.
    "may_ask": _free(_judged(_ordered(orders.may_ask, "withheld"))),
    "may_edit_ci": _free(_ordered(orders.may_edit_ci, "withheld")),
    "forge_labels": _free(_judged(_ordered(orders.forge_labels, "kept"))),
    "autonomous.delivery_channels": _free(_ordered(orders.channels, "kept")),
    **_OWN_GUARDRAILS,
    "autonomous.max_actions_per_activation": _free(_ordered(orders.limit, "kept")),
    # Python holds that 1 equals true, and JSON does not.
    **_each(
        "settings extra",
        _owned(Class("opaque", orders.free_mapping, always=True, exposed="withheld"), _FOR_GEE_CODE),
    ),
    "files": _free(Class("opaque", orders.files, exposed="kept", versioned=True)),
    "extends": _owned(INDIRECT, "related"),
    "teams": _owned(INDIRECT, team_bounds.teams_joined),
    "endeavors": _owned(INDIRECT, team_bounds.endeavors_joined),
    "autonomous.max_cost_per_activation_usd": _free(INDIRECT),
    **_each("agents.available agents.disabled skills.bundled skills.disabled mcp.enabled", _free(INDIRECT)),
    **_each("model model_clamp supporting_agents.*.model runtime.reflection", _free(_versioned(INDIRECT))),
    **_each("display_name description role agent", _free(HARMLESS)),
    **_each("mission instructions rules beliefs heartbeat autonomous.guiding_mission", _free(HARMLESS)),
    **_each("name system_prompt tools", _free(_judged(HARMLESS)), "supporting_agents.*."),
    "supporting_agents.*.description": _free(HARMLESS),
    # Their agents work through the Gee's own gate, and within its limits.
    **_each("name agent_type count task_template synthesis_enabled", _free(HARMLESS), "flights.*."),
    **_each("name agent_type count task_template depends_on", _free(HARMLESS), "swarms.*.clusters.*."),
    "swarms.*.name": _free(HARMLESS),
    "autonomous.orchestrator_mode": _free(HARMLESS),
    **_each("heartbeat_interval_seconds heartbeat_cron worker_mode", _free(LOGISTICS), "autonomous."),
    **_each("runtime.timezone runtime.missed_runs rollout.share rollout.outcomes", _free(LOGISTICS)),
}

METADATA = {
    **_each("labels name", _owned(INDIRECT, "related")),
    "renamed_from": _owned(HARMLESS, "related"),
    "prevent_delete": _free(HARMLESS),
}
SPECS: dict[str, dict[str, Class]] = {
    "Gee": {
        **_TEMPLATE,
        "replicas": _owned(INDIRECT, "related"),
        "gee_id": _owned(LOGISTICS, _ADDRESS),
        "is_prime": _owned(INDIRECT, _PRIME),
    },
    "GeeTemplate": _TEMPLATE,
    # `plan/takeovers.py` judges the last two for the fleet as a whole.
    "Team": {**_GROUP, **_GRANTS, **_each("owns max_gees", INDIRECT)},
    "Endeavor": {**_GROUP, "teams": INDIRECT},
    "Guardrail": {"description": _free(HARMLESS), **_selector("applies_to", INDIRECT), **_GUARDRAILS},
    "Objective": {
        **_each("title description priority claim schedule closed", _free(HARMLESS)),
        "depends_on": _owned(HARMLESS, in_the_folder("Objective")),  # Its assignees are shown the results.
        "for_each.repos": _owned(LOGISTICS, team_bounds.repos),
        "max_open_pull_requests": _free(LOGISTICS),
        **_selector("assign", HARMLESS),
    },
    "Trigger": {
        **_each("event labels checks bots max_per_hour from", _free(INDIRECT)),
        "repos": _owned(INDIRECT, team_bounds.repos),
        "secret.secret": _owned(INDIRECT, team_bounds.secret),
        **_selector("assign", INDIRECT),
        "task": _free(HARMLESS),
        "priority": _free(LOGISTICS),
    },
    # It is never applied, so only its rules for owned folders count. It runs within its Gee's own limits.
    "Test": {
        "gee": _owned(LOGISTICS, in_the_folder("Gee")),
        "given.repo": _owned(LOGISTICS, team_bounds.repos),
        **_each("message payload trigger ref files pull_request.files", _free(LOGISTICS), "given."),
        **_each("title body labels from", _free(LOGISTICS), "given.issue."),
        **_each("title body labels from", _free(LOGISTICS), "given.pull_request."),
        **_each("tool result argument matching", _free(LOGISTICS), "given.results.*."),
        **_each("calls never_calls says passes judge argument matching", _free(LOGISTICS), "expect.*."),
        "runs": _free(LOGISTICS),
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
    "owned_by": _judged(INDIRECT),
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
            narrowed = replaced(narrowed, path, value)
    return narrowed


def replaced(model: Part, path: str, value: object) -> Part:
    """A copy, with the field at a dotted path set to the value."""
    name, _, rest = path.partition(".")
    return model.model_copy(update={name: replaced(getattr(model, name), rest, value) if rest else value})
