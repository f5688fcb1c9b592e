"""Which open pull request a child of an Objective takes for its own."""

import pytest

from reconciler import api
from reconciler.runtime.features.triggers import children
from reconciler.runtime.workspace.branches import branch_name
from tests.support.activations import objective, run
from tests.support.model import say


@pytest.mark.parametrize(
    ("author", "fork", "is_adopted"),
    [("bot", False, True), ("maintainer", False, False), ("bot", True, False)],
)
def test_only_our_own_pull_request_on_the_childs_branch_spares_it_the_work(
    project,
    model,
    github,
    answerer,
    author,
    fork,
    is_adopted,
):
    answerer["spec"]["autonomous"]["pr_workflow"] = "draft"
    project.apply(answerer, objective(for_each={"repos": "all"}))
    (child,) = api.objectives(parent="fix-it")
    github.add_proposal(author, fork=fork)["head"]["ref"] = branch_name("fixer", child.id)
    model.script(then=say("Nothing to change."))
    reason = run(project)["reason"] or ""
    assert (children.ALREADY_PROPOSED in reason, not model.requests) == (is_adopted, is_adopted)
