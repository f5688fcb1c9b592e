"""What the activations for an event, and for feedback on its pull request, are offered and told."""

import pytest

from reconciler import api
from tests.support.activations import objective
from tests.support.daemons import tick
from tests.support.model import call, say
from tests.support.pulls import commit, propose
from tests.support.triggers import poll, titles, trigger

DONE = say("Done.")


@pytest.mark.parametrize("author", ["maintainer", "stranger"])
def test_a_follow_up_is_told_the_events_task(clock, project, model, github, answerer, author):
    answerer["spec"]["autonomous"]["pr_workflow"] = "draft"
    project.apply(answerer, trigger(github, "issue.opened", task="Touch no test.", **{"from": "anyone"}))
    github.add_issue(author, title="<title>", body="<body>")
    poll(project)
    model.script(commit() + propose(), then=DONE)
    tick(project)
    for approval in project.gee("approvals", "-o", "json").json:
        project.gee("approve", approval["id"]).expect()
    first = model.requests[0]
    assert "Review" not in first.tools and "reviews: at most" not in first.system and "Comment" in first.tools
    assert titles(project, "in_progress") == ["issue.opened: #1"]

    github.add_comment(github.pulls[-1]["number"], "maintainer", "Use 43.")
    for _ in range(2):
        clock.advance(minutes=10)
        poll(project)
    tick(project)
    opening = model.requests[-1].opening
    assert "Use 43." in opening and "Your task: Touch no test." in opening and "issue.opened: " in opening
    assert "<title>" not in opening and "<body>" not in opening


def test_a_child_is_offered_no_post_that_it_could_not_make(project, model, github, answerer):
    project.apply(answerer, objective(for_each={"repos": "all"}))
    model.script(DONE)
    assert tick(project) == {"fixer": "for_each"}
    (request,) = model.requests
    assert {"Comment", "Label", "Review", "CreateIssue"} & set(request.tools) == {"CreateIssue"}
    assert "issues: at most 1" in request.system
    assert "comments: at most" not in request.system and "labels that you may add" not in request.system


def test_a_note_on_an_event_that_was_closed_meanwhile_is_told_so(project, model, github, answerer):
    project.apply(answerer, trigger(github, "issue.opened"))
    github.add_issue("maintainer")
    poll(project)

    def close_it(request):
        api.update_objective(api.objectives()[0].id, status="cancelled")
        return call("UpdateObjective", note="Looking.")

    model.script(close_it, DONE)
    project.gee("tick")
    assert "is not open for you" in model.requests[-1].last_result
