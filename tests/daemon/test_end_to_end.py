"""From a committed Objective to a merged fix, with a real Gitea and a real daemon."""

import json

from tests.support.activations import objective, worker
from tests.support.daemons import DaemonProcess, history, states
from tests.support.gitea import eventually, shared_gitea
from tests.support.model import say
from tests.support.pulls import commit, propose


def test_one_worker_of_three_takes_an_objective_through_review_to_a_merge(
    project, model, sandbox, monkeypatch
):
    gitea = shared_gitea()
    for name, value in gitea.user("bot").env.items():
        monkeypatch.setenv(name, value)
    code, manifests = gitea.repo({"app.py": "41\n"}), gitea.repo()

    def merge_and_sync(name, document):
        manifests.commit({f"manifests/{name}.yaml": json.dumps(document)})
        project.gee("sync", manifests.url, "--once").expect()

    def progress():
        return project.gee("objective", "-o", "json").json[0]["status"]

    def settled(activations):
        eventually(lambda: [one.status for one in history(project)] == ["done"] * activations, "a result")

    waking = {"worker_mode": True, "pr_workflow": "draft", "heartbeat_interval_seconds": 1}
    merge_and_sync("pool", worker("worker", autonomous=waking, repos=[code.url], replicas=3))
    model.script(
        commit("42"), propose(), say("Proposed."), commit("43"), propose(body="Now 43."), say("Done.")
    )
    with DaemonProcess(project, GEE_FORGE_POLL_SECONDS="1") as daemon:
        daemon.says("revision 1, with 3 Gees")
        assert (model.requests, set(states(project).values())) == ([], {"idle"})

        merge_and_sync("task", objective(claim="one", assign={"gees": ["worker"]}))
        settled(1)
        (pull,) = code.pulls()
        branch = pull["head"]["ref"]
        assert (pull["title"], branch, progress()) == ("WIP: Answer 42", "gee/worker-1/fix-it", "in_progress")
        assert "fix-it" in pull["body"] and "$" in pull["body"]

        code.comment(1, "Make it 43, please.")
        settled(2)
        assert "Make it 43, please." in model.requests[-1].opening
        assert (code.read("app.py", branch), len(code.api("GET", "/pulls/1/commits"))) == ("43\n", 2)

        code.merge(1)
        eventually(lambda: progress() == "done", "the merge to close the objective")
        assert set(states(project).values()) == {"idle"}
        daemon.stop()
    assert [(one.gee_name, one.trigger) for one in history(project)] == [
        ("worker-1", "objective"),
        ("worker-1", "review"),
    ]
    assert (len(model.requests), len(code.pulls()), code.read("app.py")) == (6, 1, "43\n")
