"""Bash, its background jobs, and the ports that they listen on."""

import uuid
from pathlib import Path

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from reconciler.runtime.agent.tool import ToolError, ToolInput, ToolResult
from reconciler.runtime.tools.in_sandbox import SandboxTool
from reconciler.sandbox.sandbox import CommandResult
from reconciler.text import shorten


class BashInput(ToolInput):
    command: str = Field(min_length=1)
    timeout: int = Field(default=120_000, ge=1, le=600_000, description="In milliseconds.")
    run_in_background: bool = Field(default=False, description="Return at once, with an id for JobOutput.")
    description: SkipJsonSchema[str] = ""
    """Models send it from habit. Nothing acts on it, so none is asked to spend tokens on it."""


class Bash(SandboxTool[BashInput]):
    name = "Bash"
    description = (
        "Run a bash command in the sandbox, with no input. The working directory carries over to later "
        "calls; variables do not. Start servers with run_in_background: they last until this activation ends "
        "or waits for an approval. Long output loses its middle."
    )
    input_model = BashInput

    def subject(self, call: BashInput) -> list[str]:
        return [call.command]

    def show(self, call: BashInput) -> str:
        how = ", in the background" if call.run_in_background else ""
        return f"# in {self.workspace.cwd}{how}\n{call.command}"

    def act(self, call: BashInput) -> ToolResult:
        workspace = self.workspace
        if not workspace.sandbox.call("is_folder", path=workspace.cwd):
            gone = workspace.cwd
            workspace.move_to(workspace.start)
            raise ToolError(f"{gone} is gone, so nothing was run; the working directory is {workspace.cwd}")
        call = call.model_copy(update={"command": workspace.after_renames(call.command)})
        return self._start(call) if call.run_in_background else self._wait(call)

    def _start(self, call: BashInput) -> ToolResult:
        job, argv = uuid.uuid4().hex[:6], ["bash", "-c", call.command]
        self.workspace.sandbox.call(
            "start", job=job, argv=argv, cwd=self.workspace.cwd, env={}, dialogue=False
        )
        return ToolResult(f"Started job {job}")

    def _wait(self, call: BashInput) -> ToolResult:
        workspace, timeout = self.workspace, self.workspace.within(call.timeout / 1000)
        done = workspace.sandbox.call("shell", command=call.command, cwd=workspace.cwd, timeout=timeout)
        cwd = Path(done.pop("cwd") or workspace.start)
        result = self.report(CommandResult(**done), timeout)
        if cwd == workspace.cwd:
            return result
        workspace.move_to(cwd)
        return result._replace(text=f"{result.text}\n[working directory: {cwd}]")


def _state(status: int | None) -> str:
    return "running" if status is None else f"exit {status}"


class JobOutputInput(ToolInput):
    job_id: str
    tail: int | None = Field(default=None, ge=1, description="Only this many last lines.")


class JobOutput(SandboxTool[JobOutputInput]):
    name = "JobOutput"
    description = "Show what a background job has printed, and whether it still runs."
    input_model = JobOutputInput

    def act(self, call: JobOutputInput) -> ToolResult:
        outcome = CommandResult(**self.workspace.sandbox.call("output", job=call.job_id))
        lines = self.printed(outcome).splitlines()[-(call.tail or 0) :]
        return ToolResult("\n".join([*lines, f"[{_state(outcome.status)}]"]))


class JobListInput(ToolInput):
    pass


class JobList(SandboxTool[JobListInput]):
    name = "JobList"
    description = "List the background jobs."
    input_model = JobListInput

    def act(self, call: JobListInput) -> ToolResult:
        rows = (
            f"{job['job']}  {_state(job['status'])}  {shorten(self.workspace.mask(job['command']), 200)}"
            for job in self.workspace.sandbox.call("jobs")
        )
        return ToolResult("\n".join(rows) or "(no jobs)")


class PortInput(ToolInput):
    port: int = Field(ge=1, le=65535)


class CheckPort(SandboxTool[PortInput]):
    name = "CheckPort"
    description = "Tell whether something listens on a local TCP port."
    input_model = PortInput

    def act(self, call: PortInput) -> ToolResult:
        used = self.workspace.sandbox.call("wait_for_port", port=call.port, timeout=0)
        return ToolResult(f"Port {call.port} is {'in use' if used else 'free'}")


class WaitForPortInput(PortInput):
    timeout: int = Field(default=30_000, ge=1, le=600_000, description="In milliseconds.")


class WaitForPort(SandboxTool[WaitForPortInput]):
    name = "WaitForPort"
    description = "Wait until something listens on a local TCP port."
    input_model = WaitForPortInput

    def act(self, call: WaitForPortInput) -> ToolResult:
        timeout = self.workspace.within(call.timeout / 1000)
        if self.workspace.sandbox.call("wait_for_port", port=call.port, timeout=timeout):
            return ToolResult(f"Port {call.port} is ready")
        return ToolResult(f"Nothing listened on port {call.port} within {timeout:g} s", is_error=True)


class KillPort(SandboxTool[PortInput]):
    name = "KillPort"
    description = "Stop your processes that listen on a TCP port."
    input_model = PortInput

    def act(self, call: PortInput) -> ToolResult:
        sandbox = self.workspace.sandbox
        if not sandbox.call(
            "kill_port", port=call.port, sees_only_its_own=sandbox.capabilities.own_processes
        ):
            raise ToolError(f"no process of yours listens on port {call.port}")
        return ToolResult(f"Stopped what listened on port {call.port}")
