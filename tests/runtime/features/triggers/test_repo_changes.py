"""Events survive what happens to a repository, and to the issues and checks in it."""

from datetime import UTC, datetime

import pytest

from tests.support.activations import objective, run, worker
from tests.support.github import REPO
from tests.support.github_issues import now
from tests.support.model import by_turn, call, say
from tests.support.pulls import commit, propose
from tests.support.triggers import lose_and_restore, poll, stored_events, titles, trigger
from tests.support.workspace import git

DONE = say("Done.")
ANSWER = by_turn(call("Comment", body="Seen"), DONE)


@pytest.fixture
def tick(project, clock):
    """After any backoff has run out."""
    clock.moment = datetime.now(UTC)

    def later():
        clock.advance(hours=3)
        return project.gee("tick")

    return later


def at_url(url, answerer, github, upstream, event="issue.opened"):
    git(upstream.path, "config", "--global", "--add", f"url.{upstream.path}.insteadOf", url)
    return {**answerer, "spec": answerer["spec"] | {"repos": [url]}}, trigger(github, event, repos=[url])


@pytest.mark.parametrize("down", ["git", "api"])
def test_an_outage_of_any_length_only_delays_an_event(
    project, github, model, answerer, upstream, tick, down, monkeypatch
):
    monkeypatch.setattr("reconciler.runtime.features.triggers.feature.MOST_INTERRUPTIONS", 2)
    project.apply(answerer, trigger(github, "issue.opened", max_per_hour=1))
    github.add_issue("maintainer")
    poll(project)
    if down == "git":
        away = upstream.path.rename(upstream.path.with_name("away"))
    else:
        github.fail("get_issue", 503, times=12)
    for _ in range(3):
        tick()
    assert (titles(project), model.requests) == (["issue.opened: #1"], [])
    if down == "git":
        away.rename(upstream.path)
    model.script(then=ANSWER)
    tick().expect()
    assert (len(github.comments[1]), titles(project, "done")) == (1, ["issue.opened: #1"])


def test_an_event_is_not_done_when_an_outage_keeps_its_pull_request_from_opening(
    project, github, model, answerer, clock
):
    answerer["spec"]["autonomous"]["pr_workflow"] = "draft"
    project.apply(answerer, trigger(github, "issue.opened"))
    github.add_issue("maintainer")
    poll(project)
    model.script(then=by_turn(commit() + propose(), DONE))
    github.fail("list_pulls", 503, times=4)
    assert run(project, code=2)["status"] == "interrupted"
    run(project)
    assert (len(github.pulls), titles(project, "in_progress")) == (2, ["issue.opened: #1"])


@pytest.mark.parametrize("polled", [True, False])
def test_events_from_before_a_rename_reaches_the_manifest_are_answered_once(
    project, github, model, answerer, upstream, tick, tmp_path, polled
):
    project.apply(answerer, trigger(github, "issue.opened"))
    model.script(then=ANSWER)
    github.add_issue("maintainer")
    tick().expect()

    github.rename("acme/renamed")
    git(upstream.path, "config", "--global", "--replace-all", f"url.{upstream.path}.insteadOf", "unused:")
    git(upstream.path, "config", "--global", f"url.{tmp_path / 'moved'}.insteadOf", github.repo)
    github.add_issue("maintainer"), github.add_issue("maintainer")
    if polled:
        tick()
        assert "renamed to acme/renamed" in " ".join(project.gee("doctor", "--online").expect(2).out.split())
    corrected = at_url(f"{github.url}/acme/renamed", answerer, github, upstream)
    project.apply(*corrected)
    if polled:  # A daemon takes up the new revision before its next poll.
        github.fail("repository", 503, times=4)
        tick()
        assert len(titles(project, "cancelled")) == 2
    for _ in range(2):
        tick().expect()
    assert [len(github.comments[number]) for number in (1, 2, 3)] == [1, 1, 1]
    assert len(titles(project, "done")) == 3

    if not polled:
        lose_and_restore(project, "--empty")
        tick().expect()
        assert titles(project, "done") and [len(github.comments[number]) for number in (1, 2, 3)] == [1, 1, 1]


def test_another_repository_in_its_place_inherits_no_events(project, github, model):
    project.apply(worker(), trigger(github, "issue.opened", max_per_hour=0))
    github.add_issue("maintainer", at=now(5))
    poll(project)
    project.apply(
        worker(), trigger(github, "issue.opened", max_per_hour=0, repos=[f"{github.url}/acme/other"])
    )
    for _ in range(2):
        assert "could not be polled" in project.gee("tick").expect(2).err
    assert (titles(project), titles(project, "cancelled")) == ([], ["issue.opened: #1"])


