"""What the forge tools share: which repository and item a call may reach, and the connection."""

import hashlib
from abc import abstractmethod
from contextlib import closing
from typing import TypeVar

from pydantic import Field

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.forge.errors import ForgeError
from reconciler.forge.issues import Repository
from reconciler.forge.markup import MARKER
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.repos import repo_key
from reconciler.resources.tools import FORGE_TOOLS
from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.states import State
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.forges import connect, is_away, name_on
from reconciler.runtime.state import activations, inbox
from reconciler.runtime.stops import Stop
from reconciler.text import listing


class Answering(State):
    key = "event"
    event: Event | None = Field(default=None, exclude=True)
    """The one that the activation is for."""
    checkout_note: str = Field(default="", exclude=True)
    posted: list[str] = Field(default_factory=list)
    """For each thing posted, its tool and its place."""
    refused: dict[str, str] = Field(default_factory=dict)
    """Why the forge refused a tool's latest write, by the tool."""
    message: str = ""
    """The person's, if one set the task."""
    at_strangers_head: bool = False


class ForgeAway(Stop):
    """The event is taken up again later."""

    status = "interrupted"


class ForgeInput(ToolInput):
    repo: str = Field(default="", description="As owner/name. Needed only if you could mean several.")


class ItemInput(ForgeInput):
    number: int | None = Field(
        default=None, ge=1, le=10**9, description="The issue or pull request. Default: the one that woke you."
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

    def check(self, call: Call) -> None:
        self.url(call)

    def run(self, call: Call) -> ToolResult:
        run, url = self._run, self.url(call)
        state = run.states.of(Answering)
        try:
            with closing(connect(run.host, run.control)) as forge:
                said = self.act(call, Repository(forge, name_on(forge, url)))
        except DatabaseUnavailable:
            raise
        except GeeError as error:
            remedy = error.diagnostics[0].remedy
            # A number that names nothing is the model's mistake, and no fault of the host's.
            if not (isinstance(error, ForgeError) and error.status in (404, 410)) or self.writes(call):
                run.trail.problem(f"forge {self.name}", f"{self.name} failed: {error.message}", remedy)
            if is_away(error) and state.event:
                raise ForgeAway(f"the forge is away: {error.message}") from None
            if self.writes(call):
                state.refused[self.name] = run.mask(error.message)
            raise ToolError("; ".join(filter(None, (error.message, remedy)))) from None
        state.refused.pop(self.name, None)
        return ToolResult(said)


def marker_for(run: Run, place: str) -> str:
    """The same at the next try at this work, so that what a crash left posted is found again."""
    state = run.states.of(Answering)
    with run.control.transaction() as connection:
        if entry := inbox.of_activation(connection, run.id):
            work = f"{entry.objective_uid} {entry.rounds}"
        else:
            whole = (one for one in activations.recent(connection, run.gee.uid, 100) if one.ended_at)
            last = next((one.id for one in whole if one.status not in ("failed", "interrupted")), "")
            work = f"{run.gee.uid} {last} {state.message}"
    earlier = state.posted.count(place)
    digest = hashlib.sha256(f"{work} {place} {earlier}".encode(errors="replace")).hexdigest()
    return f"{MARKER}:post {digest[:20]} -->"
