"""The simulated fleet, as a few plain settings. The rules read these, and never what `gee` made of them."""

from dataclasses import dataclass, field, replace

from tests.support.memory_forge import MemoryForge
from tests.support.project import resource

MODEL, USD_PER_MTOK = "scripted", 100
"""Only output is charged."""
LABEL_NAME = "bug"
OBJECTIVE, MOST_OPEN = "update", 2
LIBRARIES = tuple(f"acme/library-{letter}" for letter in "abcd")
ROLES = ("triager", "helper", "herald")
"""The first two share the forge's events. The herald has a heartbeat, and the webhook's events."""
TEAM, TEAM_ROLES = "support", ("triager", "twin", "helper")
TWIN = "twin"
"""The triager's second replica, while it has one. It has the triager's settings."""
ROLLOUT = {"share": 50, "outcomes": 6}


@dataclass(frozen=True)
class GeeSettings:
    renamed: bool = False
    level: str = "autonomous"
    denies: str = ""
    asks: str = ""
    usd_a_day: float = 20
    usd_an_activation: float = 5
    starts_an_hour: int = 30
    prompt: int = 0
    """People reject the work of an odd one."""
    rolls_out: bool = False

    def needs_approval(self, tool):
        return self.level == "semi-autonomous" or self.asks == tool


def _usual_gees():
    return {
        "triager": GeeSettings(rolls_out=True),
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
    libraries: tuple[str, ...] = ()
    """Those in which the Objective is to be done. With none, there is no Objective."""

    @property
    def trigger(self):
        return _name("triage", self.trigger_renamed)

    def with_gee(self, role, **changes):
        roles = self.gees.keys() & {role, TWIN} if role == "triager" else [role]
        return replace(self, gees=self.gees | dict.fromkeys(roles, replace(self.gees[role], **changes)))

    def declared_as(self, role):
        return _name("triager" if role == TWIN else role, self.gees[role].renamed)

    def name_of(self, role):
        places = {"triager": "-1", TWIN: "-2"} if TWIN in self.gees else {}
        return self.declared_as(role) + places.get(role, "")


def role_of(name):
    return TWIN if name.endswith("-2") else name.removesuffix("-1").removesuffix("-new")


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
    roles = [role for role in settings.gees if role != TWIN]
    name, old_name = settings.trigger, before.trigger
    triage = resource(
        "Trigger",
        name,
        {"renamed_from": old_name} if name != old_name else {},
        event=["issue.opened", "issue.commented", "pull_request.opened", "command"],
        repos=[settings.repo_url],
        assign={"gees": [settings.declared_as(role) for role in roles if role != "herald"]},
        **{"from": settings.admits},
    )
    alerts = resource("Trigger", "alerts", event="webhook", assign={"gees": [settings.name_of("herald")]})
    members = {settings.declared_as(role) for role in TEAM_ROLES if role in settings.gees}
    team = resource("Team", TEAM, gees=sorted(members))
    update = resource(
        "Objective",
        OBJECTIVE,
        title="Update",
        assign=triage["spec"]["assign"],
        for_each={"repos": [f"{MemoryForge.url}/{name}" for name in settings.libraries]},
        max_open_pull_requests=MOST_OPEN,
    )
    work = [triage, alerts, update] if settings.libraries else [triage, alerts]
    return [fleet, team, *work, *(_gee(role, settings, before) for role in roles)]


def _gee(role, settings, before):
    own, name = settings.gees[role], settings.declared_as(role)
    old_name = before.declared_as(role) if role in before.gees else name
    if role == "herald":
        autonomous, reach = {"heartbeat_interval_seconds": 4 * 3600, "delivery_channels": ["webhook"]}, {}
    else:
        autonomous = {"worker_mode": True, "delivery_channels": []}
        reach = {"repos": [settings.repo_url], "forge": ["comment", "label"], "forge_labels": [LABEL_NAME]}
        if settings.libraries:
            autonomous["pr_workflow"] = "full"
            reach["repos"] += [f"{MemoryForge.url}/{name}" for name in settings.libraries]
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
        instructions=f"Prompt {own.prompt}.",
        rollout=ROLLOUT if own.rolls_out else None,
        replicas=2 if role == "triager" and TWIN in settings.gees else None,
        may_ask=True,
        autonomous={"level": own.level, **autonomous},
        runtime={"reflection": "off"},
        guardrails=guardrails,
        **reach,
    )
