"""UpdateLedger."""

from typing import Annotated

from pydantic import Field

from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.clock import stamp
from reconciler.runtime.features.sessions.ledger import CONTEXT, DECISIONS, MAX_ENTRIES, SESSION, WORK, Ledger
from reconciler.runtime.features.sessions.session import session_of

Line = Annotated[str, Field(max_length=300)]


class UpdateLedgerInput(ToolInput):
    goal: Line = ""
    focus: Line = Field(default="", description="What you are on now.")
    files: Line = Field(default="", description="The files being modified.")
    work: Line = Field(default="", description="A step that you have finished. It is added.")
    decision: Line = Field(default="", description="A decision, with its reason. It is added.")
    next_steps: list[Line] | None = Field(default=None, max_length=MAX_ENTRIES, description="All of them.")


class UpdateLedger(RunTool[UpdateLedgerInput]):
    name = "UpdateLedger"
    description = (
        "Update your continuity ledger, which stays in your prompt when the conversation is cut down or "
        "starts afresh. Keep it current during a long task. What you leave out is kept as it is."
    )
    input_model = UpdateLedgerInput

    def run(self, call: UpdateLedgerInput) -> ToolResult:
        if call == UpdateLedgerInput():
            raise ToolError("give at least one field")
        run, now = self._run, self._run.host.clock.now()
        ledger = Ledger(session_of(run.gee, run.states))
        for title, label, value in (
            (SESSION, "Goal", call.goal),
            (CONTEXT, "Current focus", call.focus),
            (CONTEXT, "Files being modified", call.files),
        ):
            if value:
                ledger.set_field(title, label, run.mask(value))
        if call.work:
            ledger.add_entry(WORK, f"[{stamp(now)}] {run.mask(call.work)}")
        if call.decision:
            ledger.add_entry(DECISIONS, run.mask(call.decision))
        if call.next_steps is not None:
            ledger.set_steps(list(map(run.mask, call.next_steps)))
        ledger.save(now)
        return ToolResult("The ledger is updated.")
