"""The spec of a Gee and of a GeeTemplate."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from reconciler.resources.base import (
    NUMBER,
    ComponentName,
    Count,
    Cron,
    Dollars,
    FreeMapping,
    Model,
    Name,
    Names,
    Phrase,
    Phrases,
    Prose,
    Seconds,
    Text,
    Variable,
    Zone,
    by_name,
    sorted_set,
)
from reconciler.resources.files import Files
from reconciler.resources.flights import Flight, Swarm
from reconciler.resources.front_matter import front_matter
from reconciler.resources.guardrails import (
    NO_GUARDRAILS,
    Guardrails,
    Level,
    MemoryVisibility,
    Permission,
    PrWorkflow,
    Sandbox,
)
from reconciler.resources.hosts import canonical_host
from reconciler.resources.images import PinnedImage
from reconciler.resources.repos import Repos
from reconciler.resources.servers import server_url
from reconciler.resources.tools import ForgeGrant
from reconciler.resources.variables import Credential, Credentials, Env

DEFAULT_MODEL = "sonnet"
SMALL_MODEL = "haiku"
_DOWNLOADS = re.compile("(npx|bunx|uvx|pipx run|uv tool run|(pnpm|yarn) dlx|npm exec) ")
DOWNLOAD_REMEDY = "install the server on the host or in a repo's `setup`, or use `sandbox: networked`"


class Autonomous(Model):
    """When a Gee wakes, and how freely it acts."""

    level: Level = Field(default="none", description="Whether the daemon starts it, and what needs approval.")
    heartbeat_interval_seconds: Seconds | None = Field(default=None, description="Wake this often.")
    heartbeat_cron: Cron | None = Field(
        default=None, description="Wake on this five-field schedule instead of the interval."
    )
    guiding_mission: Prose | None = Field(default=None, description="The mission, if `mission` is absent.")
    max_actions_per_activation: Count = Field(default=50, description="Tool calls in one activation.")
    max_cost_per_activation_usd: Dollars = Field(
        default=5.0, description="The same limit as `max_cost_usd_per_activation`."
    )
    delivery_channels: Phrases = Field(
        default=("file",), description="Where results go: file, memory, webhook, or a `notify` channel."
    )
    worker_mode: bool = Field(default=False, description="Call no model while no objective is open.")
    orchestrator_mode: bool = Field(default=False, description="Acknowledge messages at once while busy.")
    pr_workflow: PrWorkflow = Field(default="off", description="Whether it may open pull requests.")


class Runtime(Model):
    """How gee runs it. Gee-Code does not read these."""

    timezone: Zone | None = Field(default=None, description="For heartbeat_cron. Default: the Fleet's.")
    missed_runs: Literal["once", "skip"] = Field(
        default="once", description="Whether to catch up after downtime."
    )
    sandbox: Sandbox = Field(
        default="sealed",
        description="sealed has no network; unconfined needs GEE_ALLOW_UNCONFINED=1.",
    )
    image: PinnedImage | None = Field(
        default=None,
        description="The sandbox's toolchain, as REGISTRY/NAME@sha256:DIGEST. Default: the host's.",
    )
    reflection: Literal["on", "off"] = Field(
        default="on", description="off skips the side calls that prepare it for work and learn from it."
    )


class RolloutSpec(Model):
    """How a new version of the Gee goes out: as a canary, on a share of its work."""

    share: Annotated[int, Field(ge=1, le=50), NUMBER] = Field(
        default=20, description="A new version's first percentage of the work."
    )
    outcomes: Annotated[int, Field(ge=1, le=1000), NUMBER] = Field(
        default=30, description="Accepted or rejected results needed to promote a version."
    )


class AgentFilter(Model):
    available: Phrases | None = Field(
        default=None, description="Allow only these agents. List synthesis too, to keep it."
    )
    disabled: Phrases = Field(default=(), description="Deny these agents.")


class SkillFilter(Model):
    bundled: Phrases | None = Field(
        default=None, description="Allow only these skills, its own under `files` included."
    )
    disabled: Phrases = Field(default=(), description="Deny these skills.")


class McpFilter(Model):
    enabled: Phrases | None = Field(default=None, description="Allow only these MCP servers.")


class SupportingAgent(Model):
    """A specialist that the Gee can hand a task to."""

    name: ComponentName = Field(description="Names its file under agents/.")
    description: Prose = Field(default="", description="What it is good for.")
    system_prompt: Text = Field(default="", description="Its instructions.")
    model: Phrase | None = Field(default=None, description="Its model. Default, or `inherit`: the Gee's.")
    tools: Phrases | None = Field(default=None, description="Which of the Gee's tools it gets.")

    # Its `system_prompt` may be a Claude Code subagent file, whose front matter says the same things.

    @property
    def instructions(self) -> str:
        return front_matter(self.system_prompt).body

    @property
    def summary(self) -> str:
        return self.description or front_matter(self.system_prompt).text("description")

    @property
    def own_model(self) -> str | None:
        model = self.model or next(iter(front_matter(self.system_prompt).names("model") or ()), None)
        return None if model == "inherit" else model

    @property
    def tool_lists(self) -> list[tuple[str, ...]]:
        """A tool must be in each. People often write a skill's `allowed-tools`, and mean it as a limit."""
        header = front_matter(self.system_prompt)
        lists = self.tools, header.names("tools"), header.names("allowed-tools")
        return [tuple(names) for names in lists if names is not None]

    @property
    def disallowed_tools(self) -> list[str]:
        return front_matter(self.system_prompt).names("disallowedTools") or []

    def may_use(self, tool: str) -> bool:
        """`Bash(git diff:*)` means some calls only.

        So to allow it grants nothing, and to deny it denies Bash.
        """
        denied = tuple(name.partition("(")[0].lower() for name in self.disallowed_tools)
        denied += tuple(f"{name}__*" for name in denied if name.startswith("mcp__"))  # A whole server.
        allowed = all(Permission.among(names, tool) for names in self.tool_lists)
        return allowed and not Permission.among(denied, tool.lower())


