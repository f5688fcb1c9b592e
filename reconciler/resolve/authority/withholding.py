"""What is left of each grant in an exposed activation, which must be assumed to obey a stranger.

Each function takes the Gee and the exposure, and returns the field's value. `fields.py` names them.
"""

from collections.abc import Callable
from typing import NamedTuple

from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.call_rules import CallRule
from reconciler.resources.gee import McpServer
from reconciler.resources.tools import FORGE_TOOLS
from reconciler.resources.variables import Credential, references

_POSTING_TOOLS = tuple(tool for tool, (_, limit) in FORGE_TOOLS.items() if limit)


class Exposure(NamedTuple):
    """How a stranger comes into an activation. If all are false, a stranger wrote the text it is about."""

    by_stranger: bool = False
    """A stranger caused the event."""
    strangers_code: bool = False
    any_repo: bool = False
    """The event names no repository, so the Gee keeps all of its own."""


Narrowing = Callable[[EffectiveGee, Exposure], object]


def pr_workflow(gee: EffectiveGee, exposure: Exposure) -> str:
    """Pushed to the repository, a stranger's commits would run in its CI, with its secrets."""
    return "off" if exposure.strangers_code else gee.autonomous.pr_workflow


def credentials(gee: EffectiveGee, exposure: Exposure) -> dict[str, Credential]:
    """Those that the sandbox cannot read. Only `setup` is given them."""
    if exposure.strangers_code:
        return {}
    return {name: credential for name, credential in gee.credentials.items() if credential.hosts is not None}


def env(gee: EffectiveGee, exposure: Exposure) -> dict[str, str]:
    kept = credentials(gee, exposure).keys()
    return {name: value for name, value in gee.env.items() if kept >= set(references(value))}


def mcp_servers(gee: EffectiveGee, exposure: Exposure) -> tuple[McpServer, ...]:
    """A local server shares the sandbox, so it can have no secret. The host holds a remote one's."""

    def is_kept(server: McpServer) -> bool:
        if server.url:
            return not exposure.strangers_code
        return not (server.secrets or references(*server.env.values()))

    return tuple(filter(is_kept, gee.mcp_servers))


def call_rules(gee: EffectiveGee, exposure: Exposure) -> tuple[CallRule, ...]:
    """A person must agree to each call that would carry the stranger's words elsewhere."""
    tools = ["SendMessage"]
    if exposure.by_stranger and not exposure.strangers_code:
        tools.append("OpenPullRequest")
    if exposure.any_repo and len(gee.repos) > 1:  # A post could carry one repository's code into another.
        tools += _POSTING_TOOLS
    asked = [tool for tool in tools if not gee.refusal(tool)]
    asked += [f"mcp__{server.name}__*" for server in mcp_servers(gee, exposure) if server.url]
    if not asked:
        return gee.guardrails.call_rules
    rule = CallRule(ask=tuple(asked), reason="this work began with a stranger's words")
    return (*gee.guardrails.call_rules, rule)
