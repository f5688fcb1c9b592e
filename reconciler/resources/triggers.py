"""The spec of a Trigger: which events become work, and for whom."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from reconciler.resources.base import Count, Model, Phrases, Secret, Text, sorted_set, with_keyword_field
from reconciler.resources.repos import RepoUrl
from reconciler.resources.specs import Priority, Selector
from reconciler.text import listing

EventKind = Literal[
    "issue.opened",
    "issue.labeled",
    "issue.commented",
    "pull_request.opened",
    "pull_request.updated",
    "command",
    "check.failed",
    "webhook",
]
Audience = Literal["collaborators", "anyone"]


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


EventKinds = Annotated[
    tuple[EventKind, ...],
    BeforeValidator(_as_list, json_schema_input_type=EventKind | list[EventKind]),
    AfterValidator(sorted_set),
]


class _Listening(Model):
    """What a Trigger lets in, which is the part of it that bears on a Gee's authority."""

    event: EventKinds = Field(description="What it answers.")
    repos: Annotated[tuple[RepoUrl, ...], AfterValidator(sorted_set)] = Field(
        default=(), description="Where, for any event but `webhook`."
    )
    labels: Phrases = Field(default=(), description="Only issues and pull requests with one of these.")
    checks: Phrases = Field(default=(), description="For `check.failed`: only these. One may end in *.")
    bots: Phrases = Field(
        default=(),
        description="Accounts, such as `dependabot[bot]`, whose actions count though they have no write "
        "access. What they write is still a stranger's.",
    )
    secret: Secret | None = Field(
        default=None, description="A sender's bearer token, or the key that signs its posts."
    )
    max_per_hour: Count = Field(default=20, description="Events started in an hour. The rest wait.")

    @model_validator(mode="after")
    def _each_field_has_a_use(self) -> Self:
        if not self.event:
            raise ValueError("this Trigger has no event\nname one, such as issue.opened")
        if self.forge_events and not self.repos:
            raise ValueError(f"{self.forge_events[0]} needs `repos`\nlist the URLs of those to watch")
        uses = {
            "repos": self.forge_events,
            "labels": {*self.forge_events} - {"check.failed"},
            "bots": {*self.forge_events} - {"check.failed"},
            "checks": "check.failed" in self.event,
        }
        for field, used in uses.items():
            if getattr(self, field) and not used:
                raise ValueError(f"`{field}` means nothing for {', '.join(self.event)}\nremove it")
        return self

    def __str__(self) -> str:
        where = f" in {listing(self.repos)}, from {getattr(self, 'from')}" if self.repos else ""
        if self.bots and not self.from_anyone:
            where += f" and {listing(self.bots)}"
        if self.distrusts_payloads and not self.repos:
            where = ", from anyone"
        return ", ".join(self.event) + where

    @property
    def forge_events(self) -> list[EventKind]:
        return [kind for kind in self.event if kind != "webhook"]

    @property
    def from_anyone(self) -> bool:
        """Whether any stranger can fire it on the forge."""
        return bool(getattr(self, "from") == "anyone" and self.forge_events)

    @property
    def distrusts_payloads(self) -> bool:
        """For a webhook, `from: anyone` lets nobody more in. It says that the payload is a stranger's."""
        return getattr(self, "from") == "anyone" and "webhook" in self.event

    def admits(self, strangers: Collection[str]) -> bool:
        """Whether an event that these strangers caused counts. With none named, they could be anyone."""
        bots = {name.lower() for name in self.bots}
        return self.from_anyone or (bool(strangers) and all(name.lower() in bots for name in strangers))


if TYPE_CHECKING:
    Listening = _Listening
else:
    _FROM = Field(
        default="collaborators",
        description="Whose actions on the forge count. With `anyone`, a webhook is a stranger's.",
    )
    Listening = with_keyword_field(_Listening, "from", Audience, _FROM)


class TriggerSpec(Listening):
    """Events that each become a piece of work for one Gee."""

    assign: Selector = Field(description="One of these Gees takes each event.")
    task: Text = Field(default="", description="What to do about an event.")
    priority: Priority = Field(default="medium", description="Higher ones are taken first.")

    def listening(self) -> Listening:
        return Listening.model_construct(**{name: getattr(self, name) for name in Listening.model_fields})
