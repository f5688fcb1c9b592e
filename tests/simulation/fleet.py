"""The simulated fleet, as a few plain settings. The rules read these, and never what `gee` made of them."""

from dataclasses import dataclass, field, replace

from tests.support.memory_forge import MemoryForge
from tests.support.project import resource

MODEL, USD_PER_MTOK = "scripted", 100
"""Only output is charged."""
LABEL_NAME = "bug"
ROLES = ("triager", "helper", "herald")
"""The first two share the forge's events. The herald has a heartbeat, and the webhook's events."""


@dataclass(frozen=True)
class GeeSettings:
    renamed: bool = False
    level: str = "autonomous"
    denies: str = ""
    asks: str = ""
    usd_a_day: float = 20
    usd_an_activation: float = 5
    starts_an_hour: int = 30

    def needs_approval(self, tool):
        return self.level == "semi-autonomous" or self.asks == tool


def _usual_gees():
    return {
        "triager": GeeSettings(),
        "helper": GeeSettings(level="semi-autonomous"),
        "herald": GeeSettings(asks="SendNotification"),
    }


@dataclass(frozen=True)
class Settings:
    gees: dict[str, GeeSettings] = field(default_factory=_usual_gees)
    repo_url: str = f"{MemoryForge.url}/acme/shop"
    admits: str = "anyone"
    trigger_renamed: bool = False
    usd_a_day: float = 200
    at_once: int = 3

    @property
    def trigger(self):
        return _name("triage", self.trigger_renamed)

    def with_gee(self, role, **changes):
        return replace(self, gees={**self.gees, role: replace(self.gees[role], **changes)})

    def name_of(self, role):
        return _name(role, self.gees[role].renamed)


def role_of(name):
    return name.removesuffix("-new")


def _name(usual, renamed):
    return f"{usual}-new" if renamed else usual


def manifests(settings, before):
    """`before` is what is applied, which says what is being renamed."""
    fleet = resource(
        "Fleet",
        "main",
        models={MODEL: {"usd_per_mtok": {"input": 0, "output": USD_PER_MTOK}}},
        notify=[{"url": {"secret": "webhook"}}],
        shared_max_cost_usd_per_day=settings.usd_a_day,
        max_concurrent_activations=settings.at_once,
    )
    name, old_name = settings.trigger, before.trigger
    triage = resource(
        "Trigger",
        name,
        {"renamed_from": old_name} if name != old_name else {},
        event=["issue.opened", "pull_request.opened", "command"],
        repos=[settings.repo_url],
        assign={"gees": [settings.name_of(role) for role in settings.gees if role != "herald"]},
        **{"from": settings.admits},
    )
    alerts = resource("Trigger", "alerts", event="webhook", assign={"gees": [settings.name_of("herald")]})
    return [fleet, triage, alerts, *(_gee(role, settings, before) for role in settings.gees)]


def _gee(role, settings, before):
    own, name = settings.gees[role], settings.name_of(role)
    old_name = before.name_of(role) if role in before.gees else name
    if role == "herald":
        autonomous, reach = {"heartbeat_interval_seconds": 4 * 3600, "delivery_channels": ["webhook"]}, {}
    else:
        autonomous = {"worker_mode": True, "delivery_channels": []}
        reach = {"repos": [settings.repo_url], "forge": ["comment", "label"], "forge_labels": [LABEL_NAME]}
    guardrails = {
        "call_rules": [{verb: [tool]} for verb, tool in (("deny", own.denies), ("ask", own.asks)) if tool],
        "resource_limits": {
            "max_cost_usd_per_day": own.usd_a_day,
            "max_cost_usd_per_activation": own.usd_an_activation,
            "max_activations_per_hour": own.starts_an_hour,
        },
    }
    return resource(
        "Gee",
        name,
        {"renamed_from": old_name} if name != old_name else {},
        model=MODEL,
        autonomous={"level": own.level, **autonomous},
        runtime={"reflection": "off"},
        guardrails=guardrails,
        **reach,
    )
