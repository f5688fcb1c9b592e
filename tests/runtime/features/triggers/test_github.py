"""Events on the fake of GitHub, which refuses any request that GitHub's API does not describe."""

import pytest

from reconciler.runtime.features.triggers import queue
from tests.support.activations import run, worker
from tests.support.github_issues import now
from tests.support.model import by_turn, call, error, say
from tests.support.triggers import EVERY, poll, titles, trigger

DONE = say("Done.")
LONG_AGO = "2026-01-01T00:00:00Z"


def test_with_50_idle_repos_a_poll_costs_none_of_the_quota(project, github):
    github.names = {f"acme/repo-{number}" for number in range(50)}
    github.add_issue("maintainer", at=LONG_AGO)
    github.add_proposal("maintainer", at=LONG_AGO)
    project.apply(worker(), trigger(github, EVERY, repos=[f"{github.url}/{name}" for name in github.names]))
    assert poll(project) == []
    left, asked = github.remaining, len(github.requests)
    assert poll(project) == [] and github.remaining == left and len(github.requests) >= asked + 50
    assert titles(project) == []


def test_from_tests_whoever_caused_the_event(project, github):
    project.apply(worker(), trigger(github, EVERY))
    for login in ("maintainer", "reader", "stranger"):
        github.add_issue(login)
    github.label(2, "reader", "bug")
    github.label(3, "maintainer", "bug")
    github.add_proposal("stranger", fork=True)
    github.add_comment(4, "stranger", "/gee triage")
    github.add_comment(2, "maintainer", "Try /gee triage")
    github.add_comment(4, "maintainer", "/gee triage\nplease")
    poll(project), poll(project)
    assert titles(project) == ["issue.opened: #1", "issue.labeled: #3", "command: #4"]


def test_what_came_before_the_trigger_is_left_but_not_what_came_while_nothing_polled(
    project, github, monkeypatch
):
    def apply_at(seconds, *documents):
        monkeypatch.setattr("reconciler.home.staging.now", lambda: now(seconds))
        project.apply(*documents)

    apply_at(-9000, worker())
    apply_at(-7000, worker(), trigger(github, "issue.opened", name="first"))
    renamed = trigger(github, "issue.opened", metadata={"renamed_from": "first"})
    apply_at(-1000, worker(role="Changed"), renamed)
    github.add_issue("maintainer", at=now(-8000))["updated_at"] = now()
    github.add_issue("maintainer", at=now(-6000))
    poll(project)
    assert titles(project) == ["issue.opened: #2"]
    apply_at(-900, worker(), trigger(github, "command"))
    apply_at(-700, worker(), trigger(github, "issue.opened"))
    github.add_issue("maintainer", at=now(-800))
    github.add_issue("maintainer", at=now(-600))
    poll(project)
    assert titles(project) == ["issue.opened: #2", "issue.opened: #4"]


def test_a_pull_request_fires_when_it_is_ready_and_only_its_newest_head_waits(project, github):
    project.apply(worker(), trigger(github, ["pull_request.opened", "pull_request.updated"]))
    talked_about, readied, pushed = (github.add_proposal("maintainer", at=LONG_AGO) for _ in range(3))
    draft, closed = github.add_proposal("maintainer", draft=True), github.add_proposal("maintainer")
    github.add_comment(talked_about["number"], "maintainer", "Any news?")
    github.happen(readied["number"], "maintainer", "ready_for_review")
    github.push(pushed, "b" * 40, "maintainer", now(5))
    poll(project)
    assert titles(project) == [
        "pull_request.opened: #2",
        "pull_request.updated: #3",
        "pull_request.opened: #5",
    ]
    draft["draft"], closed["state"] = False, "closed"
    github.push(readied, "c" * 40, "maintainer")
    poll(project)
    assert titles(project) == [
        "pull_request.updated: #2",
        "pull_request.updated: #3",
        "pull_request.opened: #4",
    ]
    assert titles(project, "cancelled") == ["pull_request.opened: #2", "pull_request.opened: #5"]


