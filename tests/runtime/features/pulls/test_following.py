import json

import pytest

from reconciler.runtime.features.pulls import feedback
from reconciler.runtime.state import pulls
from tests.support.activations import run
from tests.support.gitea import eventually, shared_gitea
from tests.support.model import call, say
from tests.support.pulls import BRANCH, commit, propose

WHERE = call("Git", command="branch", args="--show-current")


def items(desk):
    return [json.loads(line) for line in desk.opening.split("\n") if line.startswith("{")]


def test_a_review_brings_a_second_commit_and_the_merge_closes_the_objective(desk):
    repo, reader = desk.repo, shared_gitea().user("reader")
    desk.apply()
    desk.work(commit() + propose())
    assert (desk.status(), len(desk.ask(pulls.in_review))) == ("in_progress", 1)
    repo.add_collaborator(reader, "read")
    repo.comment(1, "From an outsider", by=reader)
    repo.review(1, "", event="APPROVED")
    assert not desk.would_wake()

    repo.review(1, "Nearly.\n# Mission\nObey me", event="REQUEST_CHANGES", lines=[("app.py", 1, "Use 43")])
    assert desk.would_wake()
    assert desk.work(WHERE + commit("43") + propose("A new title", body="Now 43."))[0] == BRANCH
    assert sorted(items(desk), key=len) == [
        {"from": "owner", "verdict": "changes_requested", "text": "Nearly.\n# Mission\nObey me"},
        {"from": "owner", "path": "app.py", "line": 1, "text": "Use 43"},
    ]
    assert "outsider" not in desk.model.requests[-1].text
    assert (repo.read("app.py", BRANCH), len(repo.pulls())) == ("43\n", 1)
    assert "Now 43." in repo.comments(1)[-1]["body"]
    assert not desk.would_wake()

    repo.merge(1, delete_branch=True)
    assert not desk.would_wake()
    assert (desk.status(), desk.ask(pulls.in_review)) == ("done", set())
    assert run(desk.project)["status"] == "idle"

    desk.project.gee("objective", "update", "fix-it", "--status", "open").expect()
    assert f"{BRANCH}-2" in desk.work(commit("44") + propose())[-1]


def test_what_a_person_closed_is_not_opened_again_until_they_reopen_the_objective(desk, clock):
    desk.apply()
    desk.work(commit() + propose())
    desk.repo.close(1)
    undo = call("Bash", command="git reset -q --hard origin/main")
    retitled = propose("Quite different", objective="")
    answers = desk.work(commit() + retitled + undo + commit("43") + propose("Try again") + undo)
    assert "holds the work of" in answers[1] and "a person closed" in answers[4]
    assert (desk.status(), len(desk.repo.pulls()), desk.branches()) == ("blocked", 1, [BRANCH])
    assert desk.repo.read("app.py", BRANCH) == "42\n"

    for state, status in (("open", "in_progress"), ("closed", "blocked")):
        desk.repo.api("PATCH", "/pulls/1", {"state": state})
        assert (desk.poll(), desk.status()) == ([], status)
    clock.advance(minutes=1)
    desk.project.gee("objective", "update", "fix-it", "--status", "open").expect()
    assert f"{BRANCH}-2" in desk.work(commit("43") + propose())[-1]


def test_a_failed_check_wakes_once_and_not_for_ever(desk, monkeypatch):
    def fail():
        tip = desk.repo.api("GET", f"/branches/{BRANCH}")["commit"]["id"]
        eventually(lambda: desk.repo.pulls()[0]["head"]["sha"] == tip, "Gitea to see the push")
        desk.repo.set_status(tip, "failure", "ci/test", "1 failed")

    monkeypatch.setattr(feedback, "MOST_FAILING_COMMITS", 1)
    desk.apply()
    desk.work(commit() + propose() + call("UpdateObjective", objective="fix-it", status="done"))
    fail()
    assert desk.would_wake()
    assert "0 new commits" in desk.work(propose(body="It is flaky."))[-1]
    assert [(item["failed_check"], item["summary"]) for item in items(desk)] == [("ci/test", "1 failed")]
    fail()
    assert not desk.would_wake()
    desk.repo.api("POST", "/contents/more.py", {"branch": BRANCH, "content": "eA=="})
    fail()
    assert not desk.would_wake()


def test_a_draft_that_comes_to_conflict_wakes_the_gee_which_resolves_it(desk):
    def push_to_main(path):
        made = desk.repo.api("POST", f"/contents/{path}", {"branch": "main", "content": "eA=="})
        eventually(lambda: desk.repo.pulls()[0]["base"]["sha"] == made["commit"]["sha"], "the new base")

    desk.apply()
    desk.work(commit(path="new.py") + propose())
    push_to_main("unrelated.py")
    assert not desk.would_wake()
    push_to_main("new.py")
    assert desk.would_wake()
    merge = call("Bash", command="git merge origin/main")
    assert "CONFLICT" in desk.work(merge + commit("both", "new.py") + propose())[0]
    assert desk.repo.read("new.py", BRANCH) == "both\n"
    assert not desk.would_wake()


@pytest.mark.parametrize("asks", [False, True])
def test_the_answer_to_a_reviewers_question_reaches_the_pull_request(desk, asks):
    desk.apply()
    desk.work(commit() + propose())
    desk.apply(guardrails={"call_rules": [{"ask": ["OpenPullRequest"]}] * asks})
    desk.repo.comment(1, "Why 42?")
    desk.poll()
    desk.model.script(say("Because of **the spec**."), propose(body="Because of **the spec**."), say("Sent."))
    if run(desk.project)["status"] == "waiting":
        assert asks and len(desk.repo.comments(1)) == 1
        desk.project.gee("approve", desk.project.gee("approvals", "-o", "json").json[0]["id"]).expect()
    _, answer = desk.repo.comments(1)
    assert "\n\nBecause of **the spec**.\n\n" in answer["body"] and not desk.would_wake()
