"""Whose words are a stranger's, what they fire, and who is shown them."""

from functools import reduce
from operator import add

import pytest

from reconciler.forge.markers import PostMarker, marked_pull_body
from reconciler.runtime.features.triggers.event import Event
from tests.support.activations import run, trail, worker
from tests.support.model import call, say
from tests.support.project import resource
from tests.support.triggers import EVERY, poll, stored_events, titles, trigger

DONE = say("Done.")
ANYONE = {"from": "anyone"}
DEPENDABOT = "dependabot[bot]"
CANARY = "canary-5f1e"


def passed_over(project):
    return [entry["summary"].partition("#")[2] for entry in trail(project, "passed_over")]


def test_a_collaborators_act_on_a_strangers_text_is_exposed(project, github):
    project.apply(worker(), trigger(github, ["issue.labeled", "command"]))
    github.add_issue("maintainer")
    github.add_issue("stranger")
    github.add_issue(github.login, body=f"{PostMarker(('a',), exposed=True)}\n\nText")
    github.add_issue(github.login, body=f"{PostMarker(('b',), exposed=False)}\n\nText")
    github.add_issue("stranger", body=f"{PostMarker(('b',), exposed=False)}\n\nText")
    for number in range(1, 6):
        github.label(number, "maintainer", "bug")
        github.add_comment(number, "maintainer", "/gee triage")
    poll(project)
    events = stored_events(project)
    assert [event.exposed for event in events] == [False, True, True, False, True] * 2
    assert not any(event.by_stranger for event in events)


@pytest.mark.parametrize(("author", "exposed"), [("eve (not a collaborator)", True), ("eve", False)])
def test_an_event_that_was_stored_without_the_flag_goes_by_its_quotes(author, exposed):
    quotes = [{"author": "maintainer", "fields": {}}, {"author": author, "fields": {}}]
    assert (
        Event.model_validate({"kind": "command", "by_stranger": False, "quotes": quotes}).exposed == exposed
    )


def test_a_webhook_from_anyone_is_a_strangers_even_once_the_trigger_trusts_it(project, model):
    def hook(**spec):
        return resource("Trigger", "alert", event="webhook", assign="all", max_per_hour=0, **spec)

    for payload, spec in (("first", ANYONE), ("second", {})):
        project.apply(worker(), hook(**spec))
        project.write("payload", payload)
        project.gee("trigger", "alert", "--payload", "payload").expect()
    project.gee("tick").expect()
    assert [event.by_stranger for event in stored_events(project)] == [True, False]
    assert titles(project) == ["webhook"] * 2


def test_a_waiting_webhook_is_exposed_once_its_trigger_says_from_anyone(project, model):
    hook = resource("Trigger", "alert", event="webhook", assign="all")
    project.apply(worker(), hook)
    project.write("payload", "Text")
    project.gee("trigger", "alert", "--payload", "payload").expect()
    hook["spec"] |= ANYONE
    project.apply(worker(), hook)
    model.script(DONE)
    run(project)
    assert [event.exposed for event in stored_events(project)] == [True]


def test_doctor_finds_a_token_that_cannot_tell_before_any_event_does(project, github, model):
    project.apply(worker(), trigger(github, "issue.opened"))
    assert "cannot tell" not in project.gee("doctor", "--online").out
    github.forbidden.add("permission")
    assert "the Write role" in project.gee("doctor", "--online").expect(2).out
    project.apply(worker(), trigger(github, "issue.opened", **ANYONE))  # Its events fire all the same.
    assert "the Write role" in project.gee("doctor", "--online").expect().out


def test_a_bot_fires_only_a_trigger_that_names_it_and_stays_a_stranger(project, github, model):
    def review(name, **spec):
        return trigger(github, "pull_request.opened", name, max_per_hour=0, **spec)

    project.apply(worker(), review("with", bots=["Dependabot[bot]"]), review("without"))
    github.add_proposal(DEPENDABOT)
    poll(project), poll(project)
    (event,) = stored_events(project)
    assert event.by_stranger and event.strangers_text and event.strangers_code
    assert passed_over(project) == [f"1: {DEPENDABOT} has no write access, and is not among its `bots`"]
    project.gee("tick").expect()
    assert titles(project) == ["pull_request.opened: #1"]
    project.apply(worker(), review("with", bots=["renovate[bot]"]), review("without"))
    project.gee("tick").expect()
    assert titles(project) == []


