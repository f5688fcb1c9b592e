"""The specs of the kinds that group, constrain and direct Gees."""

import posixpath
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, StringConstraints, Tag, model_validator

from reconciler.resources.base import (
    NUMBER,
    Count,
    Cron,
    Dollars,
    Labels,
    Model,
    Names,
    Phrase,
    Phrases,
    Prose,
    Secret,
    Text,
    Zone,
    sorted_set,
)
from reconciler.resources.guardrails import NO_GUARDRAILS, Guardrails
from reconciler.resources.repos import Repos, RepoUrl
from reconciler.resources.servers import server_url
from reconciler.resources.variables import Credentials, Env

Priority = Literal["low", "medium", "high", "critical"]
Event = Literal[
    "approval", "attention", "budget", "denied", "drift", "failure", "held", "result", "rollout", "sync"
]
Provider = Literal["anthropic", "bedrock", "vertex", "foundry", "openai", "openrouter", "gemini"]
Role = Literal["viewer", "operator", "approver"]


class Selection(Model):
    """The union of these. An empty one selects no one."""

    gees: Names = Field(default=(), description="Gees by name. A replicated Gee's name means them all.")
    teams: Names = Field(default=(), description="The members of these teams.")
    endeavors: Names = Field(default=(), description="The members of these endeavors.")
    labels: Labels = Field(default_factory=dict, description="Gees that have all of these labels.")


def _selector_form(value: Any) -> str | None:
    if isinstance(value, dict | Selection):
        return "<some>"
    return "<all>" if value == "all" else None


Selector = Annotated[
    Annotated[Literal["all"], Tag("<all>")] | Annotated[Selection, Tag("<some>")],
    Discriminator(
        _selector_form,
        custom_error_type="selector",
        custom_error_message="this is not a selector\nwrite `all`, or {gees, teams, endeavors, labels}",
    ),
]


class GroupSpec(Model):
    description: Prose = Field(default="", description="What it is for.")
    gees: Names = Field(default=(), description="Members, beside Gees that name it.")
    guardrails: Guardrails = Field(default=NO_GUARDRAILS, description="Constraints on each member.")
    shared_max_cost_usd_per_day: Dollars | None = Field(
        default=None, description="For all members together, each day."
    )
    shared_max_cost_usd_per_month: Dollars | None = Field(
        default=None, description="For all members together, each calendar month."
    )


def folder_path(written: str) -> str:
    """The one spelling of a Team's `owns`."""
    return posixpath.normpath(written.strip().replace("\\", "/"))


def _owned_folder(written: str) -> str:
    path = folder_path(written)
    if re.match(r"/|~|[A-Za-z]:", path) or re.search(r"[*?]", path) or not path.isprintable():
        raise ValueError("this is not one folder's path from this file\nwrite one like ../teams/storefront/")
    return path


class TeamSpec(GroupSpec):
    """Gees that see each other and share repositories, credentials and guardrails."""

    repos: Repos = Field(default=(), description="Each member's repositories.")
    credentials: Credentials = Field(default_factory=dict, description="Defaults for members.")
    env: Env = Field(default_factory=dict, description="Default plain variables for members.")
    owns: Annotated[Phrase, AfterValidator(_owned_folder)] | None = Field(
        default=None, description="A folder, relative to this file, whose manifests this Team bounds."
    )
    max_gees: Count = Field(default=100, description="Gees that folder may make, counting replicas.")


class EndeavorSpec(GroupSpec):
    """A project that spans teams and Gees."""

    teams: Names = Field(default=(), description="Teams whose members join it.")


class GuardrailSpec(Guardrails):
    """Constraints on whichever Gees it selects."""

    applies_to: Selector = Field(description="The Gees that it binds.")
    description: Prose = Field(default="", description="Why it exists.")


def _repos_form(value: Any) -> str | None:
    if isinstance(value, list | tuple) and value:
        return "<some>"
    return "<all>" if value == "all" else None


