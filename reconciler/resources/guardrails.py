"""The guardrail fields, which any scope may set."""

from functools import lru_cache
from typing import Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from reconciler.resources.base import Count, Dollars, Model, Phrases
from reconciler.resources.call_rules import CallRules
from reconciler.resources.hosts import Hosts, host_covers, is_host_wildcard
from reconciler.resources.repos import repo_key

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
PERMISSION_GROUPS = ("tools", "skills", "agents", "mcp_servers", "hosts", "repos", "secrets", "models")
QUOTAS = ("max_memory_mb", "max_processes", "max_disk_mb")
ANY_NAME = "*"
Items = tuple[str, ...] | frozenset[str]


class Permission(Model):
    """A set of names. An item is a name or, if it ends in `*`, every name that starts that way."""

    mode: Literal["all", "none", "only", "exclude"] = Field(
        description="Allow all, none, only the items, or everything except the items."
    )
    items: Phrases = Field(
        default=(), description="The names, for `only` and `exclude`. One may end in * to cover many."
    )
    # What other scopes take out of the wildcards of an `only`. Resolution sets it, even if to nothing,
    # wherever there are such wildcards. That tells them from those which were applied as plain names.
    but: SkipJsonSchema[tuple[str, ...] | None] = Field(default=None, exclude_if=lambda but: but is None)

    @model_validator(mode="after")
    def _items_need_a_listing_mode(self) -> Self:
        if self.items and self.mode in ("all", "none"):
            raise ValueError(f"mode '{self.mode}' would ignore these items\nuse mode 'only' or 'exclude'")
        return self

    @field_validator("but")
    @classmethod
    def _not_for_manifests(cls, _: object) -> None:
        raise ValueError(
            "a permission has only a mode and items\ndeny names in another scope, with 'exclude'"
        )

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Permission":
        """An effective permission, as a revision has it. A wildcard that granted nothing then still does."""
        mode, items, but = stored["mode"], tuple(stored["items"]), stored.get("but")
        if mode == "only" and but is None:
            items = tuple(item for item in items if not cls.is_wildcard(item))
            mode = "only" if items else "none"
        return cls.model_construct(mode=mode, items=items, but=None if but is None else tuple(but))

    # A group with another form of wildcard overrides these two. Whatever the form, `*` covers everything,
    # and two items either have no name in common or one covers the other. All the rest relies on that.
    @staticmethod
    def is_wildcard(item: str) -> bool:
        return item.endswith("*")

    @staticmethod
    def covers(wildcard: str, item: str) -> bool:
        """Whether the wildcard stands for every name that the item does."""
        return item.removesuffix("*").startswith(wildcard[:-1])

    @classmethod
    @lru_cache(maxsize=4096)  # Gees under the same scopes ask the same questions.
    def wildcards_over(cls, items: Items, item: str) -> tuple[str, ...]:
        return tuple(
            pattern
            for pattern in items
            if "*" in pattern and cls.is_wildcard(pattern) and cls.covers(pattern, item)
        )

    @classmethod
    def among(cls, items: Items, item: str) -> bool:
        """Whether it is one of the items, or one of them covers it."""
        return item in items or bool(items and cls.wildcards_over(items, item))

    @property
    def open_ended(self) -> bool:
        """Whether its items are what it denies."""
        return self.mode in ("all", "exclude")

    @property
    def denied(self) -> tuple[str, ...]:
        """The items that it lists in order to deny them."""
        return self.items if self.open_ended else self.but or ()

    @property
    def is_empty(self) -> bool:
        return ANY_NAME in self.items if self.open_ended else not self.items

    def allows(self, name: str) -> bool:
        """For a wildcard, the answer is about the names under it that no narrower item lists."""
        return (self.open_ended or self.among(self.items, name)) and not self.among(self.denied, name)

    def under(self, wildcard: str) -> list[str]:
        """What it lists, to allow or to deny, within a wildcard."""
        return [item for item in (*self.items, *(self.but or ())) if self.covers(wildcard, item)]


class HostPermission(Permission):
    """A set of hosts. With any mode but `all`, only their ports 80 and 443 are open."""

    items: Hosts = Field(default=(), description="Names, for `only` and `exclude`. One may begin with *.")

    @staticmethod
    def is_wildcard(item: str) -> bool:
        return is_host_wildcard(item)

    @staticmethod
    def covers(wildcard: str, item: str) -> bool:
        return host_covers(wildcard, item)


class RepoPermission(Permission):
    """A set of repositories, by URL. Every way to write one repository's URL counts as the same."""

    @staticmethod
    def covers(wildcard: str, item: str) -> bool:
        return Permission.covers(repo_key(wildcard), repo_key(item))

    @classmethod
    def among(cls, items: Items, item: str) -> bool:
        return super().among(items, item) or repo_key(item) in map(repo_key, items)


