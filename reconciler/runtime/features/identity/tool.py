"""Remember."""

from pydantic import Field

from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.features.identity.memory import remember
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
            number = remember(connection, run.subject, category, text)
        if run.subject.exposed:
            return ToolResult(f"Held as memory {number}, which is recalled only if a person keeps it.")
        return ToolResult(f"Kept as memory {number}.")