class ForEach(Model):
    repos: Annotated[
        Annotated[Literal["all"], Tag("<all>")]
        | Annotated[tuple[RepoUrl, ...], AfterValidator(sorted_set), Tag("<some>")],
        Discriminator(
            _repos_form,
            custom_error_type="repos",
            custom_error_message="this names no repositories\nwrite `all`, or a list of URLs",
        ),
    ] = Field(description="A child objective for each, or for `all` its assignees' repos.")


class PolicySpec(GuardrailSpec):
    """One document of a policy: a Guardrail, or a Fleet with only these two caps."""

    shared_max_cost_usd_per_day: Dollars | None = None
    shared_max_cost_usd_per_month: Dollars | None = None


class ObjectiveSpec(Model):
    """A piece of work. Its progress is runtime state, which no apply undoes."""

    title: Phrase = Field(description="The work, in a line.")
    description: Text = Field(default="", description="The work, in full.")
    priority: Priority = Field(default="medium", description="Its place in the prompt.")
    assign: Selector = Field(default=Selection.model_construct(), description="Who gets it. Default: no one.")
    claim: Literal["all", "one"] = Field(default="all", description="Whether one assignee takes it, or all.")
    schedule: Cron | None = Field(default=None, description="It reopens at these times.")
    closed: Literal["done", "cancelled"] | None = Field(default=None, description="Close it from git.")
    depends_on: Names = Field(default=(), description="Objectives that must be done first.")
    for_each: ForEach | None = Field(default=None, description="Do it in each repository separately.")
    max_open_pull_requests: Annotated[int, Field(ge=1, le=10**9), NUMBER] = Field(
        default=10, description="`for_each` children at work or in review at once."
    )


class Price(Model):
    input: Dollars = Field(description="For a million input tokens.")
    output: Dollars = Field(description="For a million output tokens.")


_base_url = server_url("http://127.0.0.1:8080/v1", "put it in `api_key`, as {secret: NAME}")


class ModelAlias(Model):
    provider: Provider = Field(default="anthropic", description="Whose API it speaks.")
    base_url: Annotated[Phrase, AfterValidator(_base_url)] | None = Field(
        default=None, description="Its address. The host's keys are never sent there."
    )
    api_key: Secret | None = Field(default=None, description="Its key. Default: the host's, or none.")
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = Field(
        default=None, description="How hard it thinks. Default: the provider's choice."
    )
    id: Phrase | None = Field(default=None, description="The id sent to the API. Default: the alias.")
    usd_per_mtok: Price | None = Field(default=None, description="Its price. Default: the published one.")
    context_window: Annotated[int, Field(ge=1024, le=10**9), NUMBER] | None = Field(
        default=None, description="In tokens. Default: the published figure, or 200,000."
    )


_FIRST_DEFAULT_EVENTS: tuple[Event, ...] = ("approval", "budget", "drift", "failure", "held", "result")


class Notification(Model):
    """Where notices go: a webhook, or mail, SMS or a chat service."""

    url: Secret = Field(description="An HTTP or Apprise address.")
    channel: Phrase | None = Field(default=None, description="Gees' name for it, such as sms.")
    events: Annotated[tuple[Event, ...], AfterValidator(sorted_set)] = Field(
        default=(*_FIRST_DEFAULT_EVENTS, "rollout", "sync"), description="What to send."
    )
    gees: Selector = Field(default="all", description="The Gees that it hears about.")


def _in_one_order(hooks: tuple[Notification, ...]) -> tuple[Notification, ...]:
    def sort_key(hook: Notification) -> tuple[str, tuple[Event, ...], str]:
        # The order is stored in revisions, so it must not follow a change of the default.
        if "events" not in hook.model_fields_set:
            hook = hook.model_copy(update={"events": _FIRST_DEFAULT_EVENTS})
        return hook.url.secret, hook.events, repr(hook)

    keyed = {sort_key(hook): hook for hook in hooks}
    return tuple(keyed[key] for key in sorted(keyed))


