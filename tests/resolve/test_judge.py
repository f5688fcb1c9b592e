"""The decision on one tool call, with a case for each condition."""

import pytest

from reconciler.resolve.authority.fields import judged_fields
from reconciler.resolve.call_rules import catching, repo_names, texts_of
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.judge import CallFacts, agent_refusal, judge
from reconciler.resources.call_rules import CallRule

ALLOWED = ("allow", "level", "")


def ann(level="autonomous", rules=(), limits=None, denied=None, **spec):
    permissions = {group: {"mode": "exclude", "items": [name]} for group, name in (denied or {}).items()}
    guardrails = {"call_rules": rules, "resource_limits": limits or {}, "permissions": permissions}
    return EffectiveGee.model_validate(
        {"name": "ann", "declared_as": "ann", "autonomous": {"level": level}, "guardrails": guardrails} | spec
    )


def decision(gee, tool, *subject, writes=True, **facts):
    outcome, rule, reason, _ = judge(gee, CallFacts(tool, writes, subject, **facts))
    return outcome, rule, reason.removeprefix("ann may not do this: ")


def denial_of(tool, argument=None, matching=(), exempt=()):
    return CallRule.model_validate(
        {"deny": [tool], "argument": argument, "matching": matching, "except": exempt}
    )


@pytest.mark.parametrize(
    ("level", "reading", "writing"),
    [("supervised", "ask", "ask"), ("semi-autonomous", "allow", "ask"), ("autonomous", "allow", "allow")],
)
def test_the_level_decides_what_nothing_else_does(level, reading, writing):
    assert judge(ann(level), CallFacts("Read", writes=False)) == (reading, "level", "", None)
    assert judge(ann(level), CallFacts("Write", writes=True)) == (writing, "level", "", None)


def test_a_denied_tool_names_the_permission_or_the_rule():
    gee = ann(denied={"tools": "Bash"}, rules=[{"deny": ["Git"]}])
    assert decision(gee, "Bash", "ls") == ("deny", "tools", "its guardrails deny Bash")
    assert decision(gee, "Git", "git log") == ("deny", "call_rules", "the rule `deny Git` covers every call")
    assert judge(gee, CallFacts("Git", writes=True)).call_rule == denial_of("Git")


def test_every_agent_of_a_call_must_be_allowed_and_so_must_its_caller():
    gee, refused = ann(denied={"agents": "spy"}), ("deny", "agents", "its guardrails deny the agent spy")
    assert decision(gee, "Task", "explore", "spy") == decision(gee, "Read", "a", agent="spy") == refused
    assert decision(gee, "Task", "explore") == decision(gee, "Read", "spy") == ALLOWED
    assert agent_refusal(ann(denied={"tools": "Task"}), "explore") == "its guardrails deny Task"


def test_an_agent_keeps_to_its_own_tools():
    reason = "Write is not among the tools of its agent explore"
    assert decision(ann(), "Write", "a", agent="explore") == ("deny", "agents", reason)
    assert decision(ann(), "Read", "a", agent="explore") == ALLOWED


def test_a_denied_skill_binds_the_skill_tool_alone():
    gee = ann(denied={"skills": "release"})
    assert decision(gee, "Skill", "release") == ("deny", "skills", "its guardrails deny the skill release")
    assert decision(gee, "Skill", "review") == decision(gee, "Read", "release") == ALLOWED


@pytest.mark.parametrize(
    ("most", "written", "writes", "allowed"),
    [
        (1, 1, True, True),
        (1, 2, True, False),
        (1, 2, False, True),
        (0, 1, True, False),
        (None, 9, True, True),
    ],
)
def test_the_limit_on_files_stops_only_the_write_that_passes_it(most, written, writes, allowed):
    gee = ann(limits={"max_files_written_per_activation": most})
    expected = ALLOWED[:2] if allowed else ("deny", "max_files_written_per_activation")
    assert decision(gee, "Write", "a", writes=writes, files_written=written)[:2] == expected
    assert decision(gee, "Bash", "ls") == ALLOWED


