"""The order for call rules. A rule is kept while another catches, as strictly, every call that it did."""

import json
from collections.abc import Iterator, Sequence
from itertools import product

from reconciler.resolve.authority import globs
from reconciler.resolve.authority.orders import Difference, Values, goes_with_its_server, wider_if
from reconciler.resolve.call_rules import binds
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.patterns import any_of
from reconciler.resolve.shell import covers_in_words
from reconciler.resources.call_rules import CallRule, rule_name
from reconciler.resources.guardrails import Permission
from reconciler.resources.tools import COMMAND_TOOLS, FILE_TOOLS, mcp_server_of
from reconciler.resources.windows import is_covered

_BOUND_BY_READ = ("Read", "Grep", "Glob", "Git", "Edit", "MultiEdit")


def call_rules(values: Values) -> Iterator[Difference]:
    before, after = values.before.gee, values.after.gee
    urls = [repo.url for repo in after.repos]
    found: dict[tuple[bool, str], str] = {}
    for gone, rules, others in ((True, values.old, values.new), (False, values.new, values.old)):
        for rule in rules:
            tools = [tool for tool in rule.tools if not (gone and _is_out_of_reach(tool, before, after))]
            if not _is_implied(rule, tools, others, urls):
                found[not gone, rule.name] = _what_is_left(rule, tools, others, urls) if gone else ""
    for (added, name), calls in sorted(found.items()):
        what = f"{'bound by' if added else 'freed from'} the rule: {name}{calls}"
        yield Difference(wider_if(not added), what, (*values.path, name), restriction=True)


def _is_out_of_reach(tool: str, before: EffectiveGee, after: EffectiveGee) -> bool:
    """Whether a rule on it has nothing left to hold back, since the tool is denied or goes with the rule."""
    server = mcp_server_of(tool)
    if server and not after.guardrails.permissions.mcp_servers.allows(server):
        return True
    if goes_with_its_server(tool, before, after):
        return True
    if "*" in tool:
        return False
    return all(
        not after.guardrails.permissions.tools.allows(name)
        or (after.refusal(name) and not before.refusal(name))
        for name in (_BOUND_BY_READ if tool == "Read" else [tool])
    )


def _is_implied(rule: CallRule, tools: Sequence[str], by: Sequence[CallRule], urls: Sequence[str]) -> bool:
    """By tool, pattern and repository, so that splitting or joining rules is no change."""
    if rule in by:
        return True
    for tool, pattern in product(tools, rule.matching or [None]):
        catching = [other for other in by if _catches(other, rule, tool, pattern)]
        for place in _places(rule, tool, urls):
            if not is_covered(
                rule.during, [other.during for other in catching if binds(other, tool, None, place)]
            ):
                return False
    return True


def _places(rule: CallRule, tool: str, urls: Sequence[str]) -> list[list[str]]:
    """Each of the Gee's repositories in which the rule holds or, if it holds even there, none of them."""
    if binds(rule, tool, None, []):
        return [[]]
    held = [[url] for url in urls if binds(rule, tool, None, [url])]
    return held or ([[]] if "*" in tool else [])  # A wildcard may stand for an MCP server's tools.


def _is_as_strict(other: CallRule, rule: CallRule, tool: str) -> bool:
    names = (tool, "Read") if tool in ("Edit", "MultiEdit") else (tool,)
    return any(Permission.among(other.tools, name) for name in names) and bool(other.deny or not rule.deny)


def _catches(other: CallRule, rule: CallRule, tool: str, pattern: str | None) -> bool:
    if not _is_as_strict(other, rule, tool):
        return False
    return not other.has_patterns or (
        other.argument == rule.argument
        and (not other.matching or (pattern is not None and _covered(pattern, other.matching, tool)))
        and not _new_exemptions(other, rule, tool)
    )


def _new_exemptions(other: CallRule, rule: CallRule, tool: str) -> list[str]:
    return [pattern for pattern in other.exempt if not _covered(pattern, rule.exempt, tool, exempting=True)]


def _covered(narrow: str, wide: Sequence[str], tool: str, exempting: bool = False) -> bool:
    """Whether one of the `wide` patterns fits all that `narrow` does. In doubt, no."""
    if narrow in wide:
        return True
    if "*" in tool and not mcp_server_of(tool):  # It may stand for tools whose patterns mean other things.
        return False
    if tool in FILE_TOOLS:
        # `except` tells capitals from small letters, and `covers` does not.
        same_case = (pattern for pattern in wide if not exempting or (pattern + narrow).islower())
        return any(
            globs.covers(pattern, narrow) and _reaches_as_far(pattern, narrow) for pattern in same_case
        )
    if tool in COMMAND_TOOLS:
        wide = [pattern for pattern in wide if covers_in_words(pattern, narrow)]
    elif not exempting:
        narrow, wide = narrow.lower(), [pattern.lower() for pattern in wide]
    # No pattern has a literal star, so only a star of the wide one can fit one of the narrow one's.
    forms = narrow, narrow.removesuffix(" *")
    return any(all(map(any_of((pattern,)), forms)) for pattern in wide)


def _reaches_as_far(wide: str, narrow: str) -> bool:
    """In a rule, `/etc` also fits a path outside the checkouts, and `etc/x` does not. `covers` knows none."""
    at_any_depth = "/" not in wide.rstrip("/") or wide.startswith("**/")
    return at_any_depth or wide.startswith("/") == narrow.startswith("/")


def _what_is_left(
    rule: CallRule, tools: Sequence[str], others: Sequence[CallRule], urls: Sequence[str]
) -> str:
    """How the rule was loosened, if it was not removed."""
    alike = [other for other in others if (other.during, other.repos) == (rule.during, rule.repos)]
    for other in others:
        if other not in alike and other.name == rule_name(
            dict(rule) | {"during": other.during, "repos": other.repos}
        ):
            return f", which is now: {other.name}"
    return _let_through(rule, tools, alike, urls)


def _let_through(
    rule: CallRule, tools: Sequence[str], others: Sequence[CallRule], urls: Sequence[str]
) -> str:
    """The calls that its patterns no longer catch."""
    patterns: set[str] = set()
    for tool in tools:
        heirs = [
            other for other in others if _is_as_strict(other, rule, tool) and other.argument == rule.argument
        ]
        if _is_implied(rule, [tool], heirs, urls):
            continue
        exempting = [other for other in heirs if other.matching == rule.matching]
        if exempting:
            patterns.update(_new_exemptions(exempting[0], rule, tool))
        elif heirs and len(rule.matching) > 1:
            patterns.update(
                pattern
                for pattern in rule.matching
                if not any(_catches(other, rule, tool, pattern) for other in heirs)
            )
        else:
            return ""
    return ", for " + ", ".join(json.dumps(pattern, ensure_ascii=False) for pattern in sorted(patterns))
