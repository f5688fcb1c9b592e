"""How a feature joins an activation: its tools, its sections of the prompt, and its hooks."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.agent.briefing import Briefing
from reconciler.runtime.agent.tool import Tool, Toolkit
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.state.activations import Activation


class Ending(NamedTuple):
    activation: Activation
    """As it is about to be recorded."""
    allowed_tools: Sequence[str]


class Feature:
    """Override what is needed. One instance serves every activation, so keep state in `run.states`."""

    tools: Sequence[type[Tool[Any]]] = ()
    needs_sandbox = False
    """Whether its tools are withheld on a host that has none."""
    delegated = False
    """Whether supporting agents get its tools too."""
    serves_exposed = False
    """Whether an exposed activation has it. If so, it must show that activation none of the Gee's private
    records, and let nothing that the activation writes reach another prompt.
    """
    from_records = False
    """Whether its sections tell of the Gee's past. If so, a rerun is given them as they were recorded."""
    lasting = False
    """Whether its system sections seldom differ between activations, so that they are worth caching."""

    @property
    def name(self) -> str:
        """What its sections are recorded under."""
        return type(self).__name__.removesuffix("Feature").lower()

    def tool_names(self, gee: EffectiveGee) -> Iterable[str]:
        """What it would offer, as far as that is known without starting anything."""
        return [tool.name for tool in self.tools if tool.applies_to(gee)]

    def build_tools(self, kit: Toolkit) -> Iterable[Tool[Any]]:
        return [tool.build(kit) for tool in self.tools if tool.applies_to(kit.run.gee.spec)]

    # The prompt. These only read, since a dry run calls them too.

    def idle_tools(self, briefing: Briefing) -> Mapping[str, str]:
        """Its tools that have nothing to act on, each with why. They are not offered, to save tokens."""
        return {}

    def system_sections(self, briefing: Briefing) -> Iterable[str]:
        """Written afresh for each activation, and again after a wait for approval or a compaction."""
        return ()

    def opening_sections(self, briefing: Briefing) -> Iterable[str]:
        """For the first message of a task, which is written once and kept with the conversation."""
        return ()

    # The hooks, in the order in which an activation meets them.

    def on_admission(
        self, connection: Connection, fleet: AppliedFleet, gee: AppliedGee, wake: Wake, activation_id: str
    ) -> None:
        """In the transaction that starts the activation."""

    def on_start(self, run: Run) -> None:
        """Before anything else, and again after a wait for approval. It may narrow `run.subject`."""

    def before_workspace(self, run: Run) -> Iterable[Path]:
        """Returns folders for the sandbox to read."""
        return ()

    def before_task(self, kit: Toolkit, wake: Wake) -> None:
        """Take up what the task is to deal with, before its first message is written."""

    def preface(self, run: Run, opening: str) -> str:
        """Text to put before that message. Unlike a section, it may call a model."""
        return ""

    def after_briefing(self, run: Run) -> None:
        """The system prompt has been written, and is about to be sent."""

    def after_answer(self, kit: Toolkit, answer: str) -> str | None:
        """The Gee has given its last message. Returning text puts that to it, and it goes on."""
        return None

    def on_task_unheard(self, connection: Connection, run: Run) -> None:
        """A chat's message got no reply, and is dropped with all that came with it."""

    def after_task(self, kit: Toolkit) -> None:
        """However it went, and before a wait for approval too."""

    def before_end(self, run: Run, ending: Ending) -> None:
        """The workspace is closed and the result delivered. Later features are called first."""

    def on_close(self, connection: Connection, ended: Activation) -> None:
        """In the transaction that ends the activation, in whichever process does that."""
