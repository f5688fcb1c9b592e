"""A change that widens nothing passes the review, and its nearest neighbour that does widen fails it."""

import pytest

from tests.support.project import gee, limits, resource, team, tools

URL = "https://example.com/acme/site"
SERVER = {"name": "db", "command": "serve"}
ONLY_PYPI = {"permissions": {"hosts": {"mode": "only", "items": ["pypi.org"]}}}
ONLY_DB = {"permissions": {"mcp_servers": {"mode": "only", "items": ["db"]}}}
KEY = {"secret": "api"}


def ann(*rules, guardrails=None, **spec):
    return [gee("ann", guardrails={"call_rules": list(rules), **(guardrails or {})}, **spec)]


def rule(effect, tool, *matching, but=(), **more):
    return {effect: [tool], "matching": list(matching), "except": list(but), **more}


def listening(name="ci", **spec):
    trigger = resource("Trigger", name, **{"repos": [URL], "assign": "all", **spec})
    return [*ann(autonomous={"level": "autonomous"}), trigger]


def monthly(team_cap, other_cap, others=("ann", "bob")):
    caps = [{"shared_max_cost_usd_per_month": cap} if cap else {} for cap in (team_cap, other_cap)]
    return [
        gee("ann"),
        gee("bob"),
        team("red", gees=["ann", "bob"], **caps[0]),
        team("all", gees=list(others), **caps[1]),
    ]


def access(**selector):
    entry = {"role": "operator", "users": ["sam"], "gees": selector}
    members = [
        gee("ann", metadata={"labels": {"env": "dev", "tier": "a"}}),
        gee("bob"),
        gee("pool", replicas=2),
        team("red", gees=["ann", "pool"]),
    ]
    return [*members, resource("Fleet", "acme", access=[entry])]


ASK_BASH, ASK_DB, HIDE = {"ask": ["Bash"]}, {"ask": ["mcp__db__*"]}, rule("deny", "Read", "private/**")
BOTH_EVENTS = ["issue.opened", "check.failed"]
# Before; a change that widens nothing; and one like it that does.
CHANGES = {
    "a tool with its rule": (
        ann(ASK_BASH),
        ann(guardrails=tools("exclude", "Bash", "Write", "Edit", "MultiEdit", "Git")),
        ann(guardrails=tools("exclude", "KillPort")),
    ),
    "a rule on Read with every tool that it binds": (
        ann(HIDE),
        ann(guardrails=tools("only", "Remember")),
        ann(guardrails=tools("only", "Grep")),
    ),
    "pull requests with their rule": (
        ann({"ask": ["OpenPullRequest"]}, repos=[URL], autonomous={"pr_workflow": "full"}),
        ann(repos=[URL]),
        ann(repos=[URL], autonomous={"pr_workflow": "draft"}),
    ),
    "a server with its rule": (ann(ASK_DB, mcp_servers=[SERVER]), ann(), ann(mcp_servers=[SERVER])),
    "a server with its filter": (
        ann(guardrails=ONLY_DB, mcp_servers=[SERVER]),
        ann(),
        ann(mcp_servers=[SERVER]),
    ),
    "the network with its hosts": (
        ann(guardrails=ONLY_PYPI, runtime={"sandbox": "networked"}, repos=[{"url": URL, "setup": "make"}]),
        ann(repos=[URL]),
        ann(repos=[{"url": URL, "setup": "make"}]),
    ),
    "a denial that moves into a rule": (
        ann(guardrails=tools("exclude", "KillPort")),
        ann({"deny": ["KillPort"]}),
        ann({"ask": ["KillPort"]}),
    ),
    "a wider command pattern": (
        ann(rule("deny", "Bash", "git push --force *")),
        ann(rule("deny", "Bash", "git push *")),
        ann(rule("deny", "Bash", "git push --force origin *")),
    ),
    "a pattern that also fits the bare command": (
        ann(rule("deny", "Bash", "git push *")),
        ann(rule("deny", "Bash", "git *")),
        ann(rule("deny", "Bash", "git * *x")),
    ),
    "a pattern that also fits options in another order": (
        ann(rule("deny", "Bash", "rm -rf *")),
        ann(rule("deny", "Bash", "rm *")),
        ann(rule("deny", "Bash", "rm -r*")),
    ),
    "a pattern that also fits an option with its value attached": (
        ann(rule("deny", "Bash", "kubectl --context prod *")),
        ann(rule("deny", "Bash", "kubectl --context pro*")),
        ann(rule("deny", "Bash", "kubectl * prod *")),
    ),
    "an exemption with a quoted word": (
        ann(rule("ask", "Bash", but=["echo * b*"])),
        ann(rule("ask", "Bash", but=["echo a b"])),
        ann(rule("ask", "Bash", but=['echo "a b"'])),
    ),
    "a path outside the checkouts": (
        ann(rule("deny", "Read", "/etc/ssl/**")),
        ann(rule("deny", "Read", "/etc/**")),
        ann(rule("deny", "Read", "etc/**")),
    ),
    "an exemption outside the checkouts": (
        ann(rule("ask", "Write", but=["tmp/**"])),
        ann(rule("ask", "Write", but=["tmp/a/**"])),
        ann(rule("ask", "Write", but=["/tmp/**"])),
    ),
    "a wider path pattern": (
        ann(rule("deny", "Write", "db/migrations/**")),
        ann(rule("deny", "Write", "db/**")),
        ann(rule("deny", "Write", "db/migrations/*.sql")),
    ),
    "a smaller exemption": (
        ann(rule("ask", "Bash", but=["git *"])),
        ann(rule("ask", "Bash", but=["git diff *"])),
        ann(rule("ask", "Bash", but=["git*"])),
    ),
    "an exemption in another case": (
        ann(rule("ask", "Write", but=["docs/**"])),
        ann(rule("ask", "Write", but=["docs/api/**"])),
        ann(rule("ask", "Write", but=["Docs/api/**"])),
    ),
    "a monthly pool that a lower one covers": (
        monthly(100, 50),
        monthly(None, 50),
        monthly(None, 50, ["ann"]),
    ),
    "a monthly pool that an equal one covers": (monthly(100, 100), monthly(None, 100), monthly(None, 101)),
    "an event with its checks": (
        listening(event=BOTH_EVENTS, checks=["test"]),
        listening(event="issue.opened"),
        listening(event=BOTH_EVENTS),
    ),
    "an event with its labels": (
        listening(event=BOTH_EVENTS, labels=["bug"]),
        listening(event="check.failed"),
        listening(event="issue.opened"),
    ),
    "one of the checks that a wildcard covers": (
        listening(event="check.failed", checks=["ci/*"]),
        listening(event="check.failed", checks=["ci/test"]),
        listening(event="check.failed", checks=["ci*"]),
    ),
    "a label in another case": (
        listening(event="issue.labeled", labels=["bug"]),
        listening(event="issue.labeled", labels=["Bug"]),
        listening(event="issue.labeled", labels=["bugs"]),
    ),
    "a Trigger under another name": (
        listening(event="issue.opened"),
        listening("triage", event="issue.opened"),
        listening("triage", event="issue.labeled"),
    ),
    "a credential under another name": (
        ann(credentials={"KEY": KEY}),
        ann(credentials={"TOKEN": KEY}),
        ann(credentials={"TOKEN": {"secret": "deploy"}}),
    ),
    "a role that needs one more label": (
        access(labels={"env": "dev"}),
        access(labels={"env": "dev", "tier": "a"}),
        access(labels={"tier": "a"}),
    ),
    "a rule on Edit that one on Read covers": (
        ann(rule("deny", "Edit", "private/**"), HIDE),
        ann(HIDE),
        ann(rule("deny", "Write", "private/**"), rule("ask", "Read", "private/**")),
    ),
    "a server with the denial of its tool": (
        ann(guardrails=tools("exclude", "mcp__db__drop"), mcp_servers=[SERVER]),
        ann(),
        ann(mcp_servers=[SERVER]),
    ),
    "a forge label in another case": tuple(
        ann(repos=[URL], forge=["label"], forge_labels=[name]) for name in ("bug", "Bug", "bugs")
    ),
    "a Trigger under another name, for fewer events": (
        listening(event=BOTH_EVENTS),
        listening("checks", event="check.failed"),
        listening("checks", event="check.failed", max_per_hour=21),
    ),
    "a role over the replicas of a Gee of the team": (
        access(teams=["red"]),
        access(gees=["pool"]),
        access(gees=["pool", "bob"]),
    ),
    "a role over one Gee of the team": (access(teams=["red"]), access(gees=["ann"]), access(gees=["bob"])),
}


