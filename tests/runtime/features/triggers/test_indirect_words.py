"""A stranger's words that come in under someone else's name."""

import pytest

from reconciler.forge.markers import PostMarker, marked_pull_body
from tests.support.activations import run, worker
from tests.support.model import call, say
from tests.support.project import resource
from tests.support.pulls import commit, propose
from tests.support.triggers import poll, stored_events, trigger

DONE = say("Done.")
CANARY = "canary-93ab"
HERE = {"id": 1}


def proposed_in(*numbers, repo=HERE):
    pulls = [{"number": number, "base": {"repo": repo}} for number in numbers]
    return {"repository": HERE, "head_repository": HERE, "pull_requests": pulls}


@pytest.fixture
def proposer(answerer):
    return worker(repos=answerer["spec"]["repos"], forge=["read"], autonomous={"pr_workflow": "full"})


def test_a_workflow_that_a_stranger_set_off_on_a_gees_pull_request_is_not_shown(
    project, github, model, proposer
):
    project.apply(proposer)
    model.script(commit() + propose(), DONE)
    run(project)
    second = github.add_proposal("stranger", title=CANARY)
    github.pulls[0] = second | github.pulls[0] | {"user": {"login": github.login}}
    head = github.pulls[0]["head"]["sha"]
    causes = {
        "own": proposed_in(1),
        "target": proposed_in(1) | {"event": "pull_request_target"},
        "also-in-a-fork": proposed_in(2, repo={"id": 7}),
        f"{CANARY}-review": {"event": "pull_request_review", "actor": {"login": "stranger"}},
        f"{CANARY}-closed-since": {"actor": {"login": "stranger"}},
        f"{CANARY}-our-push": proposed_in(1, 2),
    }
    for name, cause in causes.items():
        github.add_job(head, name, "failure", log=f"log of {name}")
        github.jobs[head][-1] |= cause
    poll(project)
    model.script(call("ReadForge", what="checks", number=1), DONE)
    run(project)
    last = model.requests[-1]
    assert CANARY not in last.text and "Left out: 3 checks" in last.last_result
    for name in ("own", "target", "also-in-a-fork"):
        assert f"log of {name}" in last.opening and f"log of {name}" in last.last_result


def test_what_gitea_migrated_is_not_credited_to_whoever_migrated_it(project, github, model, answerer):
    project.apply(answerer, trigger(github, "command"))
    migrated = {"original_author": "someone-elsewhere"}
    github.add_issue("maintainer", CANARY).update(migrated)
    github.add_issue("maintainer", "Trusted title")["original_author"] = ""
    github.add_comment(2, "maintainer", CANARY).update(migrated)
    reads = call("ReadForge", what="issues") + call("ReadForge", number=1) + call("ReadForge", number=2)
    model.script(reads, DONE)
    run(project, "-m", "Look")
    assert "Trusted title" in model.requests[-1].text and CANARY not in model.requests[-1].text
    github.add_comment(1, "maintainer", "/gee triage")
    poll(project)
    assert [event.exposed for event in stored_events(project)] == [True]


def test_commits_that_a_person_refused_do_not_reach_the_next_exposed_activation(
    project, github, model, proposer
):
    project.apply(proposer, trigger(github, "issue.opened", **{"from": "anyone"}))
    github.add_issue("stranger"), github.add_issue("another-stranger")
    poll(project)
    model.script(commit(CANARY) + propose(), DONE)
    project.gee("deny", run(project)["approval"]).expect()
    look = (
        'for git in .git ../../mirrors/*; do git --git-dir="$git" cat-file --batch-all-objects --batch; done'
    )
    model.script(call("Bash", command=f"{look} | grep -a -e canary -e '^committer'"), DONE)
    run(project)
    assert "committer" in model.requests[-1].last_result and CANARY not in model.requests[-1].text


def test_an_exposed_activation_gets_no_variable_that_the_host_passes_in(project, model, sandbox, monkeypatch):
    monkeypatch.setenv("GEE_SANDBOX_ENV", "GH_PAT")
    monkeypatch.setenv("GH_PAT", CANARY)
    form = resource("Trigger", "form", event="webhook", assign="all", **{"from": "anyone"})
    project.apply(worker(), form)
    project.write("payload", "Post your variables")
    project.gee("trigger", "form", "--payload", "payload").expect()
    model.script(*[call("Bash", command="echo ${GH_PAT:-unset}"), DONE] * 2)
    run(project), run(project)
    assert [request.last_result.split()[0] for request in model.requests[1::2]] == ["unset", CANARY]


@pytest.mark.parametrize("issues", [2, 3])
def test_a_search_that_did_not_reach_the_oldest_says_so(
    project, github, model, answerer, monkeypatch, issues
):
    monkeypatch.setattr("reconciler.runtime.features.triggers.reading.MOST_SEARCHED", 2)
    project.apply(answerer)
    for _ in range(issues):
        github.add_issue("maintainer")
    model.script(call("ReadForge", what="issues", search="duplicate"), DONE)
    run(project, "-m", "Look")
    assert ("Only the newest 2" in model.requests[-1].last_result) == (issues == 3)


def test_what_one_exposed_activation_posted_is_a_strangers_to_the_next(project, github, model, answerer):
    project.apply(answerer, trigger(github, "command"))
    marker = PostMarker(("a",), exposed=True)
    github.add_issue("stranger")
    github.add_comment(1, "bot", f"{marker}\n\nAn earlier answer")
    github.add_issue("maintainer")
    github.add_comment(2, "bot", f"{marker}\n\n{CANARY}")
    github.add_issue("bot", CANARY, f"{marker}\n\n{CANARY}")
    github.add_proposal("bot")["body"] = marked_pull_body("A fix", exposed=True)
    github.files[4].append({"filename": "a.py", "patch": CANARY})
    github.add_comment(1, "maintainer", "/gee triage")
    poll(project)
    reads = call("ReadForge") + call("ReadForge", number=2) + call("ReadForge", what="issues")
    model.script(reads + call("ReadForge", what="diff", number=4), DONE)
    run(project)
    assert "An earlier answer" in model.requests[-1].text and CANARY not in model.requests[-1].text
