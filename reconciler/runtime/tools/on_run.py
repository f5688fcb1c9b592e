"""What the tools that act on the host, for a running activation, share."""

from reconciler.runtime.agent.tool import Input, Tool
from reconciler.runtime.context.run import Run


class RunTool(Tool[Input]):
    def __init__(self, run: Run) -> None:
        self._run = run


class BookkeepingTool(RunTool[Input]):
    """It changes nothing but the Gee's own records."""

    def writes(self, call: Input) -> bool:
        return False
