"""Which model a name stands for, and which of the Fleet's prices are that model's."""

import re

from reconciler.resources.gee import DEFAULT_MODEL, Profile
from reconciler.resources.guardrails import Guardrails, Permission
from reconciler.resources.specs import FleetSpec, ModelAlias, Price

# The newest of each family that has a published price.
ALIASES = {"sonnet": "claude-sonnet-5-5", "opus": "claude-opus-5-5", "haiku": "claude-haiku-5-5"}
_UNDECLARED = ModelAlias.model_construct()
_SNAPSHOT = re.compile(r"[-@](\d{8}|latest)$")


def declared(settings: FleetSpec, name: str) -> ModelAlias:
    return settings.models.get(name, _UNDECLARED)


def model_id(settings: FleetSpec, name: str) -> str:
    """From one of the Fleet's `models`, an alias of ours, or an id."""
    target = declared(settings, name).id or name
    return ALIASES.get(target, target)


def family(settings: FleetSpec, name: str) -> str:
    """Its id without a date, since a dated snapshot is the same model."""
    return _SNAPSHOT.sub("", model_id(settings, name))


def fleet_prices(settings: FleetSpec, name: str) -> dict[str, Price]:
    """What the Fleet says that this model costs, under any of its names."""
    return {
        other: alias.usd_per_mtok
        for other, alias in settings.models.items()
        if alias.usd_per_mtok and family(settings, other) == family(settings, name)
    }


def model_name(gee: Profile, wanted: str | None = None) -> str:
    """The Gee's own model, or the one wanted. A clamp overrides both."""
    return gee.model_clamp or wanted or gee.model or DEFAULT_MODEL


def named_models(gee: Profile) -> dict[str, tuple[str, ...]]:
    """Those that it works with, each with the field that names it. A clamp puts the others out of reach."""
    if gee.model_clamp:
        return {gee.model_clamp: ("model_clamp",)}
    agents = (agent for agent in gee.supporting_agents if agent.own_model)
    named = {str(agent.own_model): ("supporting_agents", agent.name, "model") for agent in agents}
    return {**named, model_name(gee): ("model",)}


def may_call(settings: FleetSpec, gee: Profile, name: str) -> bool:
    """For a resolved Gee."""
    return gee.guardrails.permissions.models.allows(family(settings, name))


def by_id(settings: FleetSpec, models: Permission) -> Permission:
    """With ids in place of aliases, so that no second name for a model gets round a denial."""
    return models.model_copy(update={"items": tuple(sorted({family(settings, one) for one in models.items}))})


def with_model_ids(settings: FleetSpec, guardrails: Guardrails) -> Guardrails:
    permissions = guardrails.permissions
    if not permissions.models.items:
        return guardrails
    permissions = permissions.model_copy(update={"models": by_id(settings, permissions.models)})
    return guardrails.model_copy(update={"permissions": permissions})
