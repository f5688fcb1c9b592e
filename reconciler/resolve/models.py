"""Which model a name stands for, and which of the Fleet's prices are that model's."""

import re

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


def fleet_prices(settings: FleetSpec, name: str) -> dict[str, Price]:
    """What the Fleet says that this model costs, under any of its names."""

    def family(one: str) -> str:
        return _SNAPSHOT.sub("", model_id(settings, one))

    return {
        other: alias.usd_per_mtok
        for other, alias in settings.models.items()
        if alias.usd_per_mtok and family(other) == family(name)
    }
