"""A Gee after resolution: what is written to the home, and what runs."""

from typing import Any

from pydantic import Field, field_validator

from reconciler.resources.call_rules import CallRule
from reconciler.resources.gee import Profile
from reconciler.resources.guardrails import NO_GUARDRAILS, PERMISSION_GROUPS, Permission
from reconciler.resources.tools import FORGE_TOOLS, QUESTION_TOOL, mcp_server_of
from reconciler.resources.triggers import Listening
from reconciler.resources.variables import Credential

FLEET_POOL = "Fleet"
# Each kind of pool in a resolved Gee, and the field of a scope that sets its cap.
POOL_FIELDS = {"pools": "shared_max_cost_usd_per_day", "monthly_pools": "shared_max_cost_usd_per_month"}


class EffectiveGee(Profile):
    """Every field holds its effective value: templates applied, scopes folded in, ceilings imposed.

    The filters are already part of `guardrails.permissions`, `mission` falls back to the guiding
    mission, and the four limits that have defaults are never None.
    """

    name: str
    declared_as: str
    """The manifest's name, which for a replica is that of its pool."""
    labels: dict[str, str] = Field(default_factory=dict)
    gee_id: str | None = None
    """Only as declared. The id in use belongs to the applied Gee."""
    is_prime: bool = False
    owned_by: str | None = None
    """The Team in whose folder it is declared."""
    templates: tuple[str, ...] = ()
    direct_endeavors: tuple[str, ...] = ()
    selected_by: tuple[str, ...] = ()
    """The names of the Guardrails that apply to it."""
    policies: tuple[str, ...] = ()
    """The names of those that are pinned in the home."""
    triggers: dict[str, Listening] = Field(default_factory=dict)
    """Those whose events it may take, by name."""
    pools: dict[str, float] = Field(default_factory=dict)
    """Shared daily caps, under "Team/NAME", "Endeavor/NAME" or FLEET_POOL."""
    monthly_pools: dict[str, float] = Field(default_factory=dict)

    @field_validator("guardrails", mode="before")
    @classmethod
    def _as_stored(cls, stored: Any) -> Any:
        if not isinstance(stored, dict) or "permissions" not in stored:
            return stored
        groups = {
            name: getattr(NO_GUARDRAILS.permissions, name).from_stored(group)
            for name, group in stored["permissions"].items()
            if name in PERMISSION_GROUPS
        }
        return stored | {"permissions": stored["permissions"] | groups}

    @property
    def sandbox_secrets(self) -> list[Credential]:
        """Those that its processes use: by value, or by placeholder where they are bound to hosts."""
        local = (server for server in self.mcp_servers if server.command)
        return [
            *self.credentials.values(),
            *(credential for server in local for credential in server.secrets),
        ]

    @property
    def shared_in_a_day(self) -> dict[str, float]:
        """The most that each of its pools lets be spent in one day."""
        monthly = self.monthly_pools.items()
        return self.pools | {pool: min(cap, self.pools.get(pool, cap)) for pool, cap in monthly}

    @property
    def daily_spend(self) -> float:
        """The most that it can spend in a day."""
        limits = self.guardrails.resource_limits
        flat_out = (limits.max_cost_usd_per_activation or 0) * (limits.max_activations_per_hour or 0) * 24
        return round(min(limits.max_cost_usd_per_day or 0.0, flat_out, *self.shared_in_a_day.values()), 6)

    @property
    def has_rollout(self) -> bool:
        return self.rollout is not None

    def rules_on(self, tool: str) -> list[CallRule]:
        """Whether an edit succeeds tells what the file holds, so the rules on Read bind it too."""
        names = (tool, "Read") if tool in ("Edit", "MultiEdit") else (tool,)
        rules = self.guardrails.call_rules
        return [rule for rule in rules if any(Permission.among(rule.tools, name) for name in names)]

    def outright_denial(self, tool: str) -> CallRule | None:
        rules = self.guardrails.call_rules
        outright = (rule for rule in rules if rule.deny and not (rule.has_patterns or rule.is_conditional))
        return next((rule for rule in outright if Permission.among(rule.deny, tool)), None)

    def refusal(self, tool: str) -> str | None:
        """Why this Gee may not use a tool at all, or None if it may."""
        permissions = self.guardrails.permissions
        server = mcp_server_of(tool)
        if not permissions.tools.allows(tool):
            return f"its guardrails deny {tool}"
        if server and not permissions.mcp_servers.allows(server):
            return f"its guardrails deny the MCP server {server}"
        if rule := self.outright_denial(tool):
            return f"the rule {rule} covers every call"
        if tool in FORGE_TOOLS and FORGE_TOOLS[tool][0] not in self.forge:
            return f"its `forge` does not grant {FORGE_TOOLS[tool][0]}"
        if tool == "OpenPullRequest" and self.autonomous.pr_workflow == "off":
            return "its pr_workflow is off"
        if tool == "RequestAuthority" and not self.may_request:
            return "it does not have `may_request`"
        if tool == QUESTION_TOOL and not self.may_ask:
            return "it does not have `may_ask`"
        return None


# For `model_copy`, which is quicker than constructing a Gee.
BLANK_GEE = EffectiveGee.model_construct(name="", declared_as="")
