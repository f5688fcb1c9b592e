"""The kind Trigger and the `forge` grants, through the reconciler."""

import pytest

from tests.support.findings import manifest, the_error, warnings
from tests.support.project import gee, limits, resource, team

SHOP = "https://example.com/acme/shop"
AWAKE = {"autonomous": {"level": "autonomous"}, "repos": [SHOP]}


def trigger(name="triage", **spec):
    return resource(
        "Trigger", name, **{"event": "issue.opened", "repos": [SHOP], "assign": {"gees": ["ann"]}, **spec}
    )


def reasons(project, *documents):
    entries = project.diff(*documents, flags=["--prune"])["authority"]
    return [(one["effect"], one["what"], one["resource"]) for entry in entries for one in entry["reasons"]]


def test_it_is_applied_listed_drawn_renamed_imported_pruned_and_rolled_back(project):
    project.write("manifests/task.md", "Label it\n")
    ann = gee("ann", **AWAKE, forge=["read"])
    project.apply(ann, trigger(task={"file": "task.md"}, **{"from": "anyone"}), flags=["--strict"])
    assert project.gee("get", "triggers").out.split("\n")[1].split() == [
        "triage",
        "issue.opened",
        "anyone",
        "ann",
        SHOP,
    ]
    assert "Trigger_triage --> Gee_ann" in project.gee("graph").out
    assert "issue.opened in https://example.com/acme/shop, from anyone" in project.gee("explain", "ann").out
    renamed = trigger("sort", metadata={"renamed_from": "triage"}, task="Label it", **{"from": "anyone"})
    assert reasons(project, ann, renamed) == []
    project.apply(flags=["--fail-on-widening"])
    project.gee("import", "--to", "imported").expect()
    project.gee("diff", "-f", "imported").expect()
    project.apply(ann, flags=["--prune"])
    assert project.gee("get", "triggers", "-o", "json").json == []
    project.gee("rollback", "--fail-on-widening").expect(3)
    project.gee("rollback").expect()
    assert project.gee("get", "trigger/sort", "-o", "json").json[0]["spec"]["task"] == "Label it"


@pytest.mark.parametrize(
    ("tight", "loose", "what"),
    [
        ({}, {"from": "anyone"}, "from anyone"),
        ({"bots": ["a[bot]"]}, {"from": "anyone"}, "from anyone"),
        ({"bots": ["a[bot]"]}, {"bots": ["A[bot]", "b[bot]"]}, "from b[bot]"),
        (
            {"event": "webhook", "repos": [], "from": "anyone"},
            {"event": "webhook", "repos": []},
            "trusting its webhook's payloads",
        ),
        ({}, {"event": ["issue.opened", "command"]}, "command"),
        ({}, {"repos": [SHOP, SHOP + "2"]}, f"in {SHOP}2"),
        ({"labels": ["bug"]}, {}, "labels of any name"),
        ({}, {"max_per_hour": 21}, "max_per_hour"),
        ({"assign": {"gees": []}}, {}, "issue.opened in"),
        ({"assign": {"teams": ["blue"]}}, {"assign": {"teams": ["red"]}}, "issue.opened in"),
    ],
)
def test_what_lets_more_in_is_wider_for_its_assignees(project, tight, loose, what):
    others = gee("ann"), team("red", gees=["ann"]), team("blue")
    for before, after, effect in ((tight, loose, "wider"), (loose, tight, "narrower")):
        project.apply(*others, trigger(**before))
        ((found, said, cause),) = reasons(project, *others, trigger(**after))
        assert (found, cause) == (effect, "Trigger/triage") and said.startswith(f"trigger triage: {what}")


def test_a_new_trigger_or_grant_is_wider_and_only_a_grant_offers_a_tool(project):
    project.apply(gee("ann", **AWAKE))
    before = project.read_json("modes/ann/guardrails.json")
    assert "does not grant comment" in project.gee("can-i", "ann", "Comment").expect(1).out
    assert [what for _, what, _ in reasons(project, gee("ann", **AWAKE, forge=["comment"]), trigger())] == [
        "forge comment",
        f"trigger triage: issue.opened in {SHOP}, from collaborators",
    ]
    project.apply()
    project.gee("can-i", "ann", "Comment").expect()
    assert "forge_writes" not in before["resource_limits"]


def test_only_a_gees_own_scope_raises_what_it_may_post(project):
    def posts(own, teams):
        ann = gee("ann", repos=[SHOP], forge=["comment", "review"], guardrails=limits(forge_writes=own))
        project.apply(ann, team("red", gees=["ann"], guardrails=limits(forge_writes=teams)))
        return project.gee("explain", "ann", "-o", "json").json["guardrails"]["resource_limits"][
            "forge_writes"
        ]

    assert posts({}, {"comments": 5, "reviews": 0}) == {"comments": 1, "reviews": 0}
    assert posts({"comments": 9}, {"comments": 5}) == {"comments": 5, "reviews": 1}


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("event: issue.opend", "issue.opened"),
        ("event: []", "has no event"),
        ("event: issue.opened", "needs `repos`"),
        (f"event: webhook\nrepos: [{SHOP}]", "`repos` means nothing for webhook"),
        (f"event: command\nrepos: [{SHOP}]\nchecks: [ci]", "`checks` means nothing"),
        (f"event: check.failed\nrepos: [{SHOP}]\nlabels: [a]", "`labels` means nothing"),
        ("event: webhook\nsecret: hunter2", "does not belong in a manifest"),
        ("event: webhook\nfrom: everyone", "anyone"),
    ],
)
def test_errors(project, spec, said):
    project.write("manifests/trigger.yaml", manifest(spec + "\nassign: all", "Trigger"))
    assert said in the_error(project)


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({"forge": ["label"]}, "may use no label"),
        ({"forge_labels": ["bug"]}, "cannot label"),
        ({"forge": ["read"], "repos": []}, "no repo to use them in"),
        ({"forge": ["read"], "repos": [SHOP + "2"]}, f"cannot answer Trigger/triage in {SHOP}"),
    ],
)
def test_warnings(project, spec, said):
    (warning,) = warnings(project, gee("ann", **AWAKE | spec), trigger())
    assert said in warning


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({"repos": ["acme/shop"]}, "not the URL of a repository"),
        ({"event": "pull_request.opened", "repos": [SHOP + "2"]}, "which it cannot check out"),
    ],
)
def test_a_trigger_that_cannot_work_gets_a_warning(project, spec, said):
    (warning,) = warnings(project, gee("ann", **AWAKE, replicas=2), trigger(**spec))
    assert said in warning
