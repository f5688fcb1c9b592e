"""One thing that happened, as `state.trigger_events` stores it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator

from reconciler.forge.records import Item
from reconciler.resolve.authority.fields import as_exposed
from reconciler.resolve.authority.withholding import Exposure
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.repos import repo_key
from reconciler.resources.triggers import EventKind, TriggerSpec
from reconciler.runtime.workspace.folders import EXPOSED, THROWAWAY, folder_of_repo

NOT_A_COLLABORATOR = " (not a collaborator)"
"""It follows a stranger's name in a quote."""


class Quote(BaseModel):
    """Text from outside, which reaches a prompt only as data."""

    author: str
    fields: dict[str, str]


class Event(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: EventKind | Literal["objective"]
    """An `objective` is the turn of one repository, for an Objective with `for_each`."""
    repo: str = ""
    """Its URL, as the Trigger has it. Empty for a webhook."""
    first_url: str = ""
    """The URL that its key was made from, if the repository has been given another since."""
    name: str = ""
    """The repository's, as `owner/name`."""
    number: int | None = None
    """Of the issue or pull request."""
    item_created_at: datetime | None = None
    """A repository that is deleted and made again gives the same numbers to other items."""
    commit: str = ""
    """A pull request's head, or the commit whose check failed."""
    by_stranger: bool = False
    """Whether a stranger caused it, or it is a webhook's under `from: anyone`."""
    strangers: list[str] = []
    """The accounts that make it `by_stranger`. `bots` can admit them."""
    strangers_text: bool = False
    """Whether a stranger wrote the issue or pull request that it is about."""
    strangers_code: bool = False
    opened_by: str | None = None
    """The uid of the Gee whose pull request it is."""
    replied_to: str | None = None
    """The uid of the Gee whose comment it answers. That comment is the first quote."""
    quotes: list[Quote] = []

    @model_validator(mode="before")
    @classmethod
    def _infer_strangers_text(cls, stored: Any) -> Any:
        """In an event that was stored without the flag, only the quotes tell."""
        if not isinstance(stored, dict) or "strangers_text" in stored:
            return stored
        authors = (Quote.model_validate(quote).author for quote in stored.get("quotes", ()))
        return stored | {"strangers_text": any(author.endswith(NOT_A_COLLABORATOR) for author in authors)}

    @property
    def exposed(self) -> bool:
        return self.by_stranger or self.strangers_text or self.strangers_code

    @property
    def exposure(self) -> Exposure | None:
        return Exposure(self.by_stranger, self.strangers_code, not self.repo) if self.exposed else None

    @property
    def is_pull(self) -> bool:
        return bool(self.number and self.commit)

    @property
    def item(self) -> Item | None:
        if self.number is None:
            return None
        return Item(self.number, self.is_pull or self.kind.startswith("pull_request."))

    @property
    def title(self) -> str:
        """It holds no text from outside."""
        if self.kind == "objective":
            return f"the turn of {self.repo}"
        place = f"#{self.number}" if self.number else f" at {self.commit[:8]}"
        return f"{self.kind}: {self.name}{place}" if self.repo else self.kind

    def is_wanted_by(self, trigger: TriggerSpec) -> bool:
        return (
            self.kind in trigger.event
            and (not self.repo or repo_key(self.repo) in map(repo_key, trigger.repos))
            and (not self.repo or not self.by_stranger or trigger.admits(self.strangers))
        )

    def folder_for(self, gee: EffectiveGee) -> str:
        """Its checkout and HOME are kept apart if the Gee's own hold what it must not see or change."""
        if self.exposed:
            return EXPOSED
        if (
            self.is_pull or self.kind == "objective"
        ):  # Each replica would keep a checkout of every repository.
            return THROWAWAY
        others = self.repo and any(repo_key(one.url) != repo_key(self.repo) for one in gee.repos)
        return folder_of_repo(self.repo) if others else ""

    def narrowed(self, gee: EffectiveGee) -> EffectiveGee:
        """The Gee as it may be while it answers this."""
        if self.repo:
            own = tuple(repo for repo in gee.repos if repo_key(repo.url) == repo_key(self.repo))
            gee = gee.model_copy(update={"repos": own})
        return as_exposed(gee, self.exposure) if self.exposure else gee