@pytest.mark.parametrize(
    ("tool", "subject", "posts", "refusal"),
    [
        ("Label", ["bug"], 2, None),
        ("Label", ["bug"], 3, "forge_writes.labels allows 2 in an activation, and this makes 3"),
        ("Label", ["bug", "urgent"], 1, "`forge_labels` lacks urgent: it has bug, docs"),
        ("Comment", ["urgent"], 0, None),
        ("Comment", [], 1, "forge_writes.comments allows 0 in an activation, and this makes 1"),
        ("ReadForge", [], 9, None),
    ],
)
def test_a_post_keeps_to_the_listed_labels_and_to_its_own_limit(tool, subject, posts, refusal):
    grants = {"forge": ["read", "comment", "label"], "forge_labels": ["bug", "docs"]}
    gee = ann(limits={"forge_writes": {"labels": 2}}, **grants)
    expected = ("deny", "forge", refusal) if refusal else ALLOWED
    assert decision(gee, tool, *subject, forge_writes=posts) == expected


def test_a_rule_that_asks_opens_nothing_that_a_limit_closes():
    rules = [{"ask": ["Write", "Label"]}]
    gee = ann(rules=rules, limits={"max_files_written_per_activation": 1}, forge=["label"])
    assert decision(gee, "Write", "a") == (
        "ask",
        "call_rules",
        "the rule `ask Label, Write` asks for approval",
    )
    assert decision(gee, "Write", "a", files_written=2) == (
        "deny",
        "max_files_written_per_activation",
        "max_files_written_per_activation allows 1 file, and this would be one more",
    )
    assert decision(gee, "Label", "bug") == ("deny", "forge", "`forge_labels` lacks bug: it has none")


@pytest.mark.parametrize(
    ("tool", "patterns", "subject", "in_doubt"),
    [
        ("Bash", {"matching": ["rm *"]}, ["rm a"], False),
        ("Bash", {"matching": ["rm *"]}, ["$TOOL a"], True),
        ("Bash", {"matching": ["rm *"]}, [], False),
        ("Bash", {"exempt": ["ls *"]}, ["$TOOL a"], False),
        ("Read", {"matching": ["*.pem"]}, ["$key.pem"], False),
    ],
)
def test_a_refusal_says_when_it_rests_on_doubt(tool, patterns, subject, in_doubt):
    rule = denial_of(tool, **patterns)
    hint = ", since gee cannot tell what this command would run; write it more plainly, without variables"
    reason = f"the rule {rule} refuses it{hint if in_doubt else ''}"
    assert decision(ann(rules=[rule]), tool, *subject) == ("deny", "call_rules", reason)


def test_a_denial_wins_in_any_order_and_else_the_first_rule_that_asks():
    first, second = (CallRule(ask=["Bash"], reason=reason) for reason in ("first", "second"))
    deny = denial_of("Bash", matching=["rm *"])
    for rules in ([first, second, deny], [deny, first, second]):
        assert [catching(rules, "Bash", [command], {}) for command in ("rm a", "ls")] == [deny, first]


@pytest.mark.parametrize(
    ("tool", "matching", "exempt", "subject", "caught"),
    [
        ("Bash", ["rm *"], [], ["ls; rm a"], True),
        ("Bash", ["rm *"], [], ["ls"], False),
        ("Bash", ["rm *"], ["rm a"], ["rm a"], False),
        ("Bash", [], ["ls *"], ["ls a"], False),
        ("Bash", [], ["ls *"], ["ls a; rm a"], True),
        ("Bash", ["push *"], [], ["git push origin"], False),
        ("Git", ["push *"], [], ["git push origin"], True),
        ("Git", ["git push *"], [], ["git push origin"], True),
        ("Git", [], ["log *"], ["git log -1"], False),
        ("Write", ["*.pem"], [], ["a.txt", "key.pem"], True),
        ("Write", ["*.pem"], [], ["a.txt"], False),
        ("Write", ["*.pem"], [], [], True),
        ("Write", [], ["*.txt"], ["a.txt"], False),
        ("Remember", ["a"], [], ["b"], True),
        # A link and its target: the names of one file.
        ("Read", ["private/**"], ["*.md"], ["private/pay.txt", "link.md"], True),
        ("Read", ["private/**"], ["*.md"], ["private/a.md", "link.md"], False),
        ("Read", ["*.pem"], [], ["KEY.PEM"], True),
        ("Read", [], ["*.md"], ["PAY.MD"], True),
    ],
)
def test_which_commands_and_paths_a_rule_catches(tool, matching, exempt, subject, caught):
    assert bool(catching([denial_of(tool, None, matching, exempt)], tool, subject, {})) == caught


