"""A change that a replay cannot judge is named in its headline."""

import pytest

from reconciler.operations.impact.unknown import FOLDED_IN, REPLAYED, unknown_in_gee
from reconciler.resolve.effective import BLANK_GEE, EffectiveGee
from reconciler.resources.base import Model
from reconciler.resources.guardrails import Permission
from tests.support.activations import fleet, run, talker, worker
from tests.support.model import call, say
from tests.support.project import limits, resource, team, tools

SKILL, AGENT = {"skills/tidy/SKILL.md": "Tidy up."}, [{"name": "checker"}]
HOOK = [{"url": {"secret": "hook"}, "events": ["drift"]}]
WORK = resource("Objective", "work", title="Work", assign={"gees": ["fixer"]})
CHANGES = {
    "instructions": ([talker()], [talker(instructions="Do the opposite.")]),
    "files": ([talker(files=SKILL)], [talker()]),
    "supporting_agents": ([talker(supporting_agents=AGENT)], [talker()]),
    "the Fleet's notify": ([talker(), fleet(notify=HOOK)], [talker(), fleet()]),
    "the Fleet's guidance": ([talker()], [talker(), fleet(guidance="Be brief.")]),
    "max_emails_per_activation": ([talker()], [talker(guardrails=limits(max_emails_per_activation=0))]),
    "max_cost_usd_per_day": ([talker()], [talker(guardrails=limits(max_cost_usd_per_day=90))]),
    "permissions.tools": ([talker(guardrails=tools("only", "Remember"))], [talker()]),
    "Objective/work": ([talker()], [talker(), WORK]),
    "Team/red": ([talker(), team("red")], [talker(), team("red", description="Reds")]),
    "new Gees": ([talker()], [talker(), talker("other")]),
    "Gees with no records": ([talker(), talker("idle")], [talker()]),
}


def headline(project, model, before, after):
    project.apply(*before)
    model.script(call("Remember", text="Noted."), say("Done."))
    run(project)
    assert "changed nothing" in project.gee("diff", "--impact", "7d").out
    return project.diff(*after, flags=["--impact", "7d", "--prune"])["impact_details"]["summary"]


@pytest.mark.parametrize("topic", CHANGES)
def test_the_headline_names_it(project, model, topic):
    assert headline(project, model, *CHANGES[topic]).startswith(f"The impact is unknown for {topic}. ")


def test_it_is_named_beside_what_is_counted(project, model):
    said = headline(project, model, [talker()], [talker(role="Mender", guardrails=tools("none"))])
    assert said.startswith("This would have denied 1 call") and said.endswith("unknown for role")


def test_a_narrowing_that_the_records_answer_for_changes_nothing(project, model):
    rules = tools("only", "Remember") | limits(max_cost_usd_per_day=9)
    guardrail = resource("Guardrail", "narrow", applies_to="all", **rules)
    assert "changed nothing" in headline(project, model, [talker()], [talker(), guardrail])


@pytest.mark.usefixtures("sandbox")
def test_what_a_rule_on_read_would_have_left_out_of_a_search_is_unknown(project, model):
    project.apply(worker())
    model.script(call("Glob", pattern="*"), say("Done."))
    run(project)
    hiding = worker(guardrails={"call_rules": [{"deny": ["Read"], "matching": ["private/**"]}]})
    assert (
        "unknown for rules on Read"
        in project.diff(hiding, flags=["--impact", "7d"])["impact_details"]["summary"]
    )


def with_each_field_changed(model, path=()):
    for name in type(model).model_fields:
        value, here = getattr(model, name), (*path, name)
        if ".".join(here) in (*REPLAYED, *FOLDED_IN):
            yield here, None
        elif isinstance(value, Model) and not isinstance(value, Permission):
            for inner, changed in with_each_field_changed(value, here):
                yield inner, changed and model.model_copy(update={name: changed})
        else:
            yield here, model.model_copy(update={name: "another value"})


def test_every_field_is_unknown_unless_it_is_declared():
    found = dict(with_each_field_changed(BLANK_GEE))
    assert {".".join(path) for path, gee in found.items() if gee is None} == {*REPLAYED, *FOLDED_IN}
    for path, gee in found.items():
        if gee:
            assert [name.split(".")[-1] for name in unknown_in_gee(BLANK_GEE, gee)] == [path[-1]]


def test_a_field_that_is_added_later_is_unknown():
    class Later(EffectiveGee):
        may_fly: bool = False

    old, new = (Later(name="ann", declared_as="ann", may_fly=value) for value in (False, True))
    assert list(unknown_in_gee(old, new)) == ["may_fly"]