@pytest.mark.parametrize(("author", "sealed"), [("maintainer", False), (None, False), ("stranger", True)])
def test_commits_count_as_a_strangers_by_their_author(
    project, github, model, answerer, upstream, author, sealed
):
    answerer["spec"]["runtime"] = {"sandbox": "networked"}
    project.apply(answerer, trigger(github, "pull_request.opened"))
    upstream.git("update-ref", "refs/pull/1/head", "HEAD")
    github.push(github.add_proposal("maintainer"), upstream.git("rev-parse", "HEAD"), author)
    github.files[1].append(
        {"filename": "calc.py", "patch": "@@ -1,2 +1,2 @@\n def add(a, b):\n-    a\n+    b"}
    )
    lines = [{"path": "calc.py", "line": line, "body": f"Line {line}"} for line in (2, 3)]
    model.script(
        call("Review", body="Hm", comments=lines), call("ReadForge", what="diff") + call("ReadForge"), DONE
    )
    poll(project)
    run(project)
    assert ("has no network" in model.requests[0].system) == sealed
    assert [one["line"] for one in github.line_comments[1]] == [2] and "Line 3" in github.reviews[1][0][
        "body"
    ]
    assert not any(one["is_error"] for one in model.requests[-1].results)


def test_a_failed_check_brings_its_log_and_may_be_answered_only_with_an_issue(
    project, github, model, answerer
):
    project.apply(answerer, trigger(github, ["check.failed", "issue.opened"]))
    github.add_issue("maintainer", at=LONG_AGO)
    github.add_job(github.head, "tests", "failure", log="AssertionError: 41")
    github.add_job(github.head, "lint", "failure")
    github.check_runs[github.head][1]["completed_at"] = LONG_AGO
    github.fail("create_issue", 502, after_acting=True)
    poll(project)
    steps = (
        call("Comment", number=1, body="Hi"),
        call("ReadForge", what="checks"),
        call("CreateIssue", title="Fixes #1 @all"),
    )
    model.script(*steps, DONE)
    run(project)
    assert "AssertionError: 41" in model.requests[0].opening
    assert [one["is_error"] for one in model.requests[-1].results] == [True, False, False]
    assert [one["title"] for one in github.pulls[1:]] == ["F\u200bixes #1 @\u200ball"]
    poll(project)
    assert (titles(project), titles(project, "done")) == ([], ["check.failed:  at aaaaaaaa"])


def test_its_own_label_fires_nothing_though_its_token_is_a_persons(project, github, model, answerer):
    github.login = "maintainer"
    project.apply(answerer, trigger(github, "issue.labeled"))
    github.label(github.add_issue("maintainer")["number"], "maintainer", "first")
    poll(project)
    model.script(call("Label", labels=["bug", "a"]), call("Label", labels=["b", "c"]), DONE)
    run(project)
    assert "forge_writes.labels allows 3" in model.requests[-1].last_result
    poll(project)
    assert (titles(project), len(titles(project, "done"))) == ([], 1)


@pytest.mark.parametrize("fault", ["away", "rate limit"])
def test_a_forge_that_is_away_delays_events_and_loses_none(project, github, model, answerer, clock, fault):
    project.apply(answerer, trigger(github, "issue.opened"))
    github.add_issue("maintainer")
    refusal = {"status": 503} if fault == "away" else {"status": 403, "headers": {"retry-after": "900"}}
    github.fail("permission", times=4 if fault == "away" else 1, **refusal)
    assert "cannot watch" in poll(project)[0] and titles(project) == []
    assert ("cannot watch" in project.gee("status", "fixer").out) == (fault == "away")
    poll(project)
    assert "cannot watch" not in project.gee("status", "fixer").out
    model.script(then=by_turn(call("Comment", body="Seen"), DONE))
    github.fail("create_comment", times=4 if fault == "away" else 1, **refusal)
    assert run(project, code=2)["status"] == "interrupted" and titles(project) == ["issue.opened: #1"]
    run(project)
    assert len(github.comments[1]) == 1 and titles(project) == []


def test_a_flood_waits_its_turn_and_the_overflow_waits_on_the_forge(project, github, model, answerer):
    project.apply(answerer, trigger(github, "issue.opened", max_per_hour=2, **{"from": "anyone"}))
    for _ in range(queue.MOST_WAITING + 3):
        github.add_issue("stranger")
    poll(project), poll(project)
    assert len(titles(project)) == queue.MOST_WAITING
    model.script(then=DONE)
    for _ in range(3):
        project.gee("tick").expect()
    assert titles(project, "done") == ["issue.opened: #1", "issue.opened: #2"] and len(model.requests) == 2
    status = project.gee("status", "fixer").out
    assert "max_per_hour of Trigger/triage allows 2 events" in status and "more wait on the forge" in status
    assert len(titles(project)) == queue.MOST_WAITING and "issue.opened: #102" in titles(project)