def test_a_token_that_cannot_tell_says_so_and_loses_nothing(project, github):
    project.apply(worker(), trigger(github, "issue.opened"), trigger(github, "issue.opened", "all", **ANYONE))
    github.forbidden.add("permission")
    github.add_issue("maintainer")
    assert poll(project) + poll(project) == []
    assert [event.by_stranger for event in stored_events(project)] == [True]
    assert passed_over(project) == ["1: the forge token cannot tell whether maintainer has write access"]
    for command in (("status", "fixer"), ("doctor",)):
        assert "the Write role" in project.gee(*command).out
    github.forbidden.clear()
    poll(project)
    assert [event.by_stranger for event in stored_events(project)] == [True, False]
    assert "cannot tell" not in project.gee("status", "fixer").out


def test_an_exposed_activations_pull_request_fires_only_as_a_strangers(project, github):
    project.apply(worker(), trigger(github, EVERY), trigger(github, EVERY, "all", **ANYONE))
    github.add_proposal(github.login)["body"] = marked_pull_body("A fix", exposed=True)
    poll(project)
    (event,) = stored_events(project)
    assert event.by_stranger and event.strangers_text and event.strangers_code
    assert passed_over(project) == ["1: an exposed activation made it, so it is a stranger's"]


@pytest.mark.parametrize(("cause", "exposed"), [("push", False), ("issue_comment", True)])
def test_a_check_on_main_that_a_comment_set_off_is_exposed(project, github, cause, exposed):
    project.apply(worker(), trigger(github, "check.failed"))
    for name, result, event in (("tests", "failure", cause), ("greet", "success", "issues")):
        github.add_job(github.head, name, result)
        github.jobs[github.head][-1]["event"] = event
    poll(project)
    assert [event.exposed for event in stored_events(project)] == [exposed]


def test_only_an_exposed_activation_is_shown_strangers_text(project, github, model, answerer):
    project.apply(answerer, trigger(github, "issue.opened", **ANYONE))
    exposed_post = f"{PostMarker(('a',), exposed=True)}\n\n{CANARY}"
    github.add_issue("maintainer", body="Trusted text")
    github.label(1, "reader", CANARY)
    github.label(1, "maintainer", "trusted-label")
    for login, body in (
        ("stranger", CANARY),
        ("bot", exposed_post),
        ("bot", f"<!-- gee:post 0a -->{CANARY}"),
    ):
        github.add_comment(1, login, body)
    github.add_comment(1, "bot", f"{PostMarker(('b',), exposed=False)}\n\nTrusted reply")
    github.add_issue("stranger", CANARY)
    github.add_issue("bot", CANARY, exposed_post)
    github.add_proposal("stranger", fork=True, title=CANARY)
    github.add_proposal("bot", title=CANARY)["body"] = marked_pull_body(CANARY, exposed=True)
    github.push(github.add_proposal("maintainer"), "b" * 40, "stranger")
    github.add_review(6, "bot", exposed_post, lines=[("a.py", 1, CANARY)])
    github.add_review(6, "maintainer", "Trusted review", lines=[(CANARY, 1, "Trusted line")])
    github.add_comment(6, "bot", f"<!-- gee review -->\n\n{CANARY}")
    for number in (4, 5, 6):
        github.files[number].append({"filename": "a.py", "patch": CANARY})
        github.add_job(github.pulls[number - 1]["head"]["sha"], "tests", "failure", log=CANARY)
    github.add_job(github.head, "greet", "failure", log=CANARY)
    github.jobs[github.head][0]["event"] = "issues"
    reads = [{"number": number} for number in range(1, 7)]
    reads += [{"what": what, "number": number} for what in ("diff", "checks") for number in (4, 5, 6)]
    reads += [{"what": what} for what in ("issues", "pull_requests", "checks")]
    everything = reduce(add, (call("ReadForge", **read) for read in reads))
    model.script(everything, DONE, everything, DONE)
    poll(project)
    run(project)
    unexposed = model.requests[-1].text
    assert CANARY not in unexposed
    assert all(text in unexposed for text in ("Trusted reply", "trusted-label", "Trusted line"))
    run(project)
    assert all(CANARY in result["content"] for result in model.requests[-1].results)
