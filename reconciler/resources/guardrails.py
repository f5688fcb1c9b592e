"""The guardrail fields, which any scope may set."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from reconciler.resources.base import Count, Dollars, Model, Phrases

Level = Literal["none", "supervised", "semi-autonomous", "autonomous"]
PrWorkflow = Literal["off", "draft", "full"]
Sandbox = Literal["sealed", "networked", "unconfined"]
MemoryVisibility = Literal["self", "system", "omniscient"]

# Each from tightest to loosest.
LADDERS: dict[str, tuple[str, ...]] = {
    "level": get_args(Level),
    "pr_workflow": get_args(PrWorkflow),
    "sandbox": get_args(Sandbox),
    "memory_visibility": get_args(MemoryVisibility),
}
RULE_LISTS = ("never_do", "always_do", "protected_paths")
PERMISSION_GROUPS = ("tools", "skills", "agents", "mcp_servers")


class Permission(Model):
    """A set of names: a finite one, or everything but a finite one."""

    mode: Literal["all", "none", "only", "exclude"] = Field(
        description="Allow all, none, only the items, or everything except the items."
    )
    items: Phrases = Field(default=(), description="The names, for `only` and `exclude`.")

    @model_validator(mode="after")
    def _items_need_a_listing_mode(self) -> Self:
        if self.items and self.mode in ("all", "none"):
            raise ValueError(f"mode '{self.mode}' would ignore these items\nuse mode 'only' or 'exclude'")
        return self

    @property
    def open_ended(self) -> bool:
        """Whether it allows the names that it does not list."""
        return self.mode in ("all", "exclude")

    def allows(self, name: str) -> bool:
        return (name in self.items) != self.open_ended


EVERYTHING = Permission.model_construct(mode="all", items=())


class Permissions(Model):
    """What a Gee may use. Across scopes: the intersection."""

    tools: Permission = Field(default=EVERYTHING, description="Tools, MCP ones as mcp__SERVER__TOOL.")
    skills: Permission = Field(default=EVERYTHING, description="Skills that it may load.")
    agents: Permission = Field(default=EVERYTHING, description="Supporting agents that it may start.")
    mcp_servers: Permission = Field(default=EVERYTHING, description="MCP servers that it may call.")


class SkillCreation(Model):
    """Limits on making skills. Written for Gee-Code; gee has no tool that makes one."""

    max_per_activation: Count | None = Field(default=None, description="New skills in one activation.")
    max_per_day: Count | None = Field(default=None, description="New skills in a day.")
    require_approval: bool = Field(default=False, description="Whether a new skill needs approval.")


class ResourceLimits(Model):
    """Across scopes the lowest wins, and 0 means zero."""

    max_api_calls_per_activation: Count | None = Field(
        default=None, description="Model calls in one activation."
    )
    max_files_written_per_activation: Count | None = Field(
        default=None, description="Files changed in one activation, through Bash too."
    )
    max_emails_per_activation: Count | None = Field(
        default=None, description="Emails in one activation. Written for Gee-Code; gee sends none."
    )
    max_cost_usd_per_activation: Dollars | None = Field(
        default=None, description="Dollars in one activation. A Gee's own default is 5."
    )
    max_cost_usd_per_day: Dollars | None = Field(
        default=None, description="Dollars in a day, for each Gee. A Gee's own default is 20."
    )
    max_activations_per_hour: Count | None = Field(
        default=None, description="Activations in an hour. A Gee's own default is 12."
    )
    max_seconds_per_activation: Count | None = Field(
        default=None, description="Running time of one activation. A Gee's own default is 1800."
    )
    skill_creation: SkillCreation = Field(
        default=SkillCreation.model_construct(), description="Limits on making skills."
    )


class Ceilings(Model):
    """Caps on a Gee's own settings. Across scopes the lowest wins."""

    level: Level | None = Field(default=None, description="The highest autonomy level.")
    pr_workflow: PrWorkflow | None = Field(default=None, description="The highest pull request workflow.")
    sandbox: Sandbox | None = Field(default=None, description="The loosest sandbox.")
    memory_visibility: MemoryVisibility | None = Field(
        default=None, description="The widest memory visibility."
    )


class Guardrails(Model):
    """Constraints. Adding a scope can only tighten them."""

    never_do: Phrases = Field(default=(), description="Things never to do. Prompt text, not enforced.")
    always_do: Phrases = Field(default=(), description="Things always to do. Prompt text, not enforced.")
    protected_paths: Phrases = Field(default=(), description="Globs that a Gee's commits may not touch.")
    resource_limits: ResourceLimits = Field(
        default=ResourceLimits.model_construct(), description="Limits on money, calls and time."
    )
    permissions: Permissions = Field(
        default=Permissions.model_construct(), description="Which tools, skills, agents and servers."
    )
    ceilings: Ceilings = Field(
        default=Ceilings.model_construct(), description="Caps on what a Gee may grant itself."
    )


NO_GUARDRAILS = Guardrails.model_construct()