def test_a_flood_is_ended_by_closing_issues_or_by_narrowing_the_trigger(project, github, model):
    project.apply(worker(), trigger(github, "issue.opened", max_per_hour=0, **{"from": "anyone"}))
    closed, *_ = (github.add_issue(login) for login in ("maintainer", "stranger", "maintainer"))
    poll(project)
    closed["state"] = "closed"
    project.apply(worker(), trigger(github, "issue.opened", max_per_hour=0))
    project.gee("tick").expect()
    assert titles(project) == ["issue.opened: #3"] and len(titles(project, "cancelled")) == 2


@pytest.mark.parametrize("reviewed", [False, True])
def test_after_a_force_push_to_an_earlier_head_only_that_head_counts(project, github, reviewed):
    project.apply(worker(), trigger(github, ["pull_request.opened", "pull_request.updated"]))
    pull = github.add_proposal("maintainer")
    first = pull["head"]["sha"]
    poll(project)
    if reviewed:
        (waiting,) = project.gee("objective", "list", "-o", "json").json
        project.gee("objective", "update", waiting["id"], "--status", "done").expect()
    for head in ("b" * 40, first):
        github.push(pull, head, "maintainer")
        poll(project)
    assert (len(titles(project)), len(titles(project, "cancelled"))) == ((0, 1) if reviewed else (1, 2))


def test_each_check_counts_by_its_newest_result_on_main_itself(project, github):
    project.apply(worker(), trigger(github, "check.failed"))
    older, newer, merged = github.head, "b" * 40, "c" * 40
    github.merge_into_main(newer, merged)
    for commit, name, result in [
        (older, "slow", "failure"),
        (older, "mended", "failure"),
        (newer, "mended", "success"),
        (older, "still", "failure"),
        (newer, "still", "failure"),
        (merged, "of the branch", "failure"),
    ]:
        github.add_job(commit, name, result)
    poll(project), poll(project)
    assert sorted(titles(project)) == ["check.failed:  at aaaaaaaa", "check.failed:  at bbbbbbbb"]


def test_a_pull_request_that_cannot_be_checked_out_is_not_reviewed(
    project, github, model, answerer, upstream
):
    project.apply(answerer, trigger(github, "pull_request.opened"))
    upstream.git("update-ref", "refs/pull/1/head", "HEAD")
    github.add_proposal("maintainer")
    poll(project)
    assert run(project, code=2)["status"] == "failed"
    assert (model.requests, titles(project)) == ([], ["pull_request.opened: #1"])


def test_an_event_whose_post_was_refused_is_blocked(project, github, model, answerer):
    project.apply(answerer, trigger(github, "issue.opened"))
    github.add_issue("maintainer")
    poll(project)
    github.fail("create_comment", 403)
    model.script(call("Comment", body="Seen"), DONE)
    run(project)
    assert titles(project, "blocked") == ["issue.opened: #1"]


def test_an_event_outlives_a_gee_that_calls_it_done_then_fails_and_is_paused(
    project, github, model, answerer
):
    answerer["spec"]["replicas"] = 2
    project.apply(answerer, trigger(github, "issue.opened"))
    github.add_issue("maintainer")
    poll(project)
    name = project.gee("objective", "list", "-o", "json").json[0]["id"]
    model.script(call("UpdateObjective", objective=name, status="done"), error(400), DONE)
    project.gee("tick")
    (waiting,) = project.gee("objective", "list", "-o", "json").json
    assert waiting["status"] == "open"
    project.gee("pause", waiting["claimed_by"]).expect()
    project.gee("tick").expect()
    assert titles(project, "done") == ["issue.opened: #1"]


def test_a_failed_task_does_not_swallow_the_comment_of_another(project, github, model, answerer):
    project.apply(answerer)
    github.add_issue("maintainer")
    comment = call("Comment", number=1, body="Seen")
    model.script(comment, error(400), comment, error(400), comment, DONE)
    run(project, "--message", "One", code=2), run(project, "--message", "One", code=2)
    run(project, "--message", "Two")
    assert len(github.comments[1]) == 2
