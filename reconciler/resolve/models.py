"""Which model a name stands for, where it runs, and which of the Fleet's prices are that model's."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from reconciler.resources.gee import DEFAULT_MODEL, SMALL_MODEL, Profile
from reconciler.resources.guardrails import Guardrails, Permission
from reconciler.resources.specs import FleetSpec, ModelAlias, Price, Provider

# The newest of each family that has a published price.
ALIASES = {"sonnet": "claude-sonnet-5-5", "opus": "claude-opus-5-5", "haiku": "claude-haiku-5-5"}
_UNDECLARED = ModelAlias.model_construct()
# What a cloud or a router puts around a model's id, and the date of a snapshot.
_PREFIX = re.compile(r"^(arn:.*/)?([a-z-]+\.)?anthropic[./]|^(openai|google)/")
_SUFFIX = re.compile(r"([-@](\d{8}|latest))?-v\d+:\d+$|[-@](\d{8}|latest)$")


class Endpoint(NamedTuple):
    """Where a model's calls go, and with whose key. What it leaves out, the host decides."""

    provider: Provider = "anthropic"
    base_url: str | None = None
    secret: str | None = None

    @property
    def speaks_messages_api(self) -> bool:
        return self.provider not in ("openai", "openrouter", "gemini")

    def __str__(self) -> str:
        where = f" at {self.base_url}" if self.base_url else ""
        return f"{self.provider}{where}" + (f", with the secret {self.secret}" if self.secret else "")


DEFAULT_ENDPOINT = Endpoint()


def declared(settings: FleetSpec, name: str) -> ModelAlias:
    return settings.models.get(name, _UNDECLARED)


def endpoint_of(settings: FleetSpec, name: str) -> Endpoint:
    alias = declared(settings, name)
    return Endpoint(alias.provider, alias.base_url, alias.api_key.secret if alias.api_key else None)


def model_id(settings: FleetSpec, name: str) -> str:
    """From one of the Fleet's `models`, an alias of ours, or an id."""
    target = declared(settings, name).id or name
    return ALIASES.get(target, target)


def family(settings: FleetSpec, name: str) -> str:
    """Its plain id, since a dated snapshot, or a cloud's or a router's copy, is the same model."""
    written = model_id(settings, name)
    plain = _SUFFIX.sub("", _PREFIX.sub("", written))
    if plain == "*" != written:  # All of one maker's models are not all models.
        return "claude-*" if "anthropic" in written else written
    return plain.replace(".", "-") if plain.startswith("claude-") else plain


def is_openrouter(provider: Provider, url: str | None) -> bool:
    return provider == "openrouter" or f".{urlsplit(url or '').hostname}".endswith(".openrouter.ai")


def is_openais_own(model: str) -> bool:
    """By its id. `gpt-oss` is not, since others serve it."""
    return bool(re.match(r"(ft:)?(gpt-\d|o\d|codex-)", model))


def names_a_place(item: str) -> bool:
    """Whether it says where a model runs, which a permission does not go by."""
    return bool(_PREFIX.match(item))


def fleet_prices(settings: FleetSpec, name: str) -> dict[str, Price]:
    """What the Fleet says that this model costs on this server, under any of its names."""
    own = declared(settings, name)
    return {
        other: alias.usd_per_mtok
        for other, alias in settings.models.items()
        if alias.usd_per_mtok
        and (alias.provider, alias.base_url) == (own.provider, own.base_url)
        and family(settings, other) == family(settings, name)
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


def side_model(settings: FleetSpec, gee: Profile) -> str:
    """For priming, reflection and distillation. Unless the Fleet says so, they go to no other provider."""
    own = model_name(gee)
    beside = endpoint_of(settings, SMALL_MODEL) == endpoint_of(settings, own)
    wanted = model_name(gee, settings.side_model or (SMALL_MODEL if beside else own))
    return wanted if may_call(settings, gee, wanted) else own


def usable_models(settings: FleetSpec, gee: Profile) -> dict[str, tuple[str, ...]]:
    return {side_model(settings, gee): ("model",), **named_models(gee)}


def needed_models(settings: FleetSpec, gee: Profile) -> list[str]:
    """Those that an activation may call."""
    return sorted(usable_models(settings, gee) if gee.runtime.reflection == "on" else named_models(gee))


def may_call(settings: FleetSpec, gee: Profile, name: str) -> bool:
    """For a resolved Gee."""
    return gee.guardrails.permissions.models.allows(family(settings, name))


def by_id(settings: FleetSpec, models: Permission) -> Permission:
    """With ids in place of aliases, so that no second name for a model gets round a denial."""
    return models.model_copy(
        update={"items": tuple(sorted({family(settings, item) for item in models.items}))}
    )


def with_model_ids(settings: FleetSpec, guardrails: Guardrails) -> Guardrails:
    permissions = guardrails.permissions
    if not permissions.models.items:
        return guardrails
    permissions = permissions.model_copy(update={"models": by_id(settings, permissions.models)})
    return guardrails.model_copy(update={"permissions": permissions})
