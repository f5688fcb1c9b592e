"""GitHub's API is scripted, outages included. Git goes to a real repository in its place."""

import pytest

from reconciler.runtime.activation.execution import execute
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.starting import Job, start
from reconciler.runtime.state import pulls
from tests.support.activations import fleet, objective, run
from tests.support.daemons import tick
from tests.support.github import CHECKS_API, REPO, TOKEN, FakeGitHub
from tests.support.model import error, say
from tests.support.pulls import BRANCH, Desk, commit, propose
from tests.support.workspace import git


@pytest.fixture
def github(monkeypatch):
    with FakeGitHub(login="maintainer") as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        fake.permissions["maintainer"] = "admin"
        yield fake


@pytest.fixture
def desk(project, model, clock, github, upstream):
    upstream.url = f"{github.url}/{REPO}.git"
    git(upstream.path, "config", "--global", f"url.{upstream.path}.insteadOf", upstream.url)
    desk = Desk(project, model, upstream)
    desk.apply()
    return desk


def test_nothing_is_lost_to_an_outage_a_failed_activation_or_a_rename(database_url, desk, github):
    github.fail("create_pull", 503, times=4)
    assert f"your commits are on {BRANCH}, but" in desk.work(commit() + propose(body=f"Saw {TOKEN}"))[-1]
    assert not desk.would_wake()
    (pull,) = github.pulls
    assert pull["draft"] and "Saw [masked]" in pull["body"]

    # The token is the reviewer's own, so the author cannot tell their comments from the Gee's.
    github.add_comment(1, "maintainer", "Use 43")
    github.add_check_run(pull["head"]["sha"], "tests", "failure", "1 failed")
    github.fail("get_pull", times=4)
    (problem,) = desk.poll()
    assert "no answer from 127.0.0.1" in problem
    assert desk.would_wake()

    desk.model.script(say("Hello."), error(401))
    run(desk.project, "--message", "Say hello")
    assert "Use 43" not in desk.opening
    assert run(desk.project, code=2)["status"] == "failed"
    assert desk.would_wake()

    desk.project.apply(desk.gee("mender", metadata={"renamed_from": "fixer"}), objective())
    desk.work(commit("43") + propose(), name="mender")
    assert desk.opening.count("Use 43") == desk.opening.count("1 failed") == 1
    assert (desk.repo.git("show", f"{BRANCH}:app.py"), len(github.comments[1])) == ("43", 2)
    assert not desk.would_wake()


def test_what_was_left_unopened_stays_so_once_the_workflow_is_off(desk, github):
    github.fail("create_pull", 403)
    desk.work(commit() + propose())
    desk.apply(workflow="off")
    assert (desk.poll(), github.pulls) == ([], [])
    assert "may no longer open one" in desk.project.gee("logs").out


def test_the_forge_remembers_what_a_new_home_does_not(desk, github):
    github.add_pull(BRANCH, merged=True)
    closed = github.add_pull(f"{BRANCH}-2", state="closed")
    assert f"a person closed {closed['html_url']}" in desk.work(commit() + propose())[-1]
    assert desk.repo.git("branch") == "* main"


def test_an_objective_ends_with_its_last_pull_request(desk, github):
    desk.apply(desk.gee("second"), objective())
    for name in ("fixer", "second"):
        desk.work(commit(name) + propose(), name=name)
    for pull, status in zip(github.pulls, ("in_progress", "done"), strict=True):
        pull.update(state="closed", merged_at="2026-03-16T12:00:00Z")
        assert (desk.poll(), desk.status()) == ([], status)


def test_an_objective_stays_with_the_gee_that_has_its_pull_request(desk, github):
    desk.apply(desk.gee("second"), objective(claim="one"))
    desk.model.script(commit() + propose(), then=say("Done."))
    run(desk.project, "--message", "See to the objective")
    assert (len(github.pulls), tick(desk.project)) == (1, {})
    desk.project.gee("objective", "update", "fix-it", "--status", "open").expect()
    assert tick(desk.project) == {}


