"""The kind Test among the other manifests, and the Behaviour section of a plan."""

import pytest

from tests.support.activations import fleet, run, talker
from tests.support.model import say
from tests.support.project import gee, resource, snapshot, tools

REPO = "https://example.com/acme/shop"


def trigger(name="triage", /, **spec):
    return resource(
        "Trigger", name, **{"event": "issue.opened", "repos": [REPO], "assign": {"gees": ["a"]}} | spec
    )


def written(name="t", /, **spec):
    return resource(
        "Test", name, **{"gee": "a", "given": {"message": "Go"}, "expect": [{"says": "*"}]} | spec
    )


@pytest.mark.parametrize(
    ("changed", "versions"),
    [
        ({"a": gee("a", instructions="New", model="opus")}, {"a": ["instructions", "model"]}),
        ({"a": gee("a", runtime={"reflection": "off"})}, {"a": ["runtime.reflection"]}),
        ({"trigger": trigger(task="Label it")}, {"a": ["task"]}),
        ({"fleet": fleet(guidance="Be kind")}, {"a": ["guidance"], "b": ["guidance"]}),
        ({"fleet": fleet(models={"sonnet": {"id": "opus"}})}, {"a": ["model"], "b": ["model"]}),
        ({"a": gee("a", guardrails=tools("only", "Read"), model="sonnet")}, {}),
        ({"b": gee("c", metadata={"renamed_from": "b"})}, {}),
        ({"b": gee("c", metadata={"renamed_from": "b"}, role="New")}, {"c": ["role"]}),
        ({"new": gee("new", instructions="New")}, {}),
    ],
)
def test_every_kind_of_plan_finds_the_same_versions(project, changed, versions):
    def declare(documents):
        for name, document in documents.items():
            project.declare(document, path=f"manifests/{name}.yaml")

    declare({"a": gee("a"), "b": gee("b"), "fleet": fleet(), "trigger": trigger(), "test": written()})
    project.apply()
    base = project.commit()
    declare(changed)
    head = project.commit()
    found = [project.diff(flags=flags) for flags in ([], ["--base", base], ["--base", base, "--head", head])]
    (project.home / ".reconciler/cache/plan").unlink()
    for plan in (*found, project.diff()):
        assert plan["versions"] == [{"gee": name, "fields": fields} for name, fields in versions.items()]


def test_the_section_counts_tests_and_impact_cannot_judge_it(project, model):
    project.declare(written(), written("other"), path="manifests/tests.yaml")
    project.apply(talker("a"), gee("pool", replicas=2))
    model.script(say("Done."))
    run(project, name="a")
    project.declare(talker("a", instructions="New"), gee("pool", replicas=2, model="opus"))
    text = project.gee("diff", "--impact", "7d").expect(1).out
    assert "Behaviour\n  ~ pool-1, pool-2: model  (no Tests)\n  ~ a: instructions  (2 Tests)\n" in text
    assert "unknown for instructions" in text
    assert "- `a`: `instructions` (2 Tests)" in project.gee("diff", "-o", "markdown").out


def test_a_test_is_never_applied_and_is_checked_by_every_plan(project):
    project.declare(gee("b"), path="manifests/b.yaml")
    project.apply(gee("a"))
    before = snapshot(project.home)
    file = project.declare(written(), path="manifests/tests.yaml")
    assert project.diff()["changes"] == project.diff(flags=["--prune"])["versions"] == []
    project.apply()
    assert snapshot(project.home) == before
    assert "2 resources, 2 Gees, 1 Test" in project.gee("validate").expect().out
    assert "never applied" in project.gee("get", "tests").expect(2).err

    project.apply(gee("a", role="The cache now knows the Test"))
    project.declare(gee("c", metadata={"renamed_from": "a"}))
    assert "Gee/a is now Gee/c" in project.gee("diff").expect(1).err
    project.declare(gee("c"))
    assert "Test/t is for an unknown Gee 'a'" in project.gee("diff", "--prune").expect(2).err
    project.declare(gee("a", role="The cache now knows the Test"))
    file.unlink()
    assert project.diff()["orphans"] == []


ISSUE = {"issue": {"title": "It crashes"}}


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({"expect": []}, "expects nothing"),
        ({"expect": None}, "expect is required"),
        ({"expect": [{"calls": "Lable"}]}, "did you mean 'Label'?"),
        ({"expect": [{"calls": "Label", "says": "x"}]}, "one thing"),
        ({"expect": [{"never_calls": "Label", "matching": ["bug"]}]}, "add `argument: NAME`"),
        ({"expect": [{"calls": "Label", "argument": "labels"}]}, "needs patterns"),
        ({"expect": [{"calls": "Bash", "argument": "command", "matching": ["x"]}]}, "remove `argument`"),
        ({"expect": [{"says": "x", "matching": ["x"]}]}, "are for calls"),
        ({"given": {}}, "one task"),
        ({"given": {"message": "Go", **ISSUE}}, "one task"),
        ({"given": {"message": "Go", "trigger": "triage"}}, "remove `trigger`"),
        ({"given": {"message": {"file": "absent.md"}}}, "absent.md"),
        ({"given": {"message": "Go", "files": {".git/config": "x"}}}, ".git"),
        ({"given": {"message": "Go", "files": {}, "ref": "main"}}, "no history"),
        (
            {"given": {"message": "Go", "results": [{"tool": "Bash", "result": "x"}]}},
            "cannot answer for Bash",
        ),
        ({"given": {"trigger": "triag", **ISSUE}}, "did you mean 'triage'?"),
        ({"given": {"trigger": "triage", "payload": {"alert": 1}}}, "answers issue.opened"),
        ({"given": {"trigger": "triage", **ISSUE}, "gee": "b"}, "not assigned to b"),
        ({"given": ISSUE, "gee": "b"}, "needs one Trigger"),
        ({"runs": 0}, "1 or more"),
    ],
)
def test_a_test_that_could_not_work_is_refused_with_its_place(project, spec, said):
    project.declare(gee("a", repos=[REPO]), gee("b"), trigger())
    project.declare(written(**spec), path="manifests/tests.yaml")
    error = project.gee("validate").expect(2).err
    assert said in error and "manifests/tests.yaml:" in error
