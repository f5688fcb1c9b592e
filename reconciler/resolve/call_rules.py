"""Which of a Gee's call rules catches a call."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from reconciler.resolve.patterns import any_of, covers_path
from reconciler.resolve.shell import ShellCommand
from reconciler.resources.call_rules import CallRule
from reconciler.resources.tools import COMMAND_TOOLS, FILE_TOOLS


def catching(
    rules: Sequence[CallRule], tool: str, subject: Sequence[str], arguments: Mapping[str, Any]
) -> CallRule | None:
    """Of these rules on the tool, a `deny` that catches the call, or else an `ask`."""
    call, asking = _Call(tool, subject, arguments), None
    for rule in rules:
        if (rule.deny or not asking) and call.is_caught_by(rule):
            if rule.deny:
                return rule
            asking = rule
    return asking


def _with_git(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """For the Git tool, `commit *` can only mean `git commit *`."""
    return (*patterns, *(f"git {pattern}" for pattern in patterns))


class _Call:
    """Doubt goes against the call: `matching` holds if it might, and `except` only if it must."""

    def __init__(self, tool: str, subject: Sequence[str], arguments: Mapping[str, Any]) -> None:
        self._tool, self._subject, self._arguments = tool, subject, arguments

    @cached_property
    def _command(self) -> ShellCommand:
        return ShellCommand(self._subject[0])

    def is_caught_by(self, rule: CallRule) -> bool:
        subjects = self._subjects(rule) if rule.has_patterns else ()
        if not subjects:
            return True
        if rule.matching and not self._matches(rule.matching, subjects):
            return False
        return not (rule.exempt and self._is_exempt(rule.exempt, subjects))

    def _subjects(self, rule: CallRule) -> Sequence[str]:
        if self._tool in COMMAND_TOOLS or self._tool in FILE_TOOLS:
            return self._subject
        value = self._arguments.get(rule.argument) if rule.argument else None
        values = [] if value is None else value if isinstance(value, list) else [value]
        return [one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for one in values]

    def _matches(self, patterns: tuple[str, ...], subjects: Sequence[str]) -> bool:
        if self._tool in COMMAND_TOOLS:
            return self._command.may_run(_with_git(patterns) if self._tool == "Git" else patterns)
        if self._tool in FILE_TOOLS:
            return any(_path_fits(pattern, path, True) for pattern in patterns for path in subjects)
        return any(map(any_of(tuple(map(str.lower, patterns))), (text.strip().lower() for text in subjects)))

    def _is_exempt(self, patterns: tuple[str, ...], subjects: Sequence[str]) -> bool:
        if self._tool in COMMAND_TOOLS:
            return self._command.runs_only(_with_git(patterns) if self._tool == "Git" else patterns)
        if self._tool in FILE_TOOLS:
            return all(any(_path_fits(pattern, path, False) for pattern in patterns) for path in subjects)
        return all(map(any_of(patterns), subjects))


def _path_fits(pattern: str, path: str, ignore_case: bool) -> bool:
    """A path outside the checkouts is absolute, and so is a pattern for it."""
    return covers_path(
        pattern, path.lstrip("/") if pattern.startswith("/") else path, ignore_case=ignore_case
    )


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
