"""The features and the tool runner with which an activation lets nothing out."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel

from reconciler.diagnostics import Unavailable
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.gee import McpServer
from reconciler.resources.tools import QUESTION_TOOL, TOOLS, mcp_server_of
from reconciler.resources.variables import references
from reconciler.runtime.activation.features import FEATURES, Equipment
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import Tool, Toolkit, ToolResult
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.context.watcher import Decision, Watcher
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.state import problems
from reconciler.runtime.state.approvals import Question
from reconciler.runtime.tools.mcp_servers import Arguments, McpTool, RemoteMcpFeature
from reconciler.runtime.tools.sandboxed import SANDBOXED_TOOLS
from reconciler.runtime.trials.given import Given

# A tool that is not listed here only pretends, so a new one is safe until someone decides otherwise.
_STAY_INSIDE = {*(tool.name for tool in SANDBOXED_TOOLS), "Skill", "Task"}


def confined(given: Given, more: Sequence[Feature] = ()) -> Equipment:
    """The hooks of `more` come after all others."""
    features = [_stand_in(feature, given) for feature in FEATURES]
    return Equipment([*features, _Confinement(given), *more], partial(_carry_out, given))


class ApproveEverything(Watcher):
    """Nothing leaves, so a call that would wait goes ahead, with the verdict `approved`."""

    def ask(self, question: Question) -> Decision:
        return Decision(True, "gee test")


def _stand_in(feature: Feature, given: Given) -> Feature:
    if isinstance(feature, RemoteMcpFeature):
        return _UnstartedServers(given)
    return given.with_past(feature) if feature.from_records else feature


def _carry_out(given: Given, tool: Tool[Any], arguments: BaseModel) -> ToolResult:
    if tool.name in ("ReadForge", QUESTION_TOOL):
        return given.answer(tool, arguments)
    keeps_notes = given.keeps_notes and TOOLS.get(tool.name) == "keeps notes"
    if tool.name in _STAY_INSIDE or keeps_notes or isinstance(tool, McpTool):  # That one is in the sandbox.
        return tool.run(arguments)
    return tool.pretend(arguments)


class _Confinement(Feature):
    """It follows the real features, so it narrows whatever an event has left of the Gee."""

    serves_exposed = True

    def __init__(self, given: Given) -> None:
        self._given = given

    def on_start(self, run: Run) -> None:
        run.subject.narrow(self._narrowed)

    def before_task(self, kit: Toolkit, wake: Wake) -> None:
        """What a Gee does without some of its tools says nothing about its manifests."""
        gee = kit.run.gee.spec
        if kit.workspace.unavailable and not all(gee.refusal(tool.name) for tool in SANDBOXED_TOOLS):
            raise Unavailable(kit.workspace.unavailable, "`gee doctor` says what this host lacks")
        with kit.run.host.database.read() as connection:
            found = problems.by_gee(connection, [kit.run.gee.uid]).get(kit.run.gee.uid, ())
        for problem in found:
            if problem.topic.startswith("MCP server "):
                remedy = (
                    "it has no network here; answer for it in the Test's `results`, and it is not started"
                )
                raise Unavailable(problem.message, remedy)

    def _narrowed(self, gee: EffectiveGee) -> EffectiveGee:
        return gee.model_copy(
            update={
                "repos": tuple(self._given.repos(gee)),
                "runtime": gee.runtime.model_copy(update={"sandbox": "sealed", "reflection": "off"}),
                "autonomous": gee.autonomous.model_copy(update={"delivery_channels": ()}),
                "credentials": {},
                "mcp_servers": tuple(map(self._server, gee.mcp_servers)),
            }
        )

    def _server(self, server: McpServer) -> McpServer:
        """One that is not started keeps only its name."""
        needs_secret = server.secrets or references(*server.env.values())
        if server.url or needs_secret or server.name in self._given.answered_servers:
            return McpServer.model_construct(name=server.name)
        return server


class _GivenTool(Tool[Arguments]):
    input_model = Arguments

    def __init__(self, definition: ToolDefinition, given: Given) -> None:
        self.name, self._definition, self._given = definition.name, definition, given

    def definition(self) -> ToolDefinition:
        return self._definition

    def run(self, call: Arguments) -> ToolResult:
        return self._given.answer(self, call)

    pretend = run


class _UnstartedServers(Feature):
    delegated = serves_exposed = True

    def __init__(self, given: Given) -> None:
        self._given = given

    def build_tools(self, kit: Toolkit) -> Iterator[_GivenTool]:
        unstarted = {server.name for server in kit.run.gee.spec.mcp_servers if not server.command}
        tools = (tool for tool in self._given.server_tools if mcp_server_of(tool.name) in unstarted)
        return (_GivenTool(tool, self._given) for tool in tools)
