"""Each event is answered, and only once, whatever becomes of the queue or the database."""

import pytest

from reconciler.runtime.features.triggers import queue
from tests.support.activations import run, worker
from tests.support.github_issues import now
from tests.support.model import by_turn, call, say
from tests.support.triggers import lose_and_restore, poll, titles, trigger

DONE = say("Done.")


def opened(github, at):
    github.add_issue("maintainer", at=at)


def labeled(github, at):
    issue = github.add_issue("maintainer", at=at)
    github.label(issue["number"], "maintainer", "bug")
    issue["updated_at"] = github.events[issue["number"]][0]["created_at"] = at


def commanded(github, at):
    number = github.add_issue("maintainer", at=at)["number"]
    github.add_comment(number, "maintainer", "/gee triage").update(created_at=at, updated_at=at)


def proposed(github, at):
    github.add_proposal("maintainer", at=at)


def failed(github, at):
    github.merge_into_main(str(len(github.history)) * 40)
    github.history[0]["commit"]["committer"]["date"] = at
    github.add_job(github.head, f"tests at {at}", "failure")


def objective_ids(project, status="open"):
    listed = project.gee("objective", "list", "-o", "json").expect().json
    return [objective["id"] for objective in listed if objective["status"] == status]


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("issue.opened", opened),
        ("issue.labeled", labeled),
        ("command", commanded),
        ("pull_request.opened", proposed),
        ("check.failed", failed),
    ],
)
def test_an_event_that_finds_its_queue_full_is_found_when_there_is_room(
    project, github, monkeypatch, kind, cause
):
    day = 24 * 3600
    monkeypatch.setattr(queue, "MOST_WAITING", 2)
    monkeypatch.setattr("reconciler.home.staging.now", lambda: now(-9 * day))
    project.apply(worker(), trigger(github, kind))
    for days in range(5, 0, -1):
        cause(github, now(-days * day))
    for expected in (2, 2, 1):
        assert poll(project) + poll(project) == []
        assert ("more wait on the forge" in project.gee("status", "fixer").out) == (expected == 2)
        waiting = objective_ids(project)
        assert len(waiting) == expected
        for name in waiting:
            project.gee("objective", "update", name, "--status", "done").expect()
    assert len(set(titles(project, "done"))) == 5


def test_a_check_is_found_however_many_commits_followed_it(project, github):
    project.apply(worker(), trigger(github, "check.failed"))
    github.add_job(github.head, "slow", "failure")
    for number in range(21):
        github.merge_into_main(f"{number:040x}")
    poll(project)
    assert titles(project) == ["check.failed:  at aaaaaaaa"]


@pytest.mark.parametrize("with_backup", [True, False])
def test_what_was_posted_is_found_again_without_the_database(
    project, github, model, answerer, tmp_path, with_backup
):
    project.apply(answerer, trigger(github, "issue.opened"))
    poll(project)
    project.gee("backup", str(tmp_path / "backup")).expect()
    github.add_issue("maintainer")
    model.script(then=by_turn(call("Comment", body="Seen") + call("CreateIssue", title="More"), DONE))
    project.gee("tick").expect()
    names = objective_ids(project, "done")
    lose_and_restore(project, tmp_path / "backup" if with_backup else "--empty")
    project.gee("tick").expect()
    assert len(model.requests) == 4 and objective_ids(project, "done") == names
    assert (len(github.comments[1]), len(github.pulls)) == (1, 2)


def test_a_pull_request_is_reviewed_once_at_whichever_head_it_is_found_again(
    project, github, model, answerer, upstream, tmp_path
):
    project.apply(answerer, trigger(github, "pull_request.opened"))
    poll(project)
    project.gee("backup", str(tmp_path / "backup")).expect()
    pull = github.add_proposal("maintainer")
    model.script(then=by_turn(call("Review", body="Fine"), DONE))
    for _ in range(2):
        upstream.git("commit", "--allow-empty", "-m", "More")
        upstream.git("update-ref", "refs/pull/1/head", "HEAD")
        github.push(pull, upstream.git("rev-parse", "HEAD"), "maintainer")
        project.gee("tick").expect()
        lose_and_restore(project, tmp_path / "backup")
    assert (len(model.requests), len(github.reviews[1])) == (4, 1)


def test_a_gees_label_fires_nothing_once_the_record_of_it_is_lost(project, github, answerer):
    github.login = "maintainer"
    project.apply(answerer, trigger(github, "issue.labeled"))
    poll(project)
    for label in ("bug", "not-a-gees"):
        github.label(github.add_issue("maintainer")["number"], "maintainer", label)
    lose_and_restore(project, "--empty")
    github.label(github.add_issue("maintainer")["number"], "maintainer", "bug")
    github.events[3][0]["created_at"] = now(5)
    poll(project)
    assert titles(project) == ["issue.labeled: #2", "issue.labeled: #3"]


def test_a_retry_of_a_blocked_event_posts_only_what_is_missing(project, github, model, answerer):
    project.apply(answerer, trigger(github, "issue.opened"))
    github.add_issue("maintainer")
    poll(project)
    github.fail("create_issue", 403)
    model.script(then=by_turn(call("Comment", body="Seen") + call("CreateIssue", title="More"), DONE))
    run(project)
    project.gee("objective", "update", *objective_ids(project, "blocked"), "--status", "open").expect()
    run(project)
    assert (len(github.comments[1]), len(github.pulls)) == (1, 2)