@pytest.mark.parametrize("respelt", ["{url}/acme/fleet", "ssh://git@127.0.0.1:2222/acme/fleet.git"])
def test_a_respelt_url_loses_and_doubles_nothing(project, github, monkeypatch, respelt):
    monkeypatch.setattr("reconciler.home.staging.now", lambda: now(-900))
    project.apply(worker(), trigger(github, "issue.opened"))
    github.add_issue("maintainer", at=now(-90))
    poll(project)
    github.add_issue("maintainer", at=now(-60))
    monkeypatch.setattr("reconciler.home.staging.now", now)
    project.apply(worker(), trigger(github, "issue.opened", repos=[respelt.format(url=github.url)]))
    assert poll(project) == [] and titles(project) == ["issue.opened: #1", "issue.opened: #2"]


def test_a_pull_request_is_still_followed_after_a_rename(project, github, model, answerer, upstream):
    answerer["spec"]["autonomous"]["pr_workflow"] = "draft"
    project.apply(answerer, objective())
    model.script(commit() + propose(), DONE, commit("43") + propose(body="Changed"), DONE)
    run(project)
    github.rename("acme/renamed")
    project.apply(at_url(f"{github.url}/acme/renamed", answerer, github, upstream)[0], objective())
    github.add_comment(1, "maintainer", "Use 43")
    project.gee("tick").expect()
    assert "Use 43" in model.requests[-1].opening
    assert (len(github.pulls), len(github.comments[1])) == (1, 2)


def test_a_comment_that_is_deleted_between_two_pages_hides_no_other(project, github):
    project.apply(worker(), trigger(github, "command"))
    github.add_issue("maintainer")
    for body in [*["Chatter"] * 100, "/gee triage"]:
        github.add_comment(1, "maintainer", body)

    def delete_the_first(operation):
        if operation == "list_repo_comments" and len(github.comments[1]) == 101:
            del github.comments[1][0]

    github.after_answering = delete_the_first
    assert poll(project) == [] and titles(project) == ["command: #1"]


def test_a_full_last_page_of_issues_ends_the_list_and_hides_none_that_follows(project, github):
    project.apply(worker(), trigger(github, "issue.opened", labels=["bug"]))
    earliest = github.add_issue("maintainer", labels=["bug"])
    earliest["updated_at"] = now(-9000)
    for _ in range(200):
        github.add_issue("maintainer")
    assert poll(project) == [] and titles(project) == []
    earliest["updated_at"] = now()
    assert poll(project) == [] and titles(project) == ["issue.opened: #1"]


@pytest.mark.parametrize("kind", ["pull_request.opened", "issue.opened", "command"])
def test_an_event_whose_item_is_deleted_is_cancelled_at_no_cost(project, github, model, answerer, kind):
    project.apply(answerer, trigger(github, kind))
    (github.add_issue if kind == "issue.opened" else github.add_proposal)("maintainer")
    github.add_comment(1, "maintainer", "/gee triage")
    poll(project)
    github.delete(1)
    project.gee("tick").expect()
    assert (titles(project, "cancelled"), model.requests) == ([f"{kind}: #1"], [])
    assert "backoff" not in project.gee("status").out


