"""Permission items that end in `*`. The laws of whole fleets, in test_laws.py, draw them too."""

from functools import reduce
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reconciler.resolve.guardrails import as_one_list, intersect
from reconciler.resources.guardrails import EVERYTHING, Permission
from tests.resolve.reference import allows
from tests.support.project import gee, team, tools
from tests.support.stored_homes import thaw

NAMES = ["".join(letters) for length in (1, 2, 3) for letters in product("abc", repeat=length)]
ITEMS = ("a", "b", "aa", "ab", "aab", "*", "a*", "b*", "aa*", "ab*")
lists = st.fixed_dictionaries(
    {"mode": st.sampled_from(["only", "exclude"]), "items": st.lists(st.sampled_from(ITEMS), max_size=4)}
)


def met(scopes):
    return reduce(intersect, (Permission(**scope) for scope in scopes), EVERYTHING)


@settings(max_examples=300)
@given(st.lists(lists, min_size=1, max_size=4), st.randoms())
def test_scopes_allow_just_what_each_allows_in_any_order_and_the_file_no_more(scopes, random):
    result = met(scopes)
    allowed = {name for name in NAMES if all(allows(scope, name) for scope in scopes)}
    assert set(filter(result.allows, NAMES)) == allowed
    assert result.is_empty == (not allowed)
    assert met(random.sample(scopes, len(scopes))) == result == intersect(met(scopes[:2]), met(scopes[2:]))
    assert Permission.from_stored(result.model_dump(mode="json")) == result
    written = as_one_list(result, known=NAMES[:5]).model_dump()
    assert written.keys() == {"mode", "items"}
    assert allowed & {*NAMES[:5]} <= {name for name in NAMES if allows(written, name)} <= allowed


def test_gee_code_gets_the_nearest_tighter_set_and_explain_the_exact_one(project):
    ann = gee("ann", guardrails=tools("only", "Read", "Job*", "mcp__db__*", "mcp__web__*"))
    project.apply(ann, team("t", gees=["ann"], guardrails=tools("exclude", "mcp__db__drop_*", "JobList")))
    written = project.read_json("modes/ann/guardrails.json")["permissions"]["tools"]
    assert written == {"mode": "only", "items": ["JobOutput", "Read", "mcp__web__*"]}
    shown = "only Job*, Read, mcp__db__*, mcp__web__* but JobList, mcp__db__drop_*"
    assert shown in project.gee("explain", "ann").out
    project.gee("can-i", "ann", "mcp__db__query").expect(0)
    project.gee("can-i", "ann", "mcp__db__drop_table").expect(1)

    (change,) = project.diff(ann, team("t", gees=["ann"], guardrails=tools("exclude", "JobList")))[
        "authority"
    ]
    assert [(one["what"], one["why"]) for one in change["reasons"]] == [
        ("tool mcp__db__drop_*", "Team/t changed")
    ]


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (("exclude", "mcp__db__drop_table"), ("exclude", "mcp__db__drop_*"), "narrower"),
        (("exclude", "mcp__db__*"), ("exclude", "mcp__db__drop_*"), "wider"),
        (("exclude", "mcp__db__*"), ("exclude", "mcp__db__*", "mcp__db__drop"), "same"),
        (("only", "mcp__db__*"), ("only", "mcp__db__query"), "narrower"),
        (("all",), ("only", "*"), "same"),
        (("none",), ("exclude", "*"), "same"),
    ],
)
def test_the_review_compares_what_is_covered(project, before, after, verdict):
    project.apply(gee("ann", guardrails=tools(*before)))
    assert project.diff(gee("ann", guardrails=tools(*after)))["authority"][0]["verdict"] == verdict


def test_a_manifest_cannot_write_exceptions_itself(project):
    permission = {"mode": "only", "items": ["mcp__*"], "but": ["mcp__db__*"]}
    project.declare(gee("ann", guardrails={"permissions": {"tools": permission}}))
    assert "only a mode and items" in project.gee("validate").expect(2).err


def test_after_an_upgrade_a_denial_binds_at_once_and_a_grant_waits_for_an_apply(project):
    thaw(project, "wildcards.json")
    project.gee("can-i", "careful", "mcp__db__drop_index").expect(1)
    project.gee("can-i", "reader", "mcp__db__query").expect(1)
    plan = project.diff()
    assert [(change["name"], change["drift"]) for change in plan["changes"]] == [("reader", False)]
    assert [(one["gee"], one["verdict"]) for one in plan["authority"]] == [("reader", "wider")]

    # A refused round of sync still repairs drift, and that must not let the grant in.
    project.commit()
    mission = project.home / "modes/reader/mission.md"
    mission.write_text("Edited by hand")
    project.gee("sync", ".", "--once", "--fail-on-widening").expect(3)
    assert mission.read_text() == "Read\n"
    project.gee("can-i", "reader", "mcp__db__query").expect(1)

    assert "+ tool mcp__db__*" in project.apply().out
    project.gee("can-i", "reader", "mcp__db__query").expect(0)
