"""The tools of a Gee's MCP servers: those that run in its sandbox, and those that the host calls."""

import json
import re
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pydantic import RootModel

from reconciler.diagnostics import GeeError, install_extra
from reconciler.masking import masked
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.gee import McpServer
from reconciler.resources.tools import mcp_server_of
from reconciler.resources.variables import CREDENTIAL_REFERENCE
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import Tool, ToolError, Toolkit, ToolResult
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.tools.mcp_launch import launch_fault, launch_variables
from reconciler.runtime.workspace.sandboxes import Sandboxes
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.sandbox.base import SandboxError
from reconciler.text import listing, shorten

if TYPE_CHECKING:
    from reconciler.runtime.tools.mcp_client import McpConnection

START_SECONDS, CALL_SECONDS = 60, 600
MAX_TOOLS = 128
# The model's API refuses a whole request for one tool with another name, or with these atop its schema.
_USABLE_NAME = re.compile(r"[\w-]{1,128}", re.ASCII)
_COMBINATORS = ("oneOf", "allOf", "anyOf")

Arguments = RootModel[dict[str, Any]]


def _possible(gee: EffectiveGee, server: McpServer) -> list[str]:
    permission, every = gee.guardrails.permissions.tools, f"mcp__{server.name}__*"
    listed = permission.under(every)
    return sorted({every, *listed} if permission.allows(every) or not listed else listed)


class McpTool(Tool[Arguments]):
    """Each call counts as a write: a server's own word that it only reads is no guardrail."""

    input_model = Arguments

    def __init__(self, workspace: Workspace, connection: "McpConnection", name: str, listed: Any) -> None:
        self.name, self._workspace, self._connection, self._listed = name, workspace, connection, listed

    def definition(self) -> ToolDefinition:
        schema = {key: value for key, value in self._listed.input_schema.items() if key not in _COMBINATORS}
        mask = self._workspace.mask
        description = shorten(mask(self._listed.description or ""), 4_000)
        return ToolDefinition(self.name, description, masked(schema, mask, ours=False) | {"type": "object"})

    def preview(self, call: Arguments) -> str:
        return f"{self.name} {json.dumps(call.root, indent=2, ensure_ascii=False)}"

    def run(self, call: Arguments) -> ToolResult:
        return self._connection.call(self._listed.name, call.root, self._workspace.within(CALL_SECONDS))


class McpFeature(Feature):
    """The servers that run in the sandbox."""

    needs_sandbox = delegated = serves_exposed = True

    def _servers(self, gee: EffectiveGee) -> list[McpServer]:
        return [server for server in gee.mcp_servers if bool(server.command) == self.needs_sandbox]

    def tool_names(self, gee: EffectiveGee) -> list[str]:
        """Only a running server can say what it has, so `*` stands for that."""
        return [name for server in self._servers(gee) for name in _possible(gee, server)]

    def build_tools(self, kit: Toolkit) -> Iterator[McpTool]:
        """A server is started only if one of its tools could be allowed. One that fails is done without."""
        gee = kit.run.gee.spec
        for server in self._servers(gee):
            if not all(map(gee.refusal, _possible(gee, server))):
                try:
                    yield from _start(kit, server)
                except (GeeError, ToolError, SandboxError) as error:
                    kit.run.control.check()
                    fault = launch_fault(gee, server, kit.run.host.home, kit.run.host.environ)
                    usual = (
                        "check its url and headers"
                        if server.url
                        else "check its command, and the repo's `setup`"
                    )
                    kit.withhold(
                        f"MCP server {server.name}",
                        f"the MCP server {server.name} is not available: {_said(error)}",
                        fault.diagnostics[0].remedy if fault else usual,
                    )


class RemoteMcpFeature(McpFeature):
    needs_sandbox = False


def _said(error: Exception) -> str:
    return "; ".join(filter(None, error.diagnostics[0][:2])) if isinstance(error, GeeError) else str(error)


def _connect(kit: Toolkit, server: McpServer) -> tuple["McpConnection", list[Any]]:
    """Servers on early SDKs exit at the first message of the current protocol, so one that exits gets a
    second try.
    """
    from reconciler.runtime.tools.mcp_client import McpConnection

    run, workspace, legacy = kit.run, kit.workspace, False
    if server.url:
        from reconciler.runtime.tools.mcp_remote import reach

        connection = McpConnection(reach(kit, server))
        kit.cleanup.callback(connection.close)
        run.control.on_interrupt(connection.interrupt)
        return connection, connection.open(workspace.within(START_SECONDS))
    env = launch_variables(run.gee.spec, server, run.host.environ) | _environment(workspace.sandboxes, server)
    # A shell can read the variables of every process in its sandbox.
    alone = any(secret.hosts is None for secret in server.secrets) and not run.gee.spec.refusal("Bash")
    while True:
        process = workspace.spawn(server.argv, env, alone=alone)
        connection = McpConnection(process)
        kit.cleanup.callback(connection.close)
        try:
            return connection, connection.open(workspace.within(START_SECONDS), legacy)
        except ToolError:
            if legacy or not process.has_ended():
                raise
            legacy = True


def _start(kit: Toolkit, server: McpServer) -> list[McpTool]:
    if find_spec("mcp") is None:
        raise ToolError(f"it needs the extra; {install_extra('mcp')}")
    from reconciler.runtime.tools.mcp_client import schema_fault

    connection, listed = _connect(kit, server)
    named = {f"mcp__{server.name}__{remote_tool.name}": remote_tool for remote_tool in listed}
    tools: list[McpTool] = []
    faults = []
    for name in (name for name in named if not kit.run.gee.spec.refusal(name)):
        if len(tools) == MAX_TOOLS or not (mcp_server_of(name) and _USABLE_NAME.fullmatch(name)):
            fault: str | None = f"past {MAX_TOOLS} tools, or not named with A-Z, 0-9, _ and -"
        else:
            fault = schema_fault(named[name].input_schema)
        if fault:
            faults.append(f"{shorten(name, 80)} ({fault})")
        else:
            tools.append(McpTool(kit.workspace, connection, name, named[name]))
    if faults:
        remedy = "deny the tools that the Gee does not need, in `permissions.tools`, or mend the server"
        kit.withhold(f"MCP tools of {server.name}", f"these tools are left out: {listing(faults)}", remedy)
    return tools


def _environment(sandboxes: Sandboxes, server: McpServer) -> dict[str, str]:
    def credential(reference: re.Match[str]) -> str:
        if reference[1] not in sandboxes.credentials:
            raise ToolError(f"its env uses {reference[0]}, which is not among the Gee's `credentials`")
        return sandboxes.credentials[reference[1]]

    return {
        name: CREDENTIAL_REFERENCE.sub(credential, value)
        if isinstance(value, str)
        else sandboxes.value_of(value)
        for name, value in server.env.items()
    }