@pytest.mark.parametrize("age", [0, 3600])
def test_a_burst_of_labels_makes_no_later_poll_dearer(project, github, monkeypatch, age):
    monkeypatch.setattr("reconciler.home.staging.now", lambda: now(-9000))
    project.apply(worker(), trigger(github, "issue.labeled"))
    for number in range(1, 61):
        issue = github.add_issue("maintainer")
        github.label(number, "maintainer", "bug")
        github.events[number][0]["created_at"], issue["updated_at"] = now(-age - age // 9), now(-age)
    poll(project)
    github.requests.clear()
    poll(project)
    assert (len(titles(project)), len(github.requests)) == (60, 1)
    github.label(github.add_issue("maintainer")["number"], "maintainer", "bug")
    poll(project)
    assert len(titles(project)) == 61


def test_a_large_file_does_not_bury_the_rest_of_a_diff(project, github, model, answerer):
    project.apply(answerer)
    github.add_proposal("maintainer")
    for name, patch in [("a.csv", "+1,2,3\n" * 400_000), ("z.py", "+answer = 42")]:
        github.files[1].append({"filename": name, "patch": f"@@ -0,0 +1 @@\n{patch}"})
    read = {"what": "diff", "number": 1}
    model.script(
        call("ReadForge", **read)
        + call("ReadForge", **read, file="z.py")
        + call("ReadForge", **read, file="absent"),
        DONE,
    )
    run(project, "--message", "Look")
    first, alone, absent = (result["content"] for result in model.requests[-1].results)
    assert first.index("a.csv (2,8") < first.index("answer = 42") < first.index("1,2,3")
    assert "answer = 42" in alone and "a.csv" not in alone and "does not change that" in absent


@pytest.mark.parametrize("source", ["check runs", "jobs", "statuses"])
def test_a_check_fires_for_each_failure_that_follows_a_pass(project, github, source):
    project.apply(worker(), trigger(github, "check.failed"))
    github.forbidden = {"list_check_runs"} if source == "jobs" else set()
    for results, events in [
        (["failure", "success"], 0),
        (["failure"], 1),
        (["failure"], 1),
        (["success", "failure"], 2),
        (["failure"], 2),
    ]:
        for result in results:
            if source == "statuses":
                github._create_status(github.head, state=result, context="tests")
            else:
                github.add_job(github.head, "tests", result)
                github.jobs[github.head][-1]["completed_at"] = now()
        assert poll(project) + poll(project) == [] and len(titles(project)) == events


def test_one_workflows_pass_hides_no_failure_of_another(project, github):
    project.apply(worker(), trigger(github, "check.failed"))
    github.add_job(github.head, "tests", "failure", workflow="server")
    github.add_job(github.head, "tests", "success", workflow="client")
    github.add_job(github.head, "tests", "skipped", workflow="server")
    poll(project)
    assert len(titles(project)) == 1


@pytest.mark.parametrize("on_a_later_commit", [False, True])
def test_a_check_that_passes_while_its_event_waits_starts_no_work(
    project, github, model, answerer, on_a_later_commit
):
    project.apply(answerer, trigger(github, "check.failed"))
    github.add_job(github.head, "tests", "failure")
    poll(project)
    if on_a_later_commit:
        github.merge_into_main("b" * 40)
    github.add_job(github.head, "tests", "success")
    project.gee("tick").expect()
    assert (len(titles(project, "cancelled")), model.requests) == (1, [])


def test_a_review_of_a_commit_that_a_force_push_replaced_is_still_posted(
    project, github, model, answerer, upstream
):
    project.apply(answerer, trigger(github, "pull_request.opened"))
    upstream.git("update-ref", "refs/pull/1/head", "HEAD")
    pull, reviewed = github.add_proposal("maintainer"), upstream.git("rev-parse", "HEAD")
    github.push(pull, reviewed, "maintainer")
    poll(project)
    github.commits[1].clear()
    github.push(pull, "b" * 40, "maintainer")
    model.script(call("Review", body="Hm", comments=[{"path": "calc.py", "line": 2, "body": "Why?"}]), DONE)
    run(project)
    (review,) = github.reviews[1]
    assert f"of commit {reviewed}" in review["body"] and "Why?" in review["body"]


def test_commits_that_github_will_not_list_are_a_strangers_and_still_news(project, github):
    project.apply(worker(), trigger(github, "pull_request.updated"))
    pull = github.add_proposal("maintainer", at=now(-9000))
    for number in range(2, 252):
        github.push(pull, f"{number:040x}", "maintainer", now(-9000))
    github.push(pull, "b" * 40, "stranger", now(5))
    poll(project)
    assert [event.strangers_code for event in stored_events(project)] == [True]


def test_status_names_each_pull_request_and_the_schedule_that_they_hold_up(
    project, github, model, answerer, tick
):
    answerer["spec"]["autonomous"]["pr_workflow"] = "draft"
    project.apply(answerer, objective(schedule="0 * * * *"))
    afresh = call("Bash", command="git switch -q --create other origin/main")
    model.script(commit() + propose() + afresh + commit("7", "b.py") + propose("Other", objective=""), DONE)
    run(project)
    urls = [pull["html_url"] for pull in github.pulls]
    assert len(urls) == 2 and project.gee("activations", "-o", "json").json[0]["pull_requests"] == urls
    github.pulls[0]["created_at"] = now()
    poll(project)
    status = " ".join(project.gee("status", "fixer").out.split())
    assert f"merge {urls[0]}" in status and "has been due" not in status
    tick()
    assert f"and waits for {urls[0]}" in " ".join(project.gee("status", "fixer").out.split())
    github.pulls[0].update(state="closed", merged_at=now())
    poll(project)
    assert "has been due" not in project.gee("status", "fixer").out


@pytest.mark.parametrize(
    ("settings", "said"), [({"archived": True}, "is archived"), ({"has_issues": False}, "issues turned off")]
)
def test_doctor_tries_a_repository_that_only_a_trigger_names(project, github, model, settings, said):
    project.apply(worker(), trigger(github, "issue.opened"))
    github.settings = settings
    findings = project.gee("doctor", "--online", "-o", "json").json
    (found,) = [finding for finding in findings if finding["name"] == f"repo {REPO}"]
    assert found["status"] == "error" and said in found["detail"]


def test_an_issue_that_is_transferred_is_not_followed_into_another_repository(
    project, github, model, answerer
):
    project.apply(answerer, trigger(github, "issue.opened"))
    issue = github.add_issue("maintainer")
    poll(project)
    issue["html_url"] = f"{github.url}/acme/private/issues/7"
    github.fail("repository", 200, body={"full_name": "acme/private"})
    project.gee("tick").expect()
    assert (titles(project, "cancelled"), model.requests) == (["issue.opened: #1"], [])
