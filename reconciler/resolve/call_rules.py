"""Which of a Gee's call rules catches a call."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

from reconciler.inside.hidden import catches_path
from reconciler.resolve.patterns import any_of
from reconciler.resolve.shell import ShellCommand
from reconciler.resources.call_rules import CallRule
from reconciler.resources.repos import repo_key
from reconciler.resources.tests import CallPatterns
from reconciler.resources.tools import COMMAND_TOOLS, FILE_TOOLS, mcp_server_of

Resolved = Mapping[str, Sequence[Sequence[str]]]
"""For an input, each thing that it comes to, with all the names that a rule may have for that thing."""


def binds(rule: CallRule, tool: str, at: datetime | None, repos: Sequence[str]) -> bool:
    """Whether it holds at a time in the Fleet's zone, for a call that may act in these repositories.

    What is not known counts against the call, and no one knows where an MCP server acts.
    """
    if rule.during and at and not rule.during.holds_at(at):
        return False
    if not rule.repos or mcp_server_of(tool):
        return True
    return any(names_repo(rule.repos, url) for url in repos)


@lru_cache(maxsize=4096)
def names_repo(patterns: tuple[str, ...], url: str) -> bool:
    """By any of its names or any spelling of its URL, in any case."""
    by_name = any_of(tuple(pattern.lower().rstrip("/").removesuffix(".git") for pattern in patterns))
    by_url = any_of(tuple(map(repo_key, patterns)))
    return bool(by_url(repo_key(url))) or any(map(by_name, repo_names(url.lower())))


def catching(
    rules: Sequence[CallRule],
    tool: str,
    subject: Sequence[str],
    arguments: Mapping[str, Any],
    resolved: Resolved | None = None,
) -> CallRule | None:
    """Of these rules on the tool, a `deny` that catches the call, or else an `ask`."""
    call, asking = _Call(tool, subject, arguments, resolved or {}), None
    for rule in rules:
        if (rule.deny or not asking) and call.is_caught_by(rule):
            if rule.deny:
                return rule
            asking = rule
    return asking


def matches(
    patterns: CallPatterns,
    tool: str,
    subject: Sequence[str],
    arguments: Mapping[str, Any],
    resolved: Resolved | None = None,
    surely: bool = False,
) -> bool:
    """For a Test. As for a rule, but an absent input matches nothing. Nor, with `surely`, does a doubt."""
    if not patterns.matching:
        return True
    resolved, argument = resolved or {}, patterns.argument
    if not (resolved.get(argument) or texts_of(arguments.get(argument)) if argument else subject):
        return False
    if surely and tool == "Bash":
        return ShellCommand(subject[0]).surely_runs(patterns.matching)
    rule = CallRule(deny=(tool,), argument=argument, matching=patterns.matching)
    return _Call(tool, subject, arguments, resolved).is_caught_by(rule)


def texts_of(value: object) -> list[str]:
    """An input as patterns see it: a text for each item."""
    items = [] if value is None else value if isinstance(value, list) else [value]
    return [item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in items]


def repo_names(url: str) -> list[str]:
    """Its URL in the usual forms, `owner/name`, and its name alone."""
    bare = url.rstrip("/").removesuffix(".git")
    steps = re.split("[/:]", bare)
    names = [url, bare, f"{bare}.git", "/".join(steps[-2:]), steps[-1]]
    if (key := repo_key(url)).startswith("remote "):
        place = key.removeprefix("remote ")
        names += [place, f"https://{place}"]
    return list(dict.fromkeys(names))


def _with_git(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """For the Git tool, `commit *` can only mean `git commit *`."""
    return (*patterns, *(f"git {pattern}" for pattern in patterns))


@dataclass
class _Call:
    """Doubt goes against the call: `matching` holds if it might, and `except` only if it must."""

    tool: str
    subject: Sequence[str]
    arguments: Mapping[str, Any]
    resolved: Resolved

    @cached_property
    def _command(self) -> ShellCommand:
        return ShellCommand(self.subject[0])

    def is_caught_by(self, rule: CallRule) -> bool:
        if not rule.has_patterns:
            return True
        if self.tool in COMMAND_TOOLS:
            return not self.subject or self._command_is_caught(rule)
        if self.tool in FILE_TOOLS:
            return not self.subject or catches_path(rule.matching, rule.exempt, self.subject)
        return not rule.argument or self._input_is_caught(rule, rule.argument)

    def _command_is_caught(self, rule: CallRule) -> bool:
        matching, exempt = rule.matching, rule.exempt
        if self.tool == "Git":
            matching, exempt = _with_git(matching), _with_git(exempt)
        if matching and not self._command.may_run(matching):
            return False
        return not (exempt and self._command.runs_only(exempt))

    def _input_is_caught(self, rule: CallRule, argument: str) -> bool:
        given = texts_of(self.arguments.get(argument))
        things = self.resolved.get(argument) or [[text] for text in given]
        if not things:
            return True
        texts = (text.strip().lower() for text in chain(given, *things))
        if rule.matching and not any(map(any_of(tuple(map(str.lower, rule.matching))), texts)):
            return False
        return not (rule.exempt and all(any(map(any_of(rule.exempt), names)) for names in things))


def doubt(rule: CallRule, tool: str, subject: Sequence[str]) -> str:
    """For a command that a rule catches only because it might match."""
    if (
        tool == "Bash"
        and subject
        and rule.matching
        and not ShellCommand(subject[0]).surely_runs(rule.matching)
    ):
        return ", since gee cannot tell what this command would run; write it more plainly, without variables"
    return ""
