"""Whose limits bind manifests that nobody has reviewed."""

import pytest

from reconciler.home.policy import pinned_policy
from reconciler.operations.sync import behaviour_comments
from reconciler.operations.testing.selection import select_tests, select_unreviewed
from reconciler.plan.checking import read_fleet
from tests.operations.testing.test_recorded import PRIVATE, FleetRepository, gitea  # noqa: F401
from tests.support.activations import fleet, run, talker, worker
from tests.support.gitea import eventually
from tests.support.model import say
from tests.support.project import resource

ONLY_SONNET = {"permissions": {"models": {"mode": "only", "items": ["sonnet"]}}}
BOUND = worker(model="sonnet", guardrails=ONLY_SONNET)
FOR_ALL = resource("Guardrail", "models", applies_to="all", **ONLY_SONNET)
FOR_ONE = resource("Guardrail", "models", applies_to={"gees": ["pool-1"]}, **ONLY_SONNET)
RENAMED = worker("other", model="opus", metadata={"renamed_from": "fixer"})
OPUS = "do not allow it the model opus"


def resolved(project, *documents):
    project.declare(*documents)
    return read_fleet((), ()).fleet


@pytest.mark.parametrize(
    ("before", "after", "why"),
    [
        ([BOUND], [RENAMED], OPUS),
        ([BOUND], [worker(model="opus", replicas=2)], OPUS),
        ([BOUND], [worker(model="sonnet", supporting_agents=[{"name": "aide", "model": "opus"}])], OPUS),
        ([BOUND, FOR_ALL], [BOUND, worker("new", model="opus")], OPUS),
        ([BOUND, worker("other")], [RENAMED], "makes one Gee of fixer and other"),
        ([worker("pool", replicas=2), FOR_ONE], [worker("pool", replicas=2, model="opus")], OPUS),
    ],
    ids=["renamed", "replicated", "agent", "new", "merged", "one-replica"],
)
def test_no_change_of_shape_takes_a_recording_to_a_forbidden_model(project, before, after, why):
    applied = resolved(project, *before)
    (refusal,) = select_unreviewed(resolved(project, *after), applied, applied).refused_gees.values()
    assert why in refusal


def test_a_base_that_is_merged_and_not_applied_is_not_trusted(project):
    applied, held = resolved(project, BOUND), resolved(project, worker(model="sonnet"))
    assert (
        OPUS
        in select_unreviewed(resolved(project, worker(model="opus")), held, applied).refused_gees["fixer"]
    )


def test_the_first_manifests_of_a_repository_do_not_vouch_for_themselves(project):
    project.write("README.md", "No fleet yet")
    base = project.commit()
    test = resource("Test", "t", gee="fixer", given={"message": "Hi"}, expect=[{"says": "*"}])
    project.declare(fleet(models={"sonnet": {"base_url": "https://example.com"}}), worker(), test)
    selection = select_tests((), (), (), None, base, pinned_policy(project.home), unreviewed=True)
    assert "defines the model sonnet anew" in selection.refused_tests["t"]


@pytest.mark.slow
@pytest.mark.usefixtures("gitea")
def test_each_head_is_tested_within_its_cost_and_no_fault_is_quoted(project, model, monkeypatch):
    origin = FleetRepository(project, [talker()])
    model.script(then=say("Done."))
    run(project, "-m", PRIVATE)
    number, head = origin.propose([talker(instructions="Be long.")])
    origin.sync("--test", "5", "--test-max-cost", "0")
    assert origin.said(number, head)[1][-1]["status"] == "error" and len(model.requests) == 1

    def fail(*_):
        raise ValueError(PRIVATE)

    monkeypatch.setattr(behaviour_comments, "run_selection", fail)
    head = origin.repo.commit({"README.md": "More"}, branch="b1")
    eventually(lambda: origin.repo.pulls()[0]["head"]["sha"] == head, "the new head")
    origin.sync("--test", "5")
    comment, statuses = origin.said(number, head)
    assert [status["status"] for status in statuses] == ["pending", "error"]
    assert "could not be run" in comment and PRIVATE not in comment
