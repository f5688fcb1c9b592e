"""Changes that look like those which the review forgives, and that do widen."""

from itertools import product

import pytest

from reconciler.resolve.authority.compare import compare
from reconciler.resolve.judge import CallFacts, judge
from tests.resolve.authority.test_harmless_changes import (
    ASK_DB,
    HIDE,
    ONLY_PYPI,
    SERVER,
    access,
    ann,
    listening,
    rule,
)
from tests.support.fleets import resolved
from tests.support.project import gee, team, tools

REMOTE = {"name": "db", "url": "https://pypi.org/mcp"}
NETWORKED = {"sandbox": "networked"}


def widens(before, after):
    authority = compare(before, after)
    return bool(authority.widened() or authority.fleet_wide)


def pooled(cap):
    return [gee("ann"), team("red", gees=["ann"], **({"shared_max_cost_usd_per_month": cap} if cap else {}))]


def only(group, name):
    return {"permissions": {group: {"mode": "only", "items": [name]}}}


WIDENINGS = {
    **{
        f"a rule on Read goes while {tool} stays": (ann(HIDE), ann(guardrails=tools("only", tool)))
        for tool in ("Read", "Glob", "Git", "Edit", "MultiEdit")
    },
    "an outright denial becomes a question": (ann({"deny": ["Bash"]}), ann({"ask": ["Bash"]})),
    "a rule goes whose tool was never granted": (ann({"ask": ["Comment"]}), ann()),
    "a rule goes whose server was never declared": (ann(ASK_DB), ann()),
    "a rule on every tool goes, and some stay": (ann({"ask": ["*"]}), ann(guardrails=tools("only", "Bash"))),
    "a rule tests another argument": (
        ann(rule("deny", "mcp__db__query", "drop *", argument="sql"), mcp_servers=[SERVER]),
        ann(rule("deny", "mcp__db__query", "drop *", argument="note"), mcp_servers=[SERVER]),
    ),
    "an argument's exemption is in another case": (
        ann(rule("ask", "mcp__db__query", but=["select *"], argument="sql"), mcp_servers=[SERVER]),
        ann(rule("ask", "mcp__db__query", but=["SELECT *"], argument="sql"), mcp_servers=[SERVER]),
    ),
    "an exemption gains the bare command": (
        ann(rule("ask", "Bash", but=["make **"])),
        ann(rule("ask", "Bash", but=["make *"])),
    ),
    "a pattern on every tool covers a command, and no path": (
        ann(rule("deny", "*", "db/a/b.sql")),
        ann(rule("deny", "*", "db/*.sql")),
    ),
    "hosts open for a remote server": (
        ann(guardrails=ONLY_PYPI, runtime=NETWORKED, mcp_servers=[REMOTE]),
        ann(mcp_servers=[REMOTE]),
    ),
    "hosts open before there is a network": (ann(guardrails=ONLY_PYPI), ann()),
    "skills open, and another tool goes": (
        ann(guardrails=only("skills", "deploy")),
        ann(guardrails=tools("exclude", "Task")),
    ),
    "agents open, and another tool goes": (
        ann(guardrails=only("agents", "explore")),
        ann(guardrails=tools("exclude", "Skill")),
    ),
    "a renamed credential loses its hosts": (
        ann(guardrails=ONLY_PYPI, credentials={"KEY": {"secret": "api", "hosts": ["pypi.org"]}}),
        ann(guardrails=ONLY_PYPI, credentials={"TOKEN": {"secret": "api"}}),
    ),
    "a monthly pool goes that binds only in a long month": (pooled(619), pooled(None)),
    "a webhook gets another secret": (
        listening(event="webhook", repos=[], secret={"secret": "ours"}),
        listening(event="webhook", repos=[], secret={"secret": "theirs"}),
    ),
    "a role over a team gains a label that nobody has yet": (
        access(teams=["red"]),
        access(teams=["red"], labels={"env": "prod"}),
    ),
    "a role needs one label less": (
        access(labels={"env": "dev", "tier": "a"}),
        access(labels={"env": "dev"}),
    ),
    "a role's label has another value": (access(labels={"env": "dev"}), access(labels={"env": "prod"})),
}


@pytest.mark.parametrize(("before", "after"), WIDENINGS.values(), ids=WIDENINGS)
def test_it_widens(before, after):
    assert widens(resolved(before), resolved(after))


COMMAND_PATTERNS = (
    *("rm -rf *", "rm -r*", "rm -r *", "rm *", "git push --force *", "*--force *", "git push*"),
    *("kubectl delete pod *", "kubectl d*pod *", "kubectl d*"),
)
COMMANDS = (
    *("rm -rf x", "rm -fr x", "rm x -r", "git push", "git push origin --force", "git push --force=1"),
    *("kubectl delete pod x", "kubectl -n x delete pod y", "kubectl delete -n x pod y"),
)
PATH_PATTERNS = ("/etc/key", "/etc/**", "etc/**", "*/key", "key", "**/key")
PATHS = ("/etc/key", "/etc/other", "/key", "etc/key", "key")


@pytest.mark.parametrize("field", ["matching", "except"])
@pytest.mark.parametrize(
    ("tool", "patterns", "subjects"), [("Bash", COMMAND_PATTERNS, COMMANDS), ("Read", PATH_PATTERNS, PATHS)]
)
def test_no_pattern_stands_in_for_one_that_refused_more(field, tool, patterns, subjects):
    fleets = {pattern: resolved(ann({"deny": [tool], field: [pattern]})) for pattern in patterns}
    refused = {
        pattern: {
            subject
            for subject in subjects
            if judge(fleet.gees["ann"], CallFacts(tool, True, [subject])).outcome == "deny"
        }
        for pattern, fleet in fleets.items()
    }
    pairs = product(patterns, repeat=2)
    forgiven = [(old, new) for old, new in pairs if old != new and not widens(fleets[old], fleets[new])]
    assert forgiven and [(old, new) for old, new in forgiven if refused[old] - refused[new]] == []
