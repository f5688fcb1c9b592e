"""What the forge tools share: which repository and item a call may reach, and the connection."""

import hashlib
from abc import abstractmethod
from contextlib import closing
from typing import TypeVar

from pydantic import Field

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.forge.base import Repository
from reconciler.forge.errors import Missing, Unreachable
from reconciler.forge.markers import PostMarker
from reconciler.forge.records import Item, PullRequest
from reconciler.resolve.call_rules import Resolved, repo_names
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.repos import repo_key
from reconciler.resources.tools import FORGE_TOOLS
from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.states import State
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.features.triggers.finding import item_key
from reconciler.runtime.features.triggers.queue import is_lasting
from reconciler.runtime.forges import ForgeAway, connect, repository_on
from reconciler.runtime.state import activations, trigger_events
from reconciler.runtime.state.trigger_events import QueuedEvent
from reconciler.text import listing

WRITE_ACCESS = "collaborators of "


class Answering(State):
    key = "event"
    event: Event | None = Field(default=None, exclude=True)
    """The one that the activation is for."""
    is_from_trigger: bool = Field(default=False, exclude=True)
    """Otherwise `event` only confines it, as for a child of an Objective, or a follow-up."""
    checkout_note: str = Field(default="", exclude=True)
    posted: list[str] = Field(default_factory=list)
    """For each thing posted, its tool and its place."""
    refused: dict[str, str] = Field(default_factory=dict)
    """Why the forge refused a tool's latest write, by the tool."""
    message: str = ""
    """The person's, if one set the task."""
    at_strangers_head: bool = False
    has_begun: bool = False
    """Whether the Gee has been given its task. A failure before that says nothing against the event."""


class ForgeInput(ToolInput):
    repo: str = Field(default="", description="As owner/name.")


class ItemInput(ForgeInput):
    number: int | None = Field(
        default=None, ge=1, le=10**9, description="The issue or pull request. Default: your event's."
    )


Call = TypeVar("Call", bound=ForgeInput)


class ForgeTool(RunTool[Call]):
    """The host makes the requests, so the Gee needs no token and no network."""

    @classmethod
    def applies_to(cls, gee: EffectiveGee) -> bool:
        return FORGE_TOOLS[cls.name][0] in gee.forge

    @abstractmethod
    def act(self, call: Call, repository: Repository) -> str: ...

    @property
    def event(self) -> Event | None:
        """The forge's event that the activation is for. A webhook confines it to nothing."""
        event = self._run.states.of(Answering).event
        return event if event and event.repo else None

    def settled_inputs(self) -> list[str]:
        return ["repo"] if len(self._run.gee.spec.repos) == 1 else []

    def url(self, call: Call) -> str:
        urls, meant = [repo.url for repo in self._run.gee.spec.repos], call.repo.strip()
        endings = ("/" + meant.lower().removesuffix(".git"), repo_key(meant))
        found = [url for url in urls if not meant or repo_key(url).endswith(endings)]
        if len(found) != 1:
            raise ToolError(
                f"set `repo` to one that this activation may reach: {listing(urls) or 'there is none'}"
            )
        return found[0]

    def number(self, call: ItemInput) -> int:
        """Of the item to write to."""
        event = self.event
        if event and (event.number is None or call.number not in (None, event.number)):
            own = (
                f"only to #{event.number}, which woke you" if event.number else "to no issue or pull request"
            )
            raise ToolError(f"this activation may write {own}")
        if number := call.number or (event and event.number):
            return number
        raise ToolError("give the `number` of the issue or pull request")

    def item(self, number: int, repository: Repository) -> Item:
        """An issue and a pull request can have the same number, and the event's comes first."""
        own = self.event.item if self.event else None
        return own if own and own.number == number else repository.numbered(number).item

    def pull_request(self, number: int, repository: Repository) -> PullRequest:
        try:
            return repository.pull_request(number)
        except Missing:
            if repository.numbered(number).is_pull:
                raise
        raise ToolError(f"#{number} is an issue, not a pull request")

    def resolve(self, call: Call) -> Resolved:
        resolved = {"repo": [repo_names(self.url(call))]}
        if isinstance(call, ItemInput) and not call.number and self.event and self.event.number:
            resolved["number"] = [[str(self.event.number)]]
        return resolved

    def repos(self, call: Call) -> list[str]:
        return [self.url(call)]

    def check(self, call: Call) -> None:
        self.url(call)

    def run(self, call: Call) -> ToolResult:
        run, url = self._run, self.url(call)
        state = run.states.of(Answering)
        try:
            with closing(connect(run.host, run.control)) as forge:
                repository = repository_on(forge, url, run.host.database)
                try:
                    said = self.act(call, repository)
                finally:
                    if lack := repository.access.shortfall:
                        run.trail.problem(WRITE_ACCESS + url, lack.message, lack.diagnostics[0].remedy)
        except DatabaseUnavailable:
            raise
        except GeeError as error:
            remedy = error.diagnostics[0].remedy
            # A number that names nothing is the model's mistake, and no fault of the host's.
            if not isinstance(error, Missing) or self.writes(call):
                run.trail.problem(f"forge {self.name}", f"{self.name} failed: {error.message}", remedy)
            if isinstance(error, Unreachable) and state.event:
                raise ForgeAway(error) from None
            if self.writes(call):
                state.refused[self.name] = run.mask(error.message)
            raise ToolError("; ".join(filter(None, (error.message, remedy)))) from None
        state.refused.pop(self.name, None)
        return ToolResult(said)


def marker_for(run: Run, tool: str, url: str, rest: str) -> PostMarker:
    """The same at the next try at this work, so that what it posted is found again on the forge."""
    state, place = run.states.of(Answering), f"{tool} {url}{rest}"
    with run.control.transaction() as connection:
        if entry := trigger_events.of_activation(connection, run.id):
            names = [f"{entry.objective_uid} {entry.rounds} {place}"]
            if is_lasting(entry.key):
                # Made of nothing that a restore, or the loss of the database, would change.
                event = f"{entry.trigger_uid} {_name_on_the_forge(run, entry)} {entry.rounds}"
                first_url = entry.event.get("first_url") or url
                names.insert(0, f"{event} {tool} {repo_key(first_url)}{rest}")
        else:
            whole = (one for one in activations.recent(connection, run.gee.uid, 100) if one.ended_at)
            last = next((one.id for one in whole if one.status not in ("failed", "interrupted")), "")
            names = [f"{run.gee.uid} {last} {state.message} {place}"]
    earlier = state.posted.count(place)
    digests = (hashlib.sha256(f"{name} {earlier}".encode(errors="replace")).hexdigest() for name in names)
    return PostMarker(tuple(digest[:20] for digest in digests), run.subject.exposed)


def _name_on_the_forge(run: Run, entry: QueuedEvent) -> str:
    """For a Trigger that hears of no pushes, a pull request is one event at whichever head it is found."""
    event = Event.model_validate(entry.event)
    trigger = run.fleet.stored.triggers.get(run.fleet.trigger_names.get(entry.trigger_uid, ""))
    if event.kind == "pull_request.opened" and trigger and "pull_request.updated" not in trigger.event:
        return item_key(event.first_url or event.repo, event.number or 0)
    return entry.key
