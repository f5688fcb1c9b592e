"""The tools that need a sandbox."""

from collections.abc import Iterator
from typing import Any

from reconciler.runtime.agent.briefing import Briefing, workspace_section
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.tools.editing import Edit, MultiEdit, Write
from reconciler.runtime.tools.git import Git
from reconciler.runtime.tools.in_sandbox import SandboxTool
from reconciler.runtime.tools.reading import Glob, Grep, Read
from reconciler.runtime.tools.shell import Bash, CheckPort, JobList, JobOutput, KillPort, WaitForPort

SANDBOXED_TOOLS: tuple[type[SandboxTool[Any]], ...] = (
    *(Read, Write, Edit, MultiEdit, Glob, Grep),
    *(Bash, JobOutput, JobList, CheckPort, WaitForPort, KillPort, Git),
)


class SandboxFeature(Feature):
    tools = SANDBOXED_TOOLS
    needs_sandbox = delegated = serves_exposed = lasting = True

    def idle_tools(self, briefing: Briefing) -> dict[str, str]:
        if not briefing.gee.spec.refusal(Bash.name):
            return {}
        return dict.fromkeys((JobOutput.name, JobList.name), "without Bash it can start no job")

    def system_sections(self, briefing: Briefing) -> Iterator[str]:
        yield workspace_section(briefing)