EVERYTHING = Permission.model_construct(mode="all", items=())


class Permissions(Model):
    """What a Gee may use. Across scopes: the intersection."""

    tools: Permission = Field(default=EVERYTHING, description="Tools, MCP ones as mcp__SERVER__TOOL.")
    skills: Permission = Field(default=EVERYTHING, description="Skills to load.")
    agents: Permission = Field(default=EVERYTHING, description="Supporting agents to start.")
    mcp_servers: Permission = Field(default=EVERYTHING, description="MCP servers to call.")
    hosts: HostPermission = Field(
        default=HostPermission.model_construct(mode="all"), description="Hosts to reach."
    )
    repos: RepoPermission = Field(
        default=RepoPermission.model_construct(mode="all"), description="Repositories to be given."
    )
    secrets: Permission = Field(default=EVERYTHING, description="Secrets to be given, by name.")
    models: Permission = Field(default=EVERYTHING, description="Models to call, by id or alias.")


class SkillCreation(Model):
    """Limits on making skills. Written for Gee-Code; gee has no tool that makes one."""

    max_per_activation: Count | None = Field(
        default=None, description="New skills. Only stored, for Gee-Code."
    )
    max_per_day: Count | None = Field(default=None, description="New skills. Only stored, for Gee-Code.")
    require_approval: bool = Field(default=False, description="Only stored, for Gee-Code.")


class ForgeWrites(Model):
    """What one activation may post on the forge."""

    comments: Count | None = Field(default=None, description="Comments. A Gee's own default is 1.")
    reviews: Count | None = Field(default=None, description="Reviews. A Gee's own default is 1.")
    issues: Count | None = Field(default=None, description="New issues. A Gee's own default is 1.")
    labels: Count | None = Field(default=None, description="Labels added. A Gee's own default is 3.")


class ResourceLimits(Model):
    """Across scopes the lowest wins, and 0 means zero."""

    max_api_calls_per_activation: Count | None = Field(
        default=None, description="Model calls in one activation."
    )
    max_files_written_per_activation: Count | None = Field(
        default=None, description="Files changed in one activation, through Bash too."
    )
    max_emails_per_activation: Count | None = Field(default=None, description="Emails in one activation.")
    max_cost_usd_per_activation: Dollars | None = Field(
        default=None, description="Dollars in one activation. A Gee's own default is 5."
    )
    max_cost_usd_per_day: Dollars | None = Field(
        default=None, description="Each Gee's daily spend. A Gee's own default is 20."
    )
    max_activations_per_hour: Count | None = Field(
        default=None, description="Activations in an hour. A Gee's own default is 12."
    )
    max_seconds_per_activation: Count | None = Field(
        default=None, description="Running time of one activation. A Gee's own default is 1800."
    )
    max_memory_mb: Count | None = Field(default=None, description="Memory for its processes together.")
    max_processes: Count | None = Field(default=None, description="Processes at one time.")
    max_disk_mb: Count | None = Field(default=None, description="Disk for its checkouts and other files.")
    forge_writes: ForgeWrites = Field(default=ForgeWrites.model_construct(), description="Limits on posting.")
    skill_creation: SkillCreation = Field(
        default=SkillCreation.model_construct(), description="Limits on making skills."
    )


class Ceilings(Model):
    """Caps on a Gee's own settings. Across scopes the lowest wins."""

    level: Level | None = Field(default=None, description="The highest autonomy level.")
    pr_workflow: PrWorkflow | None = Field(default=None, description="The highest `pr_workflow`.")
    sandbox: Sandbox | None = Field(default=None, description="The loosest sandbox.")
    memory_visibility: MemoryVisibility | None = Field(
        default=None, description="The widest memory visibility."
    )


class Guardrails(Model):
    """Constraints. Adding a scope can only tighten them."""

    never_do: Phrases = Field(default=(), description="Prohibitions for the prompt, not enforced.")
    always_do: Phrases = Field(default=(), description="Duties for the prompt, not enforced.")
    protected_paths: Phrases = Field(default=(), description="Globs that a Gee's commits may not touch.")
    resource_limits: ResourceLimits = Field(
        default=ResourceLimits.model_construct(), description="Limits on money, calls and time."
    )
    permissions: Permissions = Field(
        default=Permissions.model_construct(), description="What it may use and reach."
    )
    call_rules: CallRules = Field(default=(), description="Single calls that need approval, or are refused.")
    ceilings: Ceilings = Field(
        default=Ceilings.model_construct(), description="Caps on what a Gee may grant itself."
    )


# Built now, so that pydantic reuses its schema in each kind that has guardrails.
Guardrails.model_rebuild()
NO_GUARDRAILS = Guardrails.model_construct()
