"""UpdateObjective."""

from typing import Literal

from pydantic import Field

from reconciler.resolve.call_rules import Resolved
from reconciler.resources.kinds import Key
from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.context.states import State
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.blocked import report_blocked
from reconciler.runtime.state.outages import retried
from reconciler.text import listing


class UpdateObjectiveInput(ToolInput):
    objective: str = Field(description="The objective's id, as your prompt gives it.")
    status: Literal["in_progress", "blocked", "done"] | None = Field(
        default=None, description="done only when the work is finished and checked."
    )
    note: str = Field(default="", max_length=4000, description="What you did, or what is in the way.")


class Blocked(State):
    key = "blocked"
    told: list[str] = Field(default_factory=list)
    """Once in an activation, or this tool would be a way around the approval of notifications."""


class UpdateObjective(RunTool[UpdateObjectiveInput]):
    name = "UpdateObjective"
    description = "Record progress on your objective or event. Later activations, and people, read the notes."
    input_model = UpdateObjectiveInput

    @retried
    def _event_objective(self) -> str | None:
        """The prompt gives no id for it. It may have been closed meanwhile."""
        run = self._run
        with run.host.database.read() as connection:
            uid = objectives.sole_objective(connection, run.id)
            own = objectives.by_uid(connection, run.fleet, uid) if uid else None
        return own.name if own and own.trigger_uid else None

    def settled_inputs(self) -> list[str]:
        return ["objective"] if self._event_objective() else []

    def parse(self, arguments: object) -> UpdateObjectiveInput:
        if isinstance(arguments, dict) and "objective" not in arguments and (own := self._event_objective()):
            arguments = arguments | {"objective": own}
        return super().parse(arguments)

    def resolve(self, call: UpdateObjectiveInput) -> Resolved:
        """A name from before a rename stands for the present one."""
        fleet = self._run.fleet
        key = fleet.keys.get(fleet.uids.get(Key("Objective", call.objective), ""))
        return {"objective": [[key.name]]} if key and key.name != call.objective else {}

    def run(self, call: UpdateObjectiveInput) -> ToolResult:
        if not call.status and not call.note.strip():
            raise ToolError("give a status, a note, or both")
        run, now = self._run, self._run.host.clock.now()
        with run.control.transaction() as connection:
            mine = {
                objective.name: objective
                for objective in objectives.open_for(connection, run.fleet, run.gee, run.id)
            }
            # The prompt may be older than a rename.
            uid = run.fleet.uids.get(Key("Objective", call.objective))
            meant = mine.get(call.objective) or next(
                (objective for objective in mine.values() if objective.uid == uid), None
            )
            if meant is None:
                raise ToolError(f"'{call.objective}' is not open for you. Yours: {listing(mine) or 'none'}")
            objective = objectives.claim(connection, meant, run.gee)
            if call.note.strip():
                objectives.add_note(connection, objective, run.mask(call.note), run.gee.name, now)
            if call.status == "done" and objective.trigger_uid:
                return ToolResult(
                    f"{objective.name} is an event, so it is done when your work on it ends well"
                )
            if call.status == "done" and objective.parent_uid:
                return ToolResult(
                    f"{objective.name} is done when you end, or when its pull request is merged"
                )
            if call.status:
                objectives.set_status(connection, objective, call.status, run.gee.name, now)
            # An event is reported as its activation closes.
            if (
                call.status == "blocked"
                and objective.status != "blocked"
                and not objective.has_own_activation
            ):
                told = run.states.of(Blocked).told
                if objective.uid not in told:
                    report_blocked(connection, run.host, run.subject.source, objective)
                    told.append(objective.uid)
        return ToolResult(f"{objective.name} is {call.status or objective.status}")
