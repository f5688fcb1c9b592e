"""The one decision on a tool call. The gate acts on it, `can-i` reports it, and a record can repeat it."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from reconciler.resolve.agents import agent_named
from reconciler.resolve.call_rules import Resolved, binds, catching, doubt
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.outline import AnyGee
from reconciler.resources.call_rules import CallRule
from reconciler.resources.tools import FORGE_TOOLS, QUESTION_TOOL, needs_approval
from reconciler.text import count, listing

OUTSIDERS = "outsiders"
"""In a message's `resolved`: the recipients that share no team or endeavor with its sender."""


def outsiders(sender: AnyGee, recipients: Iterable[AnyGee]) -> Resolved:
    teams, endeavors = set(sender.teams), set(sender.endeavors)
    apart = (gee for gee in recipients if teams.isdisjoint(gee.teams) and endeavors.isdisjoint(gee.endeavors))
    names = [[gee.name] for gee in apart]
    return {OUTSIDERS: names} if names else {}


class CallFacts(NamedTuple):
    """All that `judge` knows of a call. The audit trail keeps each of these."""

    tool: str
    writes: bool
    """Whether it may change something or reach out."""
    subject: Sequence[str] = ()
    """What it acts on: the command, the path, the skill, or the agents that it starts."""
    files: Sequence[str] = ()
    """The files that it is known, before it runs, to write."""
    files_written: int = 0
    """How many files the activation is known to have written, once these are."""
    agent: str | None = None
    """The supporting agent that makes the call, if the Gee itself does not."""
    input: Mapping[str, Any] = {}
    """As the model gave it."""
    forge_writes: int = 0
    """How many of its kind the activation has posted on the forge, once this is."""
    resolved: Resolved = {}  # noqa: RUF012
    """What its inputs come to, where that is not what the model gave."""
    repos: Sequence[str] | None = None
    """The URLs of the repositories that it may act in. None stands for any of the Gee's."""


class Judgement(NamedTuple):
    outcome: Literal["allow", "ask", "deny"]
    rule: Literal[
        "tools",
        "agents",
        "skills",
        "call_rules",
        "forge",
        "max_files_written_per_activation",
        "level",
        "owns",
    ]
    """What decided it."""
    reason: str = ""
    call_rule: CallRule | None = None


def binding_rules(
    gee: EffectiveGee, tool: str, at: datetime | None, repos: Sequence[str] | None = None
) -> list[CallRule]:
    """The rules on a tool that hold then, and in those repositories or else any of the Gee's."""
    urls = [repo.url for repo in gee.repos] if repos is None else repos
    return [rule for rule in gee.rules_on(tool) if binds(rule, tool, at, urls)]


def judge(gee: EffectiveGee, call: CallFacts, at: datetime | None = None) -> Judgement:
    """`at` is the call's time, in the Fleet's zone. Without it, a rule with `during` always holds."""
    if denial := permission_denial(gee, call):
        return denial._replace(reason=f"{gee.name} may not do this: {denial.reason}")
    rules = binding_rules(gee, call.tool, at, call.repos)
    rule = catching(rules, call.tool, call.subject, call.input, call.resolved)
    if rule and rule.deny:
        why = f"the rule {rule} refuses it{doubt(rule, call.tool, call.subject)}"
        return Judgement("deny", "call_rules", f"{gee.name} may not do this: {why}", rule)
    most = gee.guardrails.resource_limits.max_files_written_per_activation
    if call.writes and most is not None and call.files_written > most:
        reason = f"max_files_written_per_activation allows {count(most, 'file')}, and this would be one more"
        return Judgement("deny", "max_files_written_per_activation", reason)
    if refusal := _forge_refusal(gee, call):
        return Judgement("deny", "forge", refusal)
    if rule:
        return Judgement("ask", "call_rules", f"the rule {rule} asks for approval", rule)
    if gee.owned_by and call.tool == "SendMessage" and (apart := call.resolved.get(OUTSIDERS)):
        names = listing(names[0] for names in apart)
        reason = f"it is in the folder of Team/{gee.owned_by}, and shares no team or endeavor with {names}"
        return Judgement("ask", "owns", reason)
    waits = call.tool == QUESTION_TOOL or needs_approval(gee.autonomous.level, writes=call.writes)
    return Judgement("ask" if waits else "allow", "level")


def _forge_refusal(gee: EffectiveGee, call: CallFacts) -> str | None:
    _, limit = FORGE_TOOLS.get(call.tool, (None, None))
    if call.tool == "Label" and (unlisted := [name for name in call.subject if name not in gee.forge_labels]):
        return f"`forge_labels` lacks {listing(unlisted)}: it has {', '.join(gee.forge_labels) or 'none'}"
    if limit and call.forge_writes > (
        most := getattr(gee.guardrails.resource_limits.forge_writes, limit) or 0
    ):
        return f"forge_writes.{limit} allows {most:,} in an activation, and this makes {call.forge_writes:,}"
    return None


def agent_refusal(gee: EffectiveGee, agent: str) -> str | None:
    """Why this Gee may not run a supporting agent, or None if it may."""
    allowed = gee.guardrails.permissions.agents.allows(agent)
    return gee.refusal("Task") if allowed else f"its guardrails deny the agent {agent}"


def permission_denial(gee: EffectiveGee, call: CallFacts) -> Judgement | None:
    if refusal := gee.refusal(call.tool):
        rule = gee.outright_denial(call.tool)
        return Judgement("deny", "call_rules" if rule else "tools", refusal, rule)
    for agent in filter(None, [call.agent, *(call.subject if call.tool == "Task" else ())]):
        if refusal := agent_refusal(gee, agent):
            return Judgement("deny", "agents", refusal)
    if call.agent and (caller := agent_named(gee, call.agent)) and not caller.may_use(call.tool):
        return Judgement("deny", "agents", f"{call.tool} is not among the tools of its agent {call.agent}")
    for skill in call.subject if call.tool == "Skill" else ():
        if not gee.guardrails.permissions.skills.allows(skill):
            return Judgement("deny", "skills", f"its guardrails deny the skill {skill}")
    return None
