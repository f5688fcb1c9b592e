"""Objectives in an activation: claiming them, showing them, and waking the Gee again if it could not work."""

from collections.abc import Iterable, Iterator

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resources.base import NAME
from reconciler.runtime.agent.briefing import (
    Briefing,
    joined,
    titled,
)
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.clock import stamp
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.features.objectives.tool import UpdateObjective
from reconciler.runtime.quoting import CAUTION, quoted
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.objectives import ObjectiveNote, add_sightings, forget_sightings, notes
from reconciler.text import shorten

MAX_SHOWN = 20


class ObjectivesFeature(Feature):
    tools = (UpdateObjective,)
    from_records = True
    serves_exposed = True

    def idle_tools(self, briefing: Briefing) -> dict[str, str]:
        with briefing.read() as connection:
            found = objectives.open_for(connection, briefing.fleet, briefing.gee, briefing.activation_id)
        return {} if found else {UpdateObjective.name: "it has no open objective"}

    def system_sections(self, briefing: Briefing) -> Iterator[str]:
        with briefing.read() as connection:
            found = objectives.open_for(connection, briefing.fleet, briefing.gee, briefing.activation_id)
            shown = ((one, _notes(connection, one, briefing.exposed)) for one in found[:MAX_SHOWN])
            entries = [
                joined([_entry(objective, latest), _groundwork(connection, briefing.fleet, objective)])
                for objective, latest in shown
                if latest or not objective.trigger_uid  # The first message tells of an event.
            ]
        if len(found) > MAX_SHOWN:
            entries.append(f"{len(found) - MAX_SHOWN:,} more wait behind these.")
        yield titled("Objectives, most urgent first", "\n\n".join(entries))

    def on_admission(
        self, connection: Connection, fleet: AppliedFleet, gee: AppliedGee, wake: Wake, activation_id: str
    ) -> None:
        if not wake.brings_a_task:
            found = objectives.open_for(connection, fleet, gee)
            claimed = [objectives.claim(connection, objective, gee).uid for objective in found]
            add_sightings(connection, gee.uid, claimed, activation_id)

    def on_close(self, connection: Connection, ended: Activation) -> None:
        if ended.stopped_before_acting:
            forget_sightings(connection, "activation_id", ended.id)


def _notes(connection: Connection, objective: Objective, exposed: bool) -> list[ObjectiveNote]:
    """An exposed activation gets only people's. The rest are signed by a Gee or the scheduler."""
    latest = notes(connection, objective.parent_uid, last=5) if objective.parent_uid else []
    latest += notes(connection, objective.uid, last=5)
    return [note for note in latest if not (exposed and NAME.fullmatch(note.author))]


def _groundwork(connection: Connection, fleet: AppliedFleet, objective: Objective) -> str:
    lines = []
    for name in objective.spec.depends_on:
        uid = fleet.objectives[name].uid
        lines += [
            quoted(note.author, objective=name, note=shorten(note.text, 1000))
            for note in notes(connection, uid, last=3)
        ]
        if (closer := objectives.finished_in(connection, uid)) and closer.result:
            lines.append(quoted(closer.gee_name, objective=name, result=shorten(closer.result, 4000)))
    return "\n".join([f"What came of the objectives that it depends on. {CAUTION}", *lines]) if lines else ""


def _entry(objective: Objective, latest: Iterable[ObjectiveNote]) -> str:
    spec = objective.spec
    facts = f"id: {objective.name}, priority: {spec.priority}, status: {objective.status}"
    parts = [f"## {spec.title}\n{facts}", spec.description]
    if objective.created and not objective.trigger_uid:  # Unlike a manifest, it had no review.
        parts = [
            f"## {facts}",
            quoted("a person who runs the fleet", title=spec.title, text=spec.description),
        ]
    remarks = [quoted(note.author, time=stamp(note.at), text=shorten(note.text, 1000)) for note in latest]
    return joined([*parts, "\n".join([f"Notes. {CAUTION}", *remarks]) if remarks else ""])
