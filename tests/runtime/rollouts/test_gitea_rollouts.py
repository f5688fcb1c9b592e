"""Rollouts on a real Gitea, where people merge changes and answer the work."""

import json

import pytest

from reconciler import api
from reconciler.forge.records import Item
from tests.support.activations import fleet, worker
from tests.support.daemons import daemon_thread
from tests.support.forge_sites import GiteaSite
from tests.support.gitea import eventually, shared_gitea
from tests.support.model import by_turn, call, say
from tests.support.project import limits, resource
from tests.support.pulls import Desk, commit, propose


@pytest.fixture
def gitea(sandbox, monkeypatch):
    for name, value in {**shared_gitea().user("bot").env, "GEE_FORGE_POLL_SECONDS": "1"}.items():
        monkeypatch.setenv(name, value)
    return shared_gitea()


def test_a_harmful_prompt_is_undone_and_its_correction_is_promoted(project, model, gitea, webhook):
    site = GiteaSite(gitea)

    def manifests(prompt, *others, **shared):
        triager = worker(
            "triager",
            instructions=prompt,
            rollout={"share": 50, "outcomes": 6},
            repos=[site.url],
            forge=["label"],
            forge_labels=["Bug"],
            autonomous={"worker_mode": True, "delivery_channels": []},
            guardrails=limits(max_activations_per_hour=100),
            runtime={"reflection": "off"},
        )
        triage = resource(
            "Trigger",
            "triage",
            event="issue.opened",
            repos=[site.url],
            assign={"gees": ["triager"]},
            max_per_hour=100,
        )
        documents = triager, triage, fleet(notify=[{"url": {"secret": "hook"}}], **shared), *others
        return {"manifests/fleet.yaml": "\n---\n".join(map(json.dumps, documents))}

    def merge(branch, files):
        repo.commit(files, branch=branch, start="main")
        repo.merge(repo.open_pull(branch))
        return project.gee("sync", repo.url, "--once").expect()

    def triaged(issues):
        """Each new issue, with the version that labelled it."""
        wanted = {f"{site.name}#{site.open_issue().number}" for _ in range(issues)}

        def finished():
            done = [ran for ran in api.activations(status="done") if ran.item in wanted]
            return len(done) == issues and done

        found = eventually(finished, "the triager", 90)
        return {Item(int(ran.item.partition("#")[2]), False): ran.version for ran in found}

    def standing():
        (found,) = api.rollout_status("triager")
        return found.state, found.version, found.previous

    def notices():
        return [post["text"] for post in webhook.posts if post["event"] == "rollout"]

    model.script(then=by_turn(call("Label", labels=["Bug"]), say("Done.")))
    repo = gitea.repo(manifests("Label what is a bug."), private=False)
    repo.add_collaborator(gitea.user("bot"))
    project.gee("sync", repo.url, "--once").expect()
    with daemon_thread(project):
        merge("harmful", manifests("Call everything a bug."))
        issues = triaged(10)
        assert sorted(issues.values()) == [1] * 5 + [2] * 5
        assert sum("Call everything" in asked.system for asked in model.requests if not asked.results) == 5
        for item, version in issues.items():
            site.unlabel(item, "Bug") if version == 2 else site.close(item)
        (notice,) = eventually(notices, "the notice", 120)
        assert "Version 2 of triager was undone" in notice and standing() == ("undone", 2, 1)
        assert "version 2: 0 accepted, 5 rejected; version 1: 5 accepted, 0 rejected" in notice

        analyst = worker("analyst", level="none")
        synced = merge("unrelated", manifests("Call everything a bug.", analyst, guidance="Be brief."))
        assert "triager is not running what git declares" in synced.err
        assert set(triaged(2).values()) == {1} and standing() == ("undone", 3, 1)

        synced = merge("corrected", manifests("Label only crashes as bugs.", analyst, guidance="Be brief."))
        assert "not running" not in synced.err and standing() == ("canary", 4, 1)
        for item in triaged(12):
            site.close(item)
        eventually(lambda: len(notices()) == 2, "the promotion", 120)
        assert "Version 4 of triager was promoted" in notices()[1] and standing() == ("stable", 4, 1)


def test_a_review_is_answered_by_the_version_that_opened_the_pull_request(project, model, gitea):
    desk = Desk(project, model, gitea.repo({"app.py": "41\n"}))
    desk.apply(instructions="Prompt A.", rollout={})
    desk.work(commit() + propose())
    for prompt in "BC":
        desk.apply(instructions=f"Prompt {prompt}.", rollout={})
        api.rollout_promote("fixer")
    desk.repo.review(1, "Nearly.", event="REQUEST_CHANGES")
    assert desk.would_wake()
    desk.work()
    assert "Nearly." in desk.opening and "Prompt A." in model.requests[-1].system
    assert [ran.version for ran in api.activations()] == [1, 1]