@pytest.mark.parametrize(
    ("matching", "exempt", "given", "resolved", "caught"),
    [
        ([], ["bug", "docs"], ["bug", "docs"], [], False),
        ([], ["bug"], ["bug", "urgent"], [], True),
        ([], ["bug"], ["urgent", "bug"], [], True),
        ([], ["bug"], "BUG", [], True),
        ([], ["bug"], None, [], True),
        ([], ["bug"], [], [], True),
        ([], ["bob"], "team", [["bob", "robert"]], False),
        ([], ["bob"], "bob", [["bob"], ["cy"]], True),
        (["Urgent"], [], ["bug", " URGENT "], [], True),
        (["urgent"], [], ["bug"], [], False),
        (["urgent"], [], None, [], True),
        (["cy"], [], "team", [["bob"], ["cy"]], True),
        (["team"], [], "team", [["bob"]], True),
    ],
)
def test_one_item_is_enough_to_match_and_all_must_be_exempt(matching, exempt, given, resolved, caught):
    rule = denial_of("Label", "labels", matching, exempt)
    assert bool(catching([rule], "Label", (), {"labels": given}, {"labels": resolved})) == caught


def test_an_input_that_resolves_to_nothing_else_is_judged_as_given():
    rule = denial_of("Label", "labels", exempt=["bug"])
    assert catching([rule], "Label", (), {"labels": ["bug"]}) is None
    assert decision(ann(rules=[rule], forge=["label"]), "Label", input={"labels": ["bug"]}) == ALLOWED
    assert decision(ann(rules=[rule], forge=["label"]), "Label")[:2] == ("deny", "call_rules")


@pytest.mark.parametrize(
    "change",
    [
        {"level": "supervised"},
        {"autonomous": {"level": "autonomous", "pr_workflow": "full"}},
        {"denied": {"tools": "Bash"}},
        {"rules": [{"ask": ["Bash"]}]},
        {"limits": {"max_files_written_per_activation": 1}},
        {"limits": {"forge_writes": {"labels": 2}}},
        {"forge": ["read"]},
        {"forge_labels": ["bug"]},
        {"may_request": True},
        {"may_ask": True},
        {"supporting_agents": [{"name": "reader", "tools": ["Read"]}]},
    ],
)
def test_gees_that_are_judged_differently_differ_in_the_judged_fields(change):
    usual, other, changed = (
        gee.model_dump_json(include=judged_fields()) for gee in (ann(), ann(role="Other"), ann(**change))
    )
    assert usual == other != changed


def test_an_input_that_is_no_text_is_matched_as_json():
    assert texts_of([5, True, {"to": "Zoë"}, "as is"]) == ["5", "true", '{"to": "Zoë"}', "as is"]


def test_the_names_of_a_repo():
    assert repo_names("/srv/acme/LaTeX/") == [
        "/srv/acme/LaTeX/",
        "/srv/acme/LaTeX",
        "/srv/acme/LaTeX.git",
        "acme/LaTeX",
        "LaTeX",
    ]
    assert repo_names("git@example.com:acme/shop.git") == [
        "git@example.com:acme/shop.git",
        "git@example.com:acme/shop",
        "acme/shop",
        "shop",
        "example.com/acme/shop",
        "https://example.com/acme/shop",
    ]
