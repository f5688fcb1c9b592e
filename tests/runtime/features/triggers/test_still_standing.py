"""An event is cancelled only on proof that it has lapsed, and comes back only if it has not."""

from tests.support.activations import worker
from tests.support.model import call, say
from tests.support.triggers import poll, titles, trigger


def test_an_event_outlasts_a_token_that_loses_sight_of_the_repository(project, github, model, answerer):
    project.apply(answerer, trigger(github, "issue.opened"))
    github.add_issue("maintainer")
    poll(project)
    github.names = set()
    project.gee("tick")
    assert (titles(project), model.requests) == (["issue.opened: #1"], [])


def test_a_failed_check_is_answered_though_another_of_its_name_has_passed(project, github, model, answerer):
    project.apply(answerer, trigger(github, "check.failed"))
    github.add_job(github.head, "tests", "success", workflow="client")
    github.add_job(github.head, "tests", "failure", workflow="server")
    github._create_status(github.head, state="success", context="tests")
    poll(project)
    model.script(say("Done."))
    project.gee("tick").expect()
    assert len(titles(project, "done")) == 1


def test_an_event_that_a_person_cancelled_stays_so_when_its_url_is_respelt(project, github):
    project.apply(worker(), trigger(github, "issue.opened"))
    github.add_issue("maintainer")
    poll(project)
    (event,) = project.gee("objective", "list", "-o", "json").json
    for status in ("blocked", "cancelled"):
        project.gee("objective", "update", event["id"], "--status", status).expect()
    project.apply(worker(), trigger(github, "issue.opened", repos=[f"{github.url}/acme/fleet"]))
    assert poll(project) == [] and titles(project, "cancelled") == ["issue.opened: #1"]


def test_what_a_person_approves_is_done_though_the_check_has_passed_meanwhile(
    project, github, model, answerer
):
    answerer["spec"]["autonomous"]["level"] = "semi-autonomous"
    project.apply(answerer, trigger(github, "check.failed"))
    github._create_status(github.head, state="failure", context="tests")
    poll(project)
    model.script(call("CreateIssue", title="The tests are flaky"), say("Done."))
    project.gee("tick").expect()
    (approval,) = project.gee("approvals", "-o", "json").expect().json
    github._create_status(github.head, state="success", context="tests")
    project.gee("approve", approval["id"]).expect()
    assert model.requests[-1].last_result.startswith("Posted ") and len(titles(project, "done")) == 1
