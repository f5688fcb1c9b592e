"""Two daemon processes on one home and one real Postgres, with a real Gitea."""

import signal
import threading
from collections import Counter

import pytest

from tests.support.activations import fleet, objective, trail, worker
from tests.support.daemons import DaemonProcess, beating, history, states
from tests.support.gitea import eventually, shared_gitea
from tests.support.model import by_turn, say
from tests.support.project import team
from tests.support.pulls import BRANCH, commit, propose

DONE = say("Done.")
LEASE = {"GEE_LEASE_SECONDS": "8"}
# A reply costs $0.002, and a call that is cut off counts as $1.60.
MODELS = {"sonnet": {"id": "house-model", "usd_per_mtok": {"input": 0, "output": 100}}}


def hosts(project):
    return {one["name"]: one for one in project.gee("daemon", "status", "-o", "json").expect().json["hosts"]}


def runs(project, name="fixer"):
    return [(one.host, one.status) for one in history(project) if one.gee_name == name]


@pytest.mark.usefixtures("postgres", "sandbox")
def test_a_freeze_past_the_lease_and_a_kill_double_nothing(project, model, monkeypatch):
    gitea = shared_gitea()
    for name, value in gitea.user("bot").env.items():
        monkeypatch.setenv(name, value)
    repo, thaw, never = gitea.repo({"app.py": "41\n"}), threading.Event(), threading.Event()
    waking = {"pr_workflow": "draft", "worker_mode": True, "heartbeat_interval_seconds": 3600}
    documents = [
        fleet(models=MODELS, max_concurrent_activations=3),
        worker(autonomous=waking, repos=[repo.url]),
        objective(claim="one", assign={"gees": ["fixer"]}),
    ]
    project.apply(*documents)
    # The frozen host is about to be told to open a pull request, and the killed one has just opened it.
    model.script(commit("stale"), propose("Stale", objective="").but(hold=thaw))
    model.script(commit(), propose(), DONE.but(hold=never))

    with DaemonProcess(project, "alpha", **LEASE) as alpha:
        model.wait_for_requests(2)
        alpha.signal(signal.SIGSTOP)
        thaw.set()
        with DaemonProcess(project, "beta", **LEASE) as beta:
            model.wait_for_requests(5)
            assert runs(project) == [("alpha", "interrupted"), ("beta", "running")]
            assert {name: (one["state"], one["running"]) for name, one in hosts(project).items()} == {
                "alpha": ("silent", []),
                "beta": ("running", ["fixer"]),
            }
            alpha.signal(signal.SIGCONT)
            alpha.says("interrupted")
            eventually(lambda: hosts(project)["alpha"]["state"] == "running", "alpha to rejoin")
            assert [call["tool"] for call in trail(project, "call")] == ["Bash", "Bash", "OpenPullRequest"]

            # Both hosts draw on one pool, which holds ten replies.
            model.route(lambda request: "You are spender" in request.system, DONE.but(output_tokens=1000))
            spenders = beating("spender", {"heartbeat_interval_seconds": 1}, replicas=4)
            project.apply(*documents, spenders, team("dev", gees=["spender"], shared_max_cost_usd_per_day=1))
            eventually(lambda: Counter(states(project).values())["limited"] == 4, "the pool to run dry")

            project.gee("comms", "send", "fixer", "Is it proposed?").expect()
            model.script(then=by_turn(commit() + propose(), DONE))
            beta.kill()
        eventually(lambda: runs(project)[-1] == ("alpha", "done"), "alpha to take over")
        alpha.stop()

    assert runs(project) == [("alpha", "interrupted"), ("beta", "interrupted"), ("alpha", "done")]
    assert [(pull["head"]["ref"], repo.read("app.py", BRANCH)) for pull in repo.pulls()] == [(BRANCH, "42\n")]
    assert len(repo.api("GET", "/branches")) == 2

    everything = history(project)
    assert {one.host for one in everything if one.gee_name != "fixer"} == {"alpha", "beta"}
    assert [bool(one.slot) for one in everything if one.gee_name == "fixer"] == [True, False, False]
    asked = [request for request in model.requests if "You are spender" in request.system]
    # The last reply can be cut to what the pool has left, and its activation is then `stopped`.
    entries = project.gee("logs", "--tail", 10_000, "-o", "json").expect().json
    paid = {entry["activation"] for entry in entries if entry.get("purpose") == "activation"}
    slots = {(one.gee_uid, one.slot) for one in everything if one.id in paid and one.gee_name != "fixer"}
    assert len(slots) == sum(request.turn == 0 for request in asked)
    assert 9_000 < sum(min(request["max_tokens"], 1000) for request in asked) <= 10_000
    for one in everything:
        assert sum(other.started_at <= one.started_at < other.ended_at for other in everything) <= 3
