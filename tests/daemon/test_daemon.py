"""The daemon's loop, in a thread, on a clock that the test moves."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from reconciler.daemon import dispatch, loop
from reconciler.daemon.dispatch import Dispatcher
from reconciler.daemon.drift_watch import DriftWatch
from reconciler.daemon.executors import LocalExecutor, Worker
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.starting import Job, start
from tests.support.activations import admitted, fleet, objective, talker
from tests.support.daemons import beating, daemon_thread, history, status, tick
from tests.support.gitea import eventually
from tests.support.model import say
from tests.support.project import team

DONE = say("Done.")


@pytest.fixture(autouse=True)
def quick(monkeypatch, clock):
    monkeypatch.setattr(loop, "PAUSE_SECONDS", 0.02)


def ended(project, number):
    return eventually(
        lambda: sum(bool(one.ended_at) for one in history(project)) >= number, "activations to end"
    )


def test_two_daemons_and_three_ticks_make_one_activation_and_the_next_slot_runs(
    project, model, clock, database_url
):
    slow = threading.Event()
    model.script(DONE.but(hold=slow), then=DONE)
    project.apply(beating(autonomous={"heartbeat_interval_seconds": 60}))
    with daemon_thread(project), daemon_thread(project):
        model.wait_for_requests(1)
        for _ in range(3):
            clock.advance(minutes=1)
            assert tick(project) == {}
        assert (len(history(project)), status(project)["state"]) == (1, "running")
        slow.set()
        ended(project, 2)
        clock.advance(minutes=1)
        ended(project, 3)
    assert [one.slot[11:16] for one in history(project)] == ["12:00", "12:03", "12:04"]


def test_no_gee_starves_and_a_wait_for_room_is_no_missed_run(project, model, clock):
    def four_minutes(_):
        clock.advance(minutes=4)
        return DONE

    model.script(then=four_minutes)
    eager = beating("eager", {"heartbeat_interval_seconds": 1}, replicas=3)
    project.apply(
        fleet(max_concurrent_activations=1), eager, beating("rare", runtime={"missed_runs": "skip"})
    )
    clock.advance(hours=-1)
    project.gee("pause", "eager").expect()
    tick(project)
    clock.advance(minutes=56)
    project.gee("resume", "eager").expect()
    with daemon_thread(project):
        ended(project, 8)
    turn = ["eager-1", "eager-2", "eager-3"]
    assert [one.gee_name for one in history(project)][:8] == ["rare", *turn, "rare", *turn]


@pytest.mark.parametrize("slots", [1, 3])
def test_more_gees_buy_an_owning_team_no_more_slots(project, monkeypatch, slots):
    class Holding:
        """It keeps each job until the test ends it."""

        def __init__(self):
            self.jobs = []

        def submit(self, job):
            self.jobs.append(job)
            return True

        def queued(self):
            return {job.gee_uid for job in self.jobs}

    teams = [team(name, owns=name, shared_max_cost_usd_per_day=5) for name in ("big", "small")]
    for name, replicas in (("big", 9), ("small", 2)):
        document = beating(name, replicas=replicas)
        del document["spec"]["runtime"]
        project.declare(document, path=f"manifests/{name}/gees.yaml")
    monkeypatch.setattr(dispatch, "obstacle_here", lambda *_: "")  # Nothing is run, so no sandbox is needed.
    project.apply(fleet(max_concurrent_activations=slots), *teams, beating("unowned", replicas=2))
    executor, done = Holding(), []
    with open_host(project.home) as host:
        dispatcher = Dispatcher(host, executor)
        for _ in range(7):
            dispatcher.look(passing_over=[job.gee_uid for job in done])
            done.append(executor.jobs.pop(0))
    assert [job.gee_name.partition("-")[0] for job in done] == [*["big", "small", "unowned"] * 2, "big"]


def test_a_daemon_that_was_suspended_has_missed_its_slots(project, model, clock):
    model.script(then=DONE)
    project.apply(beating(), beating("skipper", runtime={"missed_runs": "skip"}))
    tick(project)
    with open_host(project.home) as host, closing(Worker(host)) as worker:
        scheduler = Dispatcher(host, LocalExecutor(worker))
        assert scheduler.look() == []
        clock.advance(minutes=90)
        assert [job.gee_name for job in scheduler.look()] == ["fixer"]


def test_a_job_that_finds_the_room_taken_starts_nothing_and_keeps_its_slot(project, model, clock):
    project.apply(fleet(max_concurrent_activations=1), beating(), talker("other"))
    with open_host(project.home) as host:
        admitted(host, "other")
        assert start(host, Job(host.fleet().gee("fixer").uid, "fixer", clock.now())) is None
    assert (status(project)["state"], len(history(project))) == ("due", 1)


def test_an_idle_daemon_does_not_look_but_each_kind_of_news_reaches_it(project, model, monkeypatch):
    looks, polls, look, poll = [], [], Dispatcher.look, Dispatcher.poll
    monkeypatch.setattr(Dispatcher, "look", lambda self: looks.append(look(self)))
    monkeypatch.setattr(Dispatcher, "poll", lambda self: polls.append(poll(self)))

    def polled(times):
        wanted = len(polls) + times
        eventually(lambda: len(polls) >= wanted, "the daemon to poll")
        return len(looks)

    model.script(then=DONE)
    project.apply(talker())
    news = [
        lambda: project.apply(talker(), objective()),
        lambda: project.gee("comms", "send", "fixer", "Hello").expect(),
        lambda: project.gee("objective", "create", "More", "--assign", "all").expect(),
        lambda: project.gee("objective", "update", "fix-it", "--status", "open").expect(),
    ]
    with daemon_thread(project):
        for number, tell in enumerate(news, 1):
            assert polled(3) == polled(3)
            tell()
            ended(project, number)
    assert [one.trigger for one in history(project)] == ["objective", "message", "objective", "objective"]


def test_a_cancel_is_final_and_an_interruption_is_taken_up_again(project, model):
    model.script(then=DONE.but(hold=threading.Event()))
    project.apply(talker(), objective())
    with daemon_thread(project) as shutdown:
        model.wait_for_requests(1)
        assert "Cancelled activation" in project.gee("cancel", "fixer").expect().out
        ended(project, 1)
        assert status(project)["state"] == "idle"
        project.gee("comms", "send", "fixer", "Hello").expect()
        model.wait_for_requests(2)
        shutdown.interrupting = True
    model.script(then=DONE)
    assert tick(project) == {"fixer": "message"}
    assert [one.status for one in history(project)] == ["cancelled", "interrupted", "done"]
    assert "no activation" in project.gee("cancel", "fixer").expect().out


def test_a_rename_waits_for_the_running_activation_and_lets_no_other_start(project, model, clock):
    slow = threading.Event()
    model.script(DONE.but(hold=slow), then=DONE)
    project.apply(beating())
    project.declare(beating("mender", metadata={"renamed_from": "fixer"}))
    with daemon_thread(project), ThreadPoolExecutor() as pool:
        model.wait_for_requests(1)
        applying = pool.submit(project.gee, "apply")
        eventually((project.home / ".reconciler/moving").exists, "the apply to announce itself")
        clock.advance(hours=1)
        with pytest.raises(TimeoutError):
            applying.result(0.5)
        slow.set()
        assert "Waiting for the running activation of fixer" in applying.result().expect().err
        clock.advance(seconds=1)  # It may have seen the new revision with the notice still up.
        ended(project, 2)
    assert [(one.gee_name, one.status) for one in history(project)] == [("fixer", "done"), ("mender", "done")]
    assert len(list((project.home / "modes/mender/output").glob("*.md"))) == 2
    assert not (project.home / "modes/fixer").exists()


def test_drift_is_reported_once_and_other_spacing_is_none(project, model, webhook):
    project.apply(fleet(notify=[{"url": {"secret": "hook"}}]), talker(instructions="Be brief."))
    folder = project.home / "modes/fixer"
    with open_host(project.home) as host:
        watch = DriftWatch(host)
        (folder / "mode.json").write_text((folder / "mode.json").read_text().replace("\n", "\n "))
        watch.check()
        assert webhook.posts == []
        (folder / "instructions.md").write_text("Ramble.")
        watch.check()
        DriftWatch(host).check()
    tick(project)
    assert [(post["event"], "Gee/fixer" in post["text"]) for post in webhook.posts] == [("drift", True)]
    assert (folder / "instructions.md").read_text() == "Ramble."
