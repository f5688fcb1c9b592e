"""Call rules that do not bind as they read."""

import re
from collections.abc import Iterator

from reconciler.diagnostics import Diagnostic
from reconciler.manifest.load import Declared
from reconciler.resolve.patterns import NEVER_A_PATH
from reconciler.resolve.scopes import guardrails_path, scope_guardrails
from reconciler.resources.call_rules import CallRule
from reconciler.resources.guardrails import Permission
from reconciler.resources.kinds import GUARDRAIL_KINDS, Key
from reconciler.resources.tools import COMMAND_TOOLS, FILE_TOOLS
from reconciler.text import listing, shorten

_WITH_A_SUBJECT = COMMAND_TOOLS | FILE_TOOLS
# As in `git diff:*`. After `npm run`, the colon is part of a script's name.
_CLAUDE_CODES_FORM = re.compile(r"(\S+|git \S+):\*")
# An operator between words, which ends one simple command and so is never inside one.
_OPERATOR = re.compile(r"(^|\s)(&&|\|\|?|\d?>>?|<)(\s|$)|;(\s|$)")


def rule_warnings(key: Key, declared: Declared) -> Iterator[Diagnostic]:
    spec = declared.resource.spec
    if key.kind in GUARDRAIL_KINDS or hasattr(spec, "guardrails"):
        for rule in scope_guardrails(key, spec).call_rules:
            place = (*guardrails_path(key), "call_rules", rule.name)
            for fault, remedy in _faults(rule):
                message = f"the rule `{shorten(rule.name, 80)}` {fault}"
                yield Diagnostic(message, remedy, declared.at(place), "warning")


def _names_any(rule: CallRule, tools: frozenset[str]) -> bool:
    return any(Permission.among(rule.tools, tool) for tool in tools)


def _faults(rule: CallRule) -> Iterator[tuple[str, str]]:
    others = [tool for tool in rule.tools if tool not in _WITH_A_SUBJECT]
    if rule.has_patterns and others and not rule.argument:
        yield (
            f"covers every call of {listing(others)}, whatever its patterns",
            "add `argument: NAME`, for the input that they should test",
        )
    if rule.argument and not (others and rule.has_patterns):
        yield "makes no use of its `argument`", "it is for the patterns of a tool with no command or path"
    if rule.repos and (on_servers := [tool for tool in rule.tools if tool.startswith("mcp__")]):
        yield (
            f"covers {listing(on_servers)} in every repository, since gee cannot tell where a server acts",
            "give it a rule of its own, with `argument` and `matching` in place of `repos`",
        )
    for pattern in (*rule.matching, *rule.exempt):
        shown = f"has '{shorten(pattern, 60)}', which is unlikely to match"
        if _names_any(rule, FILE_TOOLS) and NEVER_A_PATH.search(pattern):
            yield shown, "write a path from the top of the repository, with / between folders"
        elif _names_any(rule, COMMAND_TOOLS) and re.match(r"\w+=\S* ", pattern):
            yield shown, "a pattern is tested on the program and its arguments, so leave the assignment out"
        elif _names_any(rule, COMMAND_TOOLS) and _CLAUDE_CODES_FORM.fullmatch(pattern):
            yield shown, f"write '{shorten(pattern[:-2], 60)} *'"
        elif _names_any(rule, COMMAND_TOOLS) and _OPERATOR.search(
            re.sub(r"""'[^']*'|"[^"]*\"""", "", pattern)
        ):
            yield (
                shown,
                "a pattern is tested on each simple command, so write one for each, with no | && ; or >",
            )
