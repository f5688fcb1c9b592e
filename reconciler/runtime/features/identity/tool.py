"""Remember."""

from pydantic import Field

from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.state import memories


class RememberInput(ToolInput):
    text: str = Field(max_length=memories.MAX_CHARACTERS, description="One fact, clear without context.")
    category: str = Field(default="note", max_length=40, description="Such as preference or decision.")


class Remember(RunTool[RememberInput]):
    name = "Remember"
    description = "Keep a fact that will matter in later activations. Those that bear on a task are recalled."
    input_model = RememberInput

    def run(self, call: RememberInput) -> ToolResult:
        if not call.text.strip():
            raise ToolError("there is nothing to remember")
        run = self._run
        text, category = run.mask(call.text).strip(), run.mask(call.category).strip() or "note"
        with run.control.transaction() as connection:
            number = memories.add(connection, run.gee.uid, run.host.clock.now(), category, text)
        return ToolResult(f"Kept as memory {number}.")
