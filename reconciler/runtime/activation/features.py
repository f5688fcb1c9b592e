"""Every tool that a Gee can be given, by family. The gate then leaves out what is denied."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.agent.tool import Tool
from reconciler.runtime.context.run import Run
from reconciler.runtime.features.comms.tool import SendMessage
from reconciler.runtime.features.identity.tool import Remember
from reconciler.runtime.features.objectives.tool import UpdateObjective
from reconciler.runtime.features.pulls.tool import OpenPullRequest, pull_request_tools
from reconciler.runtime.features.sessions.tool import UpdateLedger
from reconciler.runtime.tools.mcp_servers import mcp_tool_names, mcp_tools
from reconciler.runtime.tools.notifications import SendNotification
from reconciler.runtime.tools.sandboxed import SANDBOXED_TOOLS, sandboxed_tools
from reconciler.runtime.tools.skills import Skill, skills_of
from reconciler.runtime.tools.task import Task, agents_of


class Family(NamedTuple):
    names: Callable[[EffectiveGee], Iterable[str]]
    """What it would offer, as far as that is known without starting anything."""
    build: Callable[[Run], Iterable[Tool[Any]]]
    needs_sandbox: bool = False
    delegated: bool = False
    """Whether supporting agents get it too."""


FAMILIES = [
    Family(
        lambda _: [tool.name for tool in SANDBOXED_TOOLS],
        lambda run: sandboxed_tools(run.workspace) if run.workspace else [],
        needs_sandbox=True,
        delegated=True,
    ),
    Family(lambda gee: [OpenPullRequest.name] if gee.repos else [], pull_request_tools, needs_sandbox=True),
    Family(lambda _: [UpdateObjective.name], lambda run: [UpdateObjective(run)]),
    Family(lambda _: [SendMessage.name], lambda run: [SendMessage(run)]),
    Family(lambda _: [SendNotification.name], lambda run: [SendNotification(run)]),
    Family(lambda _: [Remember.name, UpdateLedger.name], lambda run: [Remember(run), UpdateLedger(run)]),
    Family(
        lambda gee: [Skill.name] if skills_of(gee) else [],
        lambda run: [Skill(run)] if skills_of(run.gee.spec) else [],
        delegated=True,
    ),
    Family(mcp_tool_names, mcp_tools, needs_sandbox=True, delegated=True),
]


def build_tools(run: Run) -> list[Tool[Any]]:
    built = [(tool, family.delegated) for family in FAMILIES for tool in family.build(run)]
    task = Task(run, [tool for tool, delegated in built if delegated])
    return [tool for tool, _ in built] + ([task] if agents_of(run.gee.spec) else [])


def availability(gee: EffectiveGee, no_sandbox: str | None) -> Mapping[str, str | None]:
    """Each tool's name, with why it is withheld, or None if it is offered."""
    return {
        name: gee.refusal(name) or (no_sandbox if family.needs_sandbox else None)
        for family in FAMILIES
        for name in family.names(gee)
    } | ({Task.name: gee.refusal(Task.name)} if agents_of(gee) else {})
