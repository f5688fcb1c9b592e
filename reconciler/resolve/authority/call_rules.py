"""The order for call rules. A rule is kept while another catches, as strictly, every call that it did."""

from collections.abc import Iterator, Sequence

from reconciler.resolve.authority.orders import Difference, Values, wider_if
from reconciler.resources.call_rules import CallRule
from reconciler.resources.guardrails import Permission


def call_rules(values: Values) -> Iterator[Difference]:
    for gone, rules, others in ((True, values.old, values.new), (False, values.new, values.old)):
        for name in sorted({rule.name for rule in rules if not _is_implied(rule, others)}):
            what = f"{'freed from' if gone else 'bound by'} the rule: {name}"
            yield Difference(wider_if(gone), what, (*values.path, name), restriction=True)


def _is_implied(rule: CallRule, by: Sequence[CallRule]) -> bool:
    """Tool by tool and pattern by pattern, so that splitting or joining rules is no change."""
    return rule in by or all(
        any(_catches(other, rule, tool, pattern) for other in by)
        for tool in rule.tools
        for pattern in rule.matching or [None]
    )


def _catches(other: CallRule, rule: CallRule, tool: str, pattern: str | None) -> bool:
    if not Permission.among(other.tools, tool) or (rule.deny and not other.deny):
        return False
    return not other.has_patterns or (
        other.argument == rule.argument
        and (not other.matching or pattern in other.matching)
        and {*other.exempt} <= {*rule.exempt}
    )
