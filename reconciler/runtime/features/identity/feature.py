"""Identity in an activation: what the Gee has learned goes in, and what it learns comes out."""

from collections.abc import Iterator

from reconciler.runtime.agent.briefing import Briefing, titled
from reconciler.runtime.agent.feature import Ending, Feature
from reconciler.runtime.context.run import Run
from reconciler.runtime.features.identity import document, evolution, memory, subconscious
from reconciler.runtime.features.identity.tool import Remember
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.state import activations, growth

_MOST_OBJECTIVES = 20


class IdentityFeature(Feature):
    tools = (Remember,)

    def system_sections(self, briefing: Briefing) -> Iterator[str]:
        fleet, gee = briefing.fleet, briefing.gee
        yield titled("Your identity so far", document.experience(gee))
        with briefing.read() as connection:
            titles = (
                one.spec.title for one in objectives.open_for(connection, fleet, gee)[:_MOST_OBJECTIVES]
            )
            lines = memory.recall(connection, fleet, gee, " ".join([briefing.task, *titles]))
        yield titled("Memories, as JSON", "\n".join(lines))

    def preface(self, run: Run, opening: str) -> str:
        return subconscious.prime(run.models, opening) if run.gee.spec.runtime.reflection == "on" else ""

    def before_end(self, run: Run, ending: Ending) -> None:
        """It comes last, so it spends only what the work has left.

        One that failed, was cancelled, or was stopped before it acted only joins the track record.
        """
        ended, optional = ending.activation, run.trail.optional
        with run.host.database.write() as connection:
            activations.check(connection, run.control.lease)
            growth.count(connection, ended)
        instructive = ended.status in ("done", "stopped") and not ended.had_no_chance
        instructive &= run.gee.spec.runtime.reflection == "on"
        learned: dict[str, str] = {}
        if instructive:
            with optional("reflection"):
                learned = evolution.reflect(run.models, [ended])
        with optional("updating identity.md"):
            with run.host.database.read() as connection:
                activations.check(connection, run.control.lease)
            evolution.evolve(run.subject, learned, ending.allowed_tools, ended)
        if instructive:
            with optional("distillation"):
                subconscious.keep_fresh(run.models)
