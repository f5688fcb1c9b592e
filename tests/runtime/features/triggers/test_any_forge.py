"""Triggers ask nothing of a forge but its interface, and refuse one that has no adapter."""

from contextlib import closing

import pytest

from reconciler.runtime.activation.admission import admit
from reconciler.runtime.activation.execution import execute
from reconciler.runtime.clock import Clock
from reconciler.runtime.context.wake import EVENT, Wake
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.polling import ForgePolling
from tests.support.activations import worker
from tests.support.memory_forge import MemoryForge
from tests.support.model import call, say
from tests.support.project import resource
from tests.support.triggers import poll, stored_events, titles, trigger
from tests.support.workspace import git


def test_an_issue_and_a_pull_request_with_one_number_are_kept_apart(project, model, upstream):
    memory = MemoryForge(Clock())
    repo = memory.add_repo()
    git(upstream.path, "config", "--global", f"url.{upstream.path}.insteadOf", repo.url)
    upstream.git("update-ref", "refs/pull/1/head", "HEAD")
    repo.branch_head = lambda branch: upstream.git("rev-parse", "HEAD")
    project.apply(
        worker(repos=[repo.url], forge=["read", "comment"], autonomous={"worker_mode": True}),
        resource(
            "Trigger", "t", event=["issue.opened", "pull_request.opened"], repos=[repo.url], assign="all"
        ),
    )
    issue, pull = repo.open_issue(body="Of the issue"), repo.open_pull(body="Of the change")
    assert issue.number == pull.number
    with open_host(project.home) as host, closing(ForgePolling(host)) as polling:
        host.open_forge, fleet = memory.connect, host.fleet()
        assert polling.poll() == []
        for text in ("Of the change", "Of the issue"):
            model.script(call("ReadForge") + call("Comment", body=text), say("Done."))
            assert execute(host, admit(host, fleet, fleet.gee("fixer"), Wake(EVENT))).status == "done"
            assert text in model.requests[-1].results[0]["content"]
    for item in (issue, pull):
        (comment,) = repo.comments[item]
        assert repo.find(item).body in comment.body


def test_a_push_to_a_strangers_fork_fires_nothing_whoever_opened_the_pull_request(project, github):
    project.apply(worker(), trigger(github, ["pull_request.opened", "pull_request.updated"]))
    pulls = [github.add_proposal("maintainer", fork=owner) for owner in ("stranger", "maintainer")]
    poll(project)
    assert [event.strangers_code for event in stored_events(project)] == [True, False]
    for pull in pulls:
        github.push(pull, str(pull["number"]) * 40, "maintainer")
    poll(project)
    assert titles(project) == ["pull_request.updated: #2"]
    assert "stranger has no write access" in project.gee("logs").out


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("https://gitlab.com", "is GitLab"),
        ("https://code.invalid/api/v4", "is GitLab"),
        ("https://api.bitbucket.org/2.0", "is Bitbucket"),
        ("https://dev.azure.com/acme", "is Azure DevOps"),
        ("https://code.invalid/api/v9", "is of an unknown kind"),
    ],
)
def test_doctor_names_a_forge_that_has_no_adapter(project, monkeypatch, url, said):
    project.apply(worker())
    monkeypatch.setenv("GEE_FORGE_URL", url)
    result = project.gee("doctor")
    assert result.code == 2 and said in " ".join(result.out.split())


def test_a_gitlab_at_a_plain_address_is_known_by_its_answer(project, github):
    project.apply(worker(), trigger(github, "issue.opened"))
    github.fail("list_issues", 404, headers={"X-Gitlab-Meta": "{}"})
    assert "is GitLab, which gee does not support" in poll(project)[0]


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("https://gitlab.invalid/a/b", "does not support GitLab"),
        ("https://other.invalid/a/b", "its forge is http"),
    ],
)
def test_a_trigger_on_another_host_is_refused(project, github, url, said):
    project.apply(worker(), trigger(github, "issue.opened", repos=[url]))
    assert said in poll(project)[0] and github.requests == []
    for command in (["status", "fixer"], ["doctor"]):
        assert said in " ".join(project.gee(*command).out.split())
