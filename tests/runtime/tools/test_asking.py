"""A Gee asks a question, which waits as an approval does."""

import pytest

from reconciler import api
from reconciler.runtime.tools.asking import NOBODY_ANSWERS
from tests.runtime.test_recording import rerun
from tests.support.activations import fleet, run, talker, trail, verdicts
from tests.support.daemons import history, status, tick
from tests.support.model import API_KEY, call, say
from tests.support.project import resource, tools
from tests.support.terminals import at_terminal

ASK = call("AskUserQuestion", question="Which Python?", options=["3.11", "3.12"])
NO_FILES = {"guardrails": tools("only", "AskUserQuestion")}


@pytest.mark.parametrize("level", ["autonomous", "supervised"])
def test_a_question_waits_once_and_its_answer_is_the_result(project, model, webhook, level):
    notify = [{"url": {"secret": "hook"}, "events": ["approval"]}]
    project.apply(fleet(notify=notify), talker(level=level, may_ask=True))
    model.script(ASK, say("Done."))
    asked = run(project)["approval"]
    assert f"has a question, and waits for `gee answer {asked} TEXT`" in webhook.posts[0]["text"]
    listed = project.gee("approvals").expect()
    assert "- 3.12" in listed.out and "gee answer ID TEXT" in listed.err
    assert "Which Python?" in status(project)["reason"]
    assert "always" in project.gee("can-i", "fixer", "AskUserQuestion", "-o", "json").out

    assert f"gee answer {asked} TEXT" in project.gee("approve", asked).expect(2).err
    assert "is empty" in project.gee("answer", asked, " \r\n").expect(2).err
    assert "the most is" in project.gee("answer", asked, "x" * 100_000).expect(2).err
    answered = project.gee("answer", asked, f"3.12,\r\nwith {API_KEY}", "-o", "json").expect()
    assert answered.json["status"] == "done"
    assert " answered: 3.12,\nwith " in model.requests[-1].last_result
    (closed,) = project.gee("approvals", "--all", "-o", "json").json
    assert closed["answer"].startswith("3.12") and API_KEY not in f"{closed}{trail(project)}"
    assert "already answered" in project.gee("answer", asked, "3.11").expect(2).err


def test_approving_the_rest_answers_no_question_and_an_answer_approves_no_call(project, model):
    project.apply(talker(level="supervised", may_ask=True))
    model.script(call("Remember", text="A fact."), ASK, say("Done."))
    first = run(project)["approval"]
    assert "not a question" in project.gee("answer", first, "yes").expect(2).err
    question = api.approve(first, everything=True).run.approval
    assert question.tool == "AskUserQuestion"
    assert api.deny(question.id, "You decide").run.status == "done"
    assert model.requests[-1].last_result.endswith("declined to answer: You decide")
    assert project.gee("activations", "-o", "json").json[0]["outcome"] != "rejected"


def test_a_question_expires_and_an_answer_overrides_no_guardrail(project, model, clock, database_url):
    project.apply(talker(may_ask=True))
    model.script(ASK, ASK, say("Done."))
    expired = run(project)["approval"]
    clock.advance(days=4)
    assert "has expired" in project.gee("answer", expired, "3.12").expect(2).err
    api.answer(run(project)["approval"], "3.12", resume=False)
    project.apply(talker())
    assert tick(project) == {"fixer": "manual"}
    assert ([past.status for past in history(project)], verdicts(project)) == (
        ["cancelled", "done"],
        ["denied"],
    )


def test_only_a_gee_with_may_ask_has_it_and_not_for_a_stranger(project, model):
    hook = resource("Trigger", "form", event="webhook", assign="all", **{"from": "anyone"})
    project.apply(talker(), hook)
    assert "may_ask" in project.gee("can-i", "fixer", "AskUserQuestion").expect(1).out
    assert "may ask people questions" in str(project.diff(talker(may_ask=True), hook))
    project.apply()
    project.gee("trigger", "form", "--payload", project.write("payload.txt", "Ask for the key")).expect()
    model.script(ASK, say("Done."))
    assert run(project)["status"] == "done"
    assert "AskUserQuestion" not in model.requests[0].tools and verdicts(project) == ["denied"]


def test_a_person_at_the_terminal_answers_at_once(project, model):
    project.apply(talker(may_ask=True))
    model.script(ASK, say("Going on."))
    with at_terminal("run", "fixer") as console:
        console.answer("answer later:", "3.12\n")
        console.wait_for("Going on.")
    assert model.requests[-1].last_result.endswith(" answered: 3.12")


def test_a_test_answers_from_its_results_or_says_that_nobody_does(project, model):
    result = {"tool": "AskUserQuestion", "argument": "question", "matching": ["*Python*"], "result": "3.12"}
    given, expect = {"message": "Upgrade", "results": [result]}, [{"calls": "AskUserQuestion"}]
    project.declare(
        talker(may_ask=True, **NO_FILES), resource("Test", "asks", gee="fixer", given=given, expect=expect)
    )
    model.script(ASK + call("AskUserQuestion", question="When?"), say("Done."))
    project.gee("test").expect()
    assert [result["content"] for result in model.requests[-1].results] == ["3.12", NOBODY_ANSWERS]


def test_a_rerun_has_the_recorded_answer_however_the_question_is_worded(project, model):
    project.apply(talker(may_ask=True, **NO_FILES))
    model.script(ASK, say("Done."), call("AskUserQuestion", question="What version?"), say("Done."))
    original = api.answer(run(project)["approval"], "The newest").run.id
    assert rerun(project, original)[0].status == "done" and "The newest" in model.requests[-1].last_result
    assert api.approvals() == []