# A union's tags stand in <>, by which error messages know to leave them out.
EnvValue = Annotated[
    Annotated[str, Tag("<text>")] | Annotated[Credential, Tag("<secret>")],
    Discriminator(lambda value: "<secret>" if isinstance(value, dict | Credential) else "<text>"),
]


_mcp_url = server_url("https://mcp.example.com/mcp", "put it in `headers`, as {secret: NAME}")


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise ValueError("this is not a header's name\nuse letters, digits and hyphens")
    if name.lower() in ("host", "content-length", "transfer-encoding"):
        raise ValueError(f"gee itself sets {name}\nremove it")
    return name


class McpServer(Model):
    """An MCP server: a program that runs in the Gee's sandbox, or a URL that the host calls for it."""

    name: ComponentName = Field(description="Its tools are named mcp__NAME__TOOL.")
    command: Phrase | None = Field(default=None, description="The program to start.")
    args: tuple[str, ...] = Field(default=(), description="Its arguments.")
    env: dict[Variable, EnvValue] = Field(
        default_factory=dict, description="Its variables. ${VAR} is one of `credentials`."
    )
    url: Annotated[Phrase, AfterValidator(_mcp_url)] | None = Field(
        default=None, description="A Streamable HTTP address, instead of a command."
    )
    headers: dict[Annotated[str, AfterValidator(_header_name)], EnvValue] = Field(
        default_factory=dict, description="Sent to `url`, and written like `env`."
    )

    @model_validator(mode="after")
    def _local_or_remote(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server has either a `command` or a `url`\ngive one of them")
        if (self.args or self.env) if self.url else self.headers:
            raise ValueError(
                "`args` and `env` go with a `command`, and `headers` with a `url`\nremove the others"
            )
        return self

    @property
    def argv(self) -> list[str]:
        return [self.command, *self.args] if self.command else []

    @property
    def host(self) -> str | None:
        return canonical_host(urlsplit(self.url).hostname or "") if self.url else None

    @property
    def values(self) -> dict[str, str | Credential]:
        """Its headers or its variables, whichever it has."""
        return self.headers or self.env

    @property
    def secrets(self) -> list[Credential]:
        return [value for value in self.values.values() if isinstance(value, Credential)]

    @property
    def downloads_itself(self) -> bool:
        return bool(
            self.command and _DOWNLOADS.match(" ".join((self.command.rpartition("/")[2], *self.args, "")))
        )


class Profile(Model):
    """The fields that a template, a Gee and a resolved Gee all have."""

    display_name: Prose | None = Field(default=None, description="A name for people.")
    description: Prose | None = Field(default=None, description="What it does. Part of its prompt.")
    role: Prose | None = Field(default=None, description="Its job title. Part of its prompt.")
    model: Phrase | None = Field(default=None, description="A model id or alias. Default: sonnet.")
    model_clamp: Phrase | None = Field(
        default=None, description="Force this model on every call, even sub-agents'."
    )
    agent: Phrase | None = Field(
        default=None, description="Its primary agent in Gee-Code. Default: its name."
    )
    memory_visibility: MemoryVisibility = Field(default="self", description="Whose memories it sees.")
    mission: Text | None = Field(default=None, description="Its purpose: mission.md, which is hashed.")
    instructions: Text | None = Field(default=None, description="Its playbook: instructions.md.")
    rules: Text | None = Field(default=None, description="Hard rules for every prompt: rules.md.")
    beliefs: Text | None = Field(
        default=None, description="Its values: beliefs.md. Default: seven general ones."
    )
    heartbeat: Text | None = Field(default=None, description="Its checklist on waking: heartbeat.md.")
    teams: Names = Field(default=(), description="Declared Teams that it joins.")
    endeavors: Names = Field(default=(), description="Endeavors that it joins directly.")
    repos: Repos = Field(default=(), description="Its repositories, beside its teams'.")
    credentials: Credentials = Field(
        default_factory=dict, description="Variables for its shell and MCP servers."
    )
    env: Env = Field(default_factory=dict, description="Plain variables. ${VAR} is one of `credentials`.")
    forge: Annotated[tuple[ForgeGrant, ...], AfterValidator(sorted_set)] = Field(
        default=(), description="What it may do with its repos' issues and pull requests."
    )
    forge_labels: Phrases = Field(default=(), description="The only labels it may add.")
    may_request: bool = Field(
        default=False,
        description="It may ask, by pull request, for a tool, host or higher limit.",
    )
    may_ask: bool = Field(default=False, description="It may ask a person a question, and wait.")
    may_edit_ci: bool = Field(default=False, description="It may push changes to CI configuration.")
    guardrails: Guardrails = Field(default=NO_GUARDRAILS, description="Its own constraints.")
    autonomous: Autonomous = Field(default=Autonomous.model_construct(), description="Waking and autonomy.")
    runtime: Runtime = Field(default=Runtime.model_construct(), description="How gee runs it.")
    rollout: RolloutSpec | None = Field(
        default=None, description="Try each new version on a share of its work. `{}` takes the defaults."
    )
    agents: AgentFilter = Field(default=AgentFilter.model_construct(), description="A filter on agents.")
    skills: SkillFilter = Field(default=SkillFilter.model_construct(), description="A filter on skills.")
    mcp: McpFilter = Field(default=McpFilter.model_construct(), description="A filter on MCP servers.")
    supporting_agents: Annotated[tuple[SupportingAgent, ...], AfterValidator(by_name)] = Field(
        default=(), description="Specialists that it can start with Task. It can include subagent files."
    )
    flights: Annotated[tuple[Flight, ...], AfterValidator(by_name)] = Field(
        default=(), description="Templates for running copies of one agent at once."
    )
    swarms: Annotated[tuple[Swarm, ...], AfterValidator(by_name)] = Field(
        default=(), description="Templates for running several kinds of agent in order."
    )
    mcp_servers: Annotated[tuple[McpServer, ...], AfterValidator(by_name)] = Field(
        default=(), description="MCP servers that give it more tools. It can include `.mcp.json`."
    )
    settings: FreeMapping = Field(
        default_factory=dict, description="Keys for Gee-Code's settings.json, unused here."
    )
    extra: FreeMapping = Field(
        default_factory=dict, description="Keys for Gee-Code's mode.json, unused here."
    )
    files: Files = Field(default_factory=dict, description="More files for its folder, such as skills.")

    @property
    def sandbox_image(self) -> str | None:
        """For an activation that has all of these repos."""
        return (self.repos[0].image if len(self.repos) == 1 else None) or self.runtime.image

    @property
    def images(self) -> set[str]:
        """Each that one of its activations may have."""
        return set(filter(None, (self.runtime.image, *(repo.image for repo in self.repos))))


class TemplateSpec(Profile):
    """Defaults for the Gees that extend it. It never runs."""

    extends: tuple[Name, ...] = Field(default=(), description="GeeTemplates to start from, in order.")


class GeeSpec(TemplateSpec):
    """An agent with its own identity, memory and guardrails."""

    gee_id: Phrase | None = Field(default=None, description="Its address. Default: made once, then kept.")
    is_prime: bool = Field(default=False, description="It gets unaddressed messages. At most one.")
    replicas: Annotated[int, Field(ge=0), NUMBER] | None = Field(
        default=None, description="Make NAME-1 to NAME-N instead. 0 is valid."
    )
