"""What the tools that act on the host, for a running activation, share."""

from reconciler.runtime.activation.run import Run
from reconciler.runtime.tools.base import Input, Tool


class RunTool(Tool[Input]):
    def __init__(self, run: Run) -> None:
        self._run = run


class BookkeepingTool(RunTool[Input]):
    """It changes nothing but the Gee's own records."""

    def writes(self, call: Input) -> bool:
        return False
