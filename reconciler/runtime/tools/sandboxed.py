"""The tools that need a sandbox."""

from typing import Any

from reconciler.runtime.agent.tool import Tool
from reconciler.runtime.tools.editing import Edit, MultiEdit, Write
from reconciler.runtime.tools.git import Git
from reconciler.runtime.tools.in_sandbox import SandboxTool
from reconciler.runtime.tools.reading import Glob, Grep, Read
from reconciler.runtime.tools.shell import Bash, CheckPort, JobList, JobOutput, KillPort, WaitForPort
from reconciler.runtime.workspace.workspace import Workspace

SANDBOXED_TOOLS: tuple[type[SandboxTool[Any]], ...] = (
    *(Read, Write, Edit, MultiEdit, Glob, Grep),
    *(Bash, JobOutput, JobList, CheckPort, WaitForPort, KillPort, Git),
)


def sandboxed_tools(workspace: Workspace) -> list[Tool[Any]]:
    return [] if workspace.unavailable else [tool(workspace) for tool in SANDBOXED_TOOLS]