def test_feedback_stays_cancelled_and_an_endless_exchange_ends(
    database_url, desk, github, webhook, monkeypatch
):
    monkeypatch.setattr(pulls, "MOST_ROUNDS", 2)
    project = desk.project
    desk.apply(fleet(notify=[{"url": {"secret": "hook"}, "events": ["failure"]}]), objective())
    desk.work(commit() + propose())
    desk.model.script(then=say("Done."))

    github.add_comment(1, "maintainer", "One")
    assert desk.would_wake()
    with open_host(project.home) as host:
        gee = host.fleet().gee("fixer")
        ticket = start(host, Job(gee.uid, gee.name, host.clock.now()))
        project.gee("cancel", "fixer").expect()
        assert execute(host, ticket).status == "cancelled"
    assert tick(project) == {}

    for text, woken in (("Two", {"fixer": "review"}), ("Three", {})):
        github.add_comment(1, "maintainer", text)
        assert tick(project) == woken
    assert ["only `gee run fixer`" in post["text"] for post in webhook.posts] == [True]
    run(project)
    assert "Three" in desk.opening


def problems(project):
    (status,) = project.gee("status", "-o", "json").json
    return [f"{each['message']}; {each['remedy']}" for each in status["problems"]]


def test_a_failed_job_comes_with_its_annotations_and_log_and_a_timeout_is_a_failure(desk, github):
    desk.work(commit() + propose())
    head = github.pulls[0]["head"]["sha"]
    log = "\x1b[31mFAILED test_add\x1b[0m\n##[error]Process completed with exit code 1.\nCleaning up"
    github.add_job(head, "tests", "failure", log, ["assert 41 == 42"])
    github.add_job(head, "slow", "cancelled", annotations=["The job has exceeded the maximum execution time"])
    github.add_job(head, "stopped", "cancelled", annotations=["The run was canceled by a person"])
    assert desk.would_wake()
    desk.work(propose(body="Looking."))
    for expected in ("assert 41 == 42", '"FAILED test_add', '"slow"', "maximum execution time"):
        assert expected in desk.opening
    assert "Cleaning up" not in desk.opening and '"stopped"' not in desk.opening
    assert not desk.would_wake()
    assert github.requests.count(("job_log", 302)) == 2


def test_a_fine_grained_token_reads_actions_and_what_it_cannot_read_is_shown(desk, github):
    desk.work(commit() + propose())
    head = github.pulls[0]["head"]["sha"]
    github.forbidden = CHECKS_API | {"list_workflow_runs"}
    github.add_job(head, "tests", "failure", "FAILED test_add")
    github.statuses[head].append(
        {"id": 99, "context": "lint", "state": "failure", "description": "E501", "target_url": None}
    )
    assert "403" in desk.poll()[0]
    assert "the permission actions=read" in problems(desk.project)[0]
    desk.work(propose(body="Looking."))
    assert "E501" in desk.opening

    github.forbidden = CHECKS_API
    assert desk.would_wake() and problems(desk.project) == []
    desk.work(propose(body="Looking again."))
    assert "FAILED test_add" in desk.opening


def test_the_poll_of_a_later_tick_is_free(desk, github):
    desk.work(commit() + propose())
    github.add_check_run(github.pulls[0]["head"]["sha"], "tests", "success")
    desk.poll()
    before, asked = github.remaining, len(github.requests)
    desk.poll()
    assert github.remaining == before and len(github.requests) > asked


def test_a_conflict_wakes_the_gee_once(desk, github):
    desk.work(commit() + propose())
    assert not desk.would_wake()
    github.pulls[0]["mergeable"] = False
    assert desk.would_wake()
    desk.work(propose(body="I cannot resolve it."))
    assert '"conflicts_with": "main"' in desk.opening
    assert not desk.would_wake()


def test_doctor_tries_the_token_only_when_asked(desk, github):
    def findings(*flags):
        listed = desk.project.gee("doctor", "-o", "json", *flags).json
        return {each["name"]: (each["status"], each["detail"]) for each in listed}

    assert findings()["forge"][0] == "ok" and not github.requests
    assert findings("--online")[f"repo {REPO}"][0] == "ok"
    github.forbidden = CHECKS_API | {"list_workflow_runs"}
    assert findings("--online")[f"repo {REPO}"][0] == "error"
    github.token = "another"
    status, detail = findings("--online")["forge"]
    assert status == "error" and "401" in detail