def _phone_number(text: str) -> str:
    number = re.sub(r"[\s().-]", "", text)
    if not re.fullmatch(r"\+[1-9][0-9]{6,14}", number):
        raise ValueError('this is not an international phone number\nwrite one like "+15555550100"')
    return number


class Sms(Model):
    """Text messages to Gees, through Twilio."""

    auth_token: Secret = Field(description="The Twilio account's auth token.")
    senders: Annotated[
        tuple[Annotated[Phrase, AfterValidator(_phone_number)], ...], AfterValidator(sorted_set)
    ] = Field(description="The only numbers that may text.")
    gees: Selector | None = Field(default=None, description="Who may be texted. Default: the `is_prime` Gee.")


class AccessEntry(Model):
    """A role in the console and its API, for people who sign in with OpenID Connect."""

    role: Role = Field(description="An operator steers, an approver decides on calls, and both can view.")
    users: Phrases = Field(default=(), description="People, by `sub` claim or verified email.")
    groups: Phrases = Field(default=(), description="People, by `groups` claim.")
    gees: Selector = Field(default="all", description="The Gees that the role covers.")

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if not (self.users or self.groups):
            raise ValueError("this entry gives its role to no one\nlist `users` or `groups`")
        return self

    def gives(self, role: Role) -> bool:
        return role in ("viewer", self.role)


def _by_role(entries: tuple[AccessEntry, ...]) -> tuple[AccessEntry, ...]:
    keyed = {repr(entry): entry for entry in entries}
    return tuple(keyed[key] for key in sorted(keyed))


DEFAULT_DAYS, DEFAULT_REVISIONS = 30, 50


class Retention(Model):
    """How much history the home keeps. Where a host's variable asks for more, that holds."""

    # A budget's day must stay whole, and it can last 25 hours.
    days: Annotated[int, Field(ge=2, le=36_500), NUMBER] | None = Field(
        default=None, description="Days of activations, audit trail and approvals. Default: 30."
    )
    revisions: Annotated[int, Field(ge=2, le=10**9), NUMBER] | None = Field(
        default=None, description="How many revisions. Default: 50."
    )


class FleetSpec(Model):
    """Settings for the whole home. At most one."""

    owner: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$")] | None = Field(
        default=None, description="The user name in new Gee ids: NAME.OWNER@gee.pub."
    )
    timezone: Zone = Field(default="UTC", description="For schedules, and budgets' days and months.")
    guidance: Text | None = Field(default=None, description="Text for every Gee's prompt: gee.md.")
    credentials: Credentials = Field(default_factory=dict, description="Defaults for Gees and teams.")
    env: Env = Field(default_factory=dict, description="Default plain variables for Gees and teams.")
    shared_max_cost_usd_per_day: Dollars = Field(
        default=200.0, description="For all Gees together, each day."
    )
    shared_max_cost_usd_per_month: Dollars | None = Field(
        default=None, description="For all Gees together, each calendar month."
    )
    max_concurrent_activations: Count = Field(default=4, description="Gees that daemons run at once.")
    models: dict[Phrase, ModelAlias] = Field(
        default_factory=dict, description="Models: where they run, and prices."
    )
    side_model: Phrase | None = Field(
        default=None, description="The model for side calls: see `runtime.reflection`."
    )
    notify: Annotated[tuple[Notification, ...], AfterValidator(_in_one_order)] = Field(
        default=(), description="Who hears of events."
    )
    sms: Sms | None = Field(default=None, description="Who may text which Gees.")
    retention: Retention = Field(default=Retention.model_construct(), description="How much history is kept.")
    access: Annotated[tuple[AccessEntry, ...], AfterValidator(_by_role)] = Field(
        default=(), description="Who may use the console, and for which Gees."
    )


DEFAULT_FLEET = FleetSpec.model_construct()
