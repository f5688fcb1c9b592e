"""A version's behaviour, kept apart from its revision, and laid over the authority of the applied one."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.stored import StoredFleet
from reconciler.layout import seeds
from reconciler.resolve.agents import agent_named
from reconciler.resolve.authority.fields import versioned_fields
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.later_fields import unused
from reconciler.resolve.models import declared, endpoint_of, family, may_call, model_id, named_models
from reconciler.resolve.outline import names_in
from reconciler.resources.gee import SupportingAgent
from reconciler.resources.kinds import Key
from reconciler.resources.specs import FleetSpec

Part = TypeVar("Part", bound=BaseModel)
# Where a version declares none, an activation reads the home's file, which may now hold another version's.
_STARTING_TEXTS = {"heartbeat": seeds.HEARTBEAT, "beliefs": seeds.BELIEFS}


class _BoundedAgent(SupportingAgent):
    """An agent's tools shape its behaviour, but they also restrict it, and a restriction binds at once."""

    applied: SupportingAgent

    def may_use(self, tool: str) -> bool:
        return super().may_use(tool) and self.applied.may_use(tool)


@dataclass(frozen=True)
class Behaviour:
    gee: EffectiveGee
    settings: FleetSpec
    tasks: dict[str, str]
    """By the uid of each Trigger."""

    @classmethod
    def of(cls, fleet: StoredFleet, name: str) -> Self:
        gee = fleet.gees[name]
        tasks = {fleet.row(Key("Trigger", name)).uid: spec.task for name, spec in fleet.triggers.items()}
        return cls(gee, fleet.settings, tasks)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        gee, settings = EffectiveGee.model_validate(record["gee"]), FleetSpec.model_validate(record["fleet"])
        return cls(gee, settings, record["tasks"])

    def as_record(self) -> dict[str, Any]:
        shared: dict[str, Any] = {**versioned_fields("Fleet"), "models": True}
        return {
            "gee": self.gee.model_dump(mode="json", exclude=unused(self.gee)),
            "fleet": self.settings.model_dump(mode="json", include=shared, exclude_unset=True),
            "tasks": self.tasks,
        }

    def laid_over(self, fleet: AppliedFleet, gee: AppliedGee) -> tuple[AppliedFleet, AppliedGee]:
        """As one activation sees them. Only the fields that the authority table calls versioned change."""
        seen = copy(fleet)
        seen.settings, seen.tasks = self.settings_over(fleet.settings), self.tasks
        return seen, replace(gee, spec=self.gee_over(gee.spec))

    def gee_over(self, applied: EffectiveGee) -> EffectiveGee:
        gee = _with_fields(applied, self.gee, versioned_fields("Gee"))
        texts = {
            field: text
            for field, text in _STARTING_TEXTS.items()
            if getattr(gee, field) is None and getattr(applied, field) is not None
        }
        return gee.model_copy(update={**texts, "supporting_agents": _bounded_agents(gee, applied)})

    def settings_over(self, applied: FleetSpec) -> FleetSpec:
        """Each model's name stands for what it did. Its server, key and price are the applied ones."""
        models = dict(applied.models)
        for name in named_models(self.gee):
            changes: dict[str, object] = {"effort": declared(self.settings, name).effort}
            if (wanted := model_id(self.settings, name)) != model_id(applied, name):
                changes |= {"id": wanted, "usd_per_mtok": None, "context_window": None}
            models[name] = declared(applied, name).model_copy(update=changes)
        settings = _with_fields(applied, self.settings, versioned_fields("Fleet"))
        return settings.model_copy(update={"models": models})

    def denial(self, settings: FleetSpec, applied: EffectiveGee) -> str | None:
        """What it needs, and the applied revision does not allow."""
        for name in named_models(self.gee):
            model = family(self.settings, name)
            if not may_call(self.settings, applied, name):
                return f"denies its model {model}"
            then, now = (
                endpoint_of(fleet, name)._replace(secret=None) for fleet in (self.settings, settings)
            )
            if then != now and model != family(settings, name):
                return f"no longer has its model {model} on {then}"
        for group in ("skills", "agents"):
            allowed_then, allowed_now = (
                getattr(gee.guardrails.permissions, group).allows for gee in (self.gee, applied)
            )
            # One that both versions have is lost to both alike.
            for name in sorted({*names_in(self.gee, group)} - {*names_in(applied, group)}):
                if allowed_then(name) and not allowed_now(name):
                    return f"denies its {group.removesuffix('s')} {name}"
        return None


def _with_fields(target: Part, source: Part, fields: dict[str, Any]) -> Part:
    values = {
        name: getattr(source, name)
        if inner is True
        else _with_fields(getattr(target, name), getattr(source, name), inner)
        for name, inner in fields.items()
    }
    return target.model_copy(update=values)


def _bounded_agents(gee: EffectiveGee, applied: EffectiveGee) -> tuple[SupportingAgent, ...]:
    """With those that every Gee has, if the applied revision declares one of that name."""
    names = {agent.name for agent in (*gee.supporting_agents, *applied.supporting_agents)}
    standard = {seeds.SYNTHESIS["name"]: SupportingAgent(**seeds.SYNTHESIS)}
    agents = []
    for own in filter(None, (agent_named(gee, name) or standard.get(name) for name in sorted(names))):
        bound = agent_named(applied, own.name)
        agents.append(_BoundedAgent.model_construct(**dict(own), applied=bound) if bound else own)
    return tuple(agents)