@pytest.mark.parametrize(("before", "harmless", "widening"), CHANGES.values(), ids=CHANGES)
def test_only_the_change_that_widens_fails_the_review(project, before, harmless, widening):
    project.declare(*before)
    project.commit()
    for after, widens in ((harmless, False), (widening, True)):
        project.declare(*after)
        result = project.gee("diff", "--base", "HEAD", "--fail-on-widening")
        assert result.code == (3 if widens else 1), result.out + result.err


@pytest.mark.parametrize(
    ("before", "after", "verdict", "line"),
    [
        (
            ann(rule("ask", "Bash", but=["ls *"])),
            ann(rule("ask", "Bash", but=["ls *", "python *"])),
            "wider",
            'freed from the rule: ask Bash except "ls *", for "python *"',
        ),
        (ann(ASK_BASH), ann(rule("ask", "Bash", but=["python *"])), "wider", 'ask Bash, for "python *"'),
        (ann(rule("deny", "Bash", "a *", "b *")), ann(rule("deny", "Bash", "a *")), "wider", ', for "b *"'),
        (
            ann(repos=[URL]),
            ann(repos=[URL], forge=["comment"], guardrails=limits(forge_writes={"comments": 500})),
            "wider",
            "forge comment, up to 500 in an activation",
        ),
        (
            listening(event="issue.opened")[:1],
            listening(event="command", max_per_hour=900),
            "wider",
            "up to 900 an hour",
        ),
        (
            *CHANGES["a wider command pattern"][:2],
            "narrower",
            'bound by the rule: deny Bash matching "git push *"',
        ),
    ],
)
def test_the_line_says_what_changes(project, before, after, verdict, line):
    project.apply(*before)
    (entry,) = project.diff(*after)["authority"]
    (reason,) = entry["reasons"]
    assert entry["verdict"] == verdict and reason["what"].endswith(line)
