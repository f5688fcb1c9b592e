"""The fields that came after the first stored format.

Such a field is stored only where it is used. So adding one changes no digest and no file in a home, and an
upgrade shows no diff. In return, its default can never change.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, get_args

from reconciler.resolve.effective import EffectiveGee
from reconciler.resources import base, files, gee, guardrails, kinds, repos, specs
from reconciler.resources.base import Model

# Never add to this: whatever it lacks is a later field.
_FIRST_FIELDS: dict[type, str] = {
    base.Secret: "secret",
    files.Blob: "text base64 executable",
    repos.Repo: "url ref setup",
    guardrails.Permission: "mode items",
    guardrails.Permissions: "tools skills agents mcp_servers",
    guardrails.SkillCreation: "max_per_activation max_per_day require_approval",
    guardrails.ResourceLimits: """max_api_calls_per_activation max_files_written_per_activation
        max_emails_per_activation max_cost_usd_per_activation max_cost_usd_per_day max_activations_per_hour
        max_seconds_per_activation skill_creation""",
    guardrails.Ceilings: "level pr_workflow sandbox memory_visibility",
    guardrails.Guardrails: "never_do always_do protected_paths resource_limits permissions ceilings",
    gee.Autonomous: """level heartbeat_interval_seconds heartbeat_cron guiding_mission
        max_actions_per_activation max_cost_per_activation_usd delivery_channels worker_mode orchestrator_mode
        pr_workflow""",
    gee.Runtime: "timezone missed_runs sandbox",
    gee.AgentFilter: "available disabled",
    gee.SkillFilter: "bundled disabled",
    gee.McpFilter: "enabled",
    gee.SupportingAgent: "name description system_prompt model",
    gee.McpServer: "name command args env",
    gee.Profile: """display_name description role model model_clamp agent memory_visibility mission
        instructions rules beliefs heartbeat teams endeavors repos credentials guardrails autonomous runtime
        agents skills mcp supporting_agents mcp_servers settings extra files""",
    gee.TemplateSpec: "extends",
    gee.GeeSpec: "gee_id is_prime replicas",
    EffectiveGee: "name declared_as labels gee_id is_prime templates direct_endeavors selected_by pools",
    specs.Selection: "gees teams endeavors labels",
    specs.GroupSpec: "description gees guardrails shared_max_cost_usd_per_day",
    specs.TeamSpec: "repos credentials",
    specs.EndeavorSpec: "teams",
    specs.GuardrailSpec: "applies_to description",
    specs.ObjectiveSpec: "title description priority assign claim schedule closed",
    specs.Price: "input output",
    specs.ModelAlias: "id usd_per_mtok",
    specs.Notification: "url events",
    specs.FleetSpec: """owner timezone guidance credentials shared_max_cost_usd_per_day
        max_concurrent_activations models notify""",
    kinds.Metadata: "name labels prevent_delete renamed_from",
    kinds.Resource: "apiVersion kind metadata spec",
}


class _Field(NamedTuple):
    name: str
    later: bool
    default: Any


def _models_in(annotation: Any) -> Iterator[type[Model]]:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


@cache
def _watched(model: type[Model]) -> tuple[_Field, ...]:
    """Its later fields, and those that can hold one. Looking only at these keeps a large fleet quick."""
    first = {name for parent in model.__mro__ for name in _FIRST_FIELDS.get(parent, "").split()}
    return tuple(
        _Field(name, name not in first, field.get_default(call_default_factory=True))
        for name, field in model.model_fields.items()
        if name not in first or any(map(_watched, _models_in(field.annotation)))
    )


def _entries(value: Any) -> Iterable[tuple[Any, Any]]:
    return value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, tuple) else ()


def unused(value: Any) -> dict[Any, Any]:
    """The later fields that are at their defaults, at any depth, as `exclude` for a dump."""
    if not isinstance(value, Model):
        return {key: inner for key, item in _entries(value) if (inner := unused(item))}
    found: dict[Any, Any] = {}
    for name, later, default in _watched(type(value)):
        held = getattr(value, name)
        if inner := (later and held == default) or (held and unused(held)):
            found[name] = inner
    return found
