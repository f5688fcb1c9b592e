"""Identity in an activation: what the Gee has learned goes in, and what it learns comes out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import Field

from reconciler.runtime.agent.briefing import Briefing, titled
from reconciler.runtime.agent.feature import Ending, Feature
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.states import State
from reconciler.runtime.features.identity import document, evolution, memory, subconscious
from reconciler.runtime.features.identity.tool import Remember
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.state import activations, growth
from reconciler.runtime.state.payloads import Payload
from reconciler.text import count

_MOST_OBJECTIVES = 20


@dataclass(frozen=True)
class MemoriesGiven(Payload):
    kind = "recall"
    memories: Sequence[int]


class Recall(State):
    key = "recall"
    in_prompt: list[int] = Field(default_factory=list, exclude=True)
    recorded: list[int] = Field(default_factory=list)


def _reflects(run: Run) -> bool:
    return run.gee.spec.runtime.reflection == "on" and not run.subject.exposed


class IdentityFeature(Feature):
    tools = (Remember,)
    from_records = True
    serves_exposed = True

    def system_sections(self, briefing: Briefing) -> Iterator[str]:
        fleet, gee = briefing.fleet, briefing.gee
        with briefing.read() as connection:
            own = objectives.open_for(connection, fleet, gee, briefing.activation_id)[:_MOST_OBJECTIVES]
            cue = " ".join([briefing.task, *(objective.spec.title for objective in own)])
            recalled = memory.recall(connection, fleet, gee, cue, briefing.origin)
            is_for_an_event = any(objective.trigger_uid for objective in own)
            read_identity = evolution.for_an_event if is_for_an_event else evolution.up_to_date
            identity = {} if briefing.exposed else read_identity(connection, gee)
        yield titled("Your identity so far", document.gained(gee, identity))
        briefing.states.of(Recall).in_prompt = list(recalled)
        yield titled("Memories, as JSON", "\n".join(recalled.values()))

    def after_briefing(self, run: Run) -> None:
        recall = run.states.of(Recall)
        if new := [number for number in recall.in_prompt if number not in recall.recorded]:
            run.trail.record(MemoriesGiven(new), f"given {count(len(new), 'memory', 'memories')}")
            recall.recorded += new

    def preface(self, run: Run, opening: str) -> str:
        return subconscious.prime(run.models, opening) if _reflects(run) else ""

    def before_end(self, run: Run, ending: Ending) -> None:
        """It comes last, so it spends only what the work has left.

        One that was exposed, failed, was cancelled or was stopped before it acted is only counted.
        """
        ended, optional = ending.activation, run.trail.optional
        with run.host.database.write() as connection:
            activations.check(connection, run.control.lease)
            growth.count(connection, ended)
        instructive = ended.status in ("done", "stopped") and not ended.stopped_before_acting
        instructive &= _reflects(run)
        learned: dict[str, str] = {}
        if instructive:
            with optional("reflection"):
                learned = evolution.reflect(run.models, [ended])
        with optional("updating identity.md"):
            with run.host.database.read() as connection:
                activations.check(connection, run.control.lease)
                record = evolution.track_record(connection, run.gee.uid, ended)
            evolution.evolve(run.subject, learned, ending.allowed_tools, record)
        if instructive:
            with optional("distillation"):
                subconscious.keep_fresh(run.models)
