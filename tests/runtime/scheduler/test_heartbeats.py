"""What a tick starts, on a clock that the test moves."""

import threading
import time

import pytest

from tests.support.activations import fleet, objective, run, talker, trail
from tests.support.daemons import HOURLY, WORKER, beating, history, states, status, tick
from tests.support.model import call, error, say
from tests.support.project import limits, resource, team

DONE = say("Done.")
BEAT = {"fixer": "heartbeat"}
pytestmark = pytest.mark.usefixtures("clock")


def test_an_interval_counts_from_slot_to_slot(project, model, clock, database_url):
    model.script(then=DONE)
    project.apply(beating(), beating("by-hand", level="none"), talker("unscheduled"))
    assert states(project) == {"fixer": "due", "by-hand": "manual", "unscheduled": "idle"}
    assert (tick(project), tick(project)) == (BEAT, {})
    clock.advance(minutes=70)
    assert tick(project) == BEAT
    shown = status(project)
    assert (shown["next_run"], shown["last_result"]["status"]) == ("2026-03-16T14:00:00Z", "done")
    assert shown["spent_today_usd"] == project.gee("usage", "-o", "json").json["total_usd"] > 0
    assert "idle" in (text := project.gee("status", "fixer").expect().out) and "in 50m" in text
    assert "Woken by: heartbeat" in model.requests[-1].opening


def test_cron_wins_and_a_new_line_owes_nothing_from_before(project, model, clock):
    model.script(then=DONE)
    paris = fleet(timezone="Europe/Paris")
    project.apply(paris, beating(autonomous={**HOURLY, "heartbeat_cron": "0 9 * * *"}))
    assert (tick(project), status(project)["next_run"]) == ({}, "2026-03-17T08:00:00Z")
    clock.advance(hours=19)
    project.apply(paris, beating(autonomous={"heartbeat_cron": "0 7 * * *"}))
    assert (tick(project), status(project)["next_run"]) == ({}, "2026-03-18T06:00:00Z")


def test_three_days_of_downtime_bring_one_catch_up_each_within_the_limit(project, model, clock):
    lock, busy, peaks = threading.Lock(), [0], []
    three_at_once = threading.Barrier(3)

    def step(_):
        with lock:
            busy[0] += 1
            peaks.append(busy[0])
            first = len(peaks) <= 3
        three_at_once.wait(60) if first else time.sleep(0.02)
        with lock:
            busy[0] -= 1
        return DONE

    model.script(then=step)
    hourly = {"heartbeat_cron": "0 * * * *"}
    skipper = beating("skipper", hourly, {"missed_runs": "skip"})
    project.apply(fleet(max_concurrent_activations=3), beating(autonomous=hourly, replicas=20), skipper)
    assert tick(project) == {}
    clock.advance(days=3, minutes=20)
    assert (len(tick(project)), tick(project), len(model.requests), max(peaks)) == (20, {}, 20, 3)
    project.gee("pause", "fixer").expect()
    clock.advance(minutes=44)
    assert tick(project) == {"skipper": "heartbeat"}


def test_a_slot_that_passes_in_a_pause_is_missed(project, model, clock):
    model.script(then=DONE)
    project.apply(beating(), beating("skipper", runtime={"missed_runs": "skip"}))
    tick(project)
    project.gee("pause", "--all").expect()
    project.apply(beating(), beating("skipper", runtime={"missed_runs": "skip"}), beating("newcomer"))
    clock.advance(minutes=90)
    assert (tick(project), set(states(project).values())) == ({}, {"paused"})
    assert run(project)["status"] == "done"
    project.gee("resume", "fixer").expect()
    assert tick(project) == BEAT
    project.gee("resume", "--all").expect()
    assert tick(project) == {"newcomer": "heartbeat"}
    assert [len(trail(project, kind)) for kind in ("pause", "resume")] == [1, 2]


@pytest.mark.parametrize(
    "arguments", [["pause"], ["resume", "fixer", "--all"], ["pause", "fixre"], ["status", "x"]]
)
def test_a_wrong_name_changes_nothing(project, arguments):
    project.apply(beating())
    project.gee(*arguments).expect(2)
    assert status(project)["state"] == "due"


def test_the_hourly_limit_delays_a_gee_and_zero_means_never(project, model, clock):
    model.script(then=DONE)
    often = {"heartbeat_interval_seconds": 60}
    twice, never = (limits(max_activations_per_hour=most) for most in (2, 0))
    project.apply(beating(autonomous=often, guardrails=twice), beating("never", often, guardrails=never))
    for _ in range(4):
        tick(project)
        clock.advance(minutes=1)
    assert [one.gee_name for one in history(project)] == ["fixer"] * 2
    assert [
        (status(project, name)["state"], status(project, name)["next_run"]) for name in ("fixer", "never")
    ] == [
        ("limited", "2026-03-16T13:00:00Z"),
        ("limited", None),
    ]
    clock.advance(minutes=56)
    assert tick(project) == BEAT


def test_an_idle_worker_makes_no_call(project, model, clock):
    project.apply(beating(autonomous=WORKER))
    project.gee("comms", "send", "fixer", "Anything new?").expect()
    for _ in range(48):
        assert tick(project) == {}
        clock.advance(minutes=30)
    assert (model.requests, model.side_requests, status(project)["reason"]) == ([], [], "no open objective")

    model.script(then=DONE)
    project.apply(beating(autonomous=WORKER), objective())
    assert (len(tick(project)), tick(project)) == (1, {})
    assert "Anything new?" in model.requests[0].opening
    clock.advance(minutes=10)
    assert tick(project) == BEAT


def test_an_api_that_always_refuses_is_asked_ever_less_often(project, model, clock, webhook):
    model.script(then=error(401, "invalid key"))
    settings = fleet(notify=[{"url": {"secret": "hook"}}])
    project.apply(settings, beating(autonomous={"heartbeat_interval_seconds": 60}))
    for _ in range(20):
        tick(project)
        clock.advance(minutes=1)
    assert [one.started_at.minute for one in history(project)] == [0, 1, 3, 7, 15]
    shown = status(project)
    assert (shown["state"], shown["next_run"]) == ("backoff", "2026-03-16T12:31:00Z")
    assert shown["reason"] == "5 failures in a row: the model's API answered 401: invalid key"
    assert [post["event"] for post in webhook.posts] == ["failure"] * 5

    project.gee("resume", "fixer").expect()
    assert (tick(project), status(project)["state"]) == (BEAT, "backoff")
    model.script(then=DONE)
    clock.advance(seconds=1)
    project.apply(settings, beating(autonomous={"heartbeat_interval_seconds": 1}))
    assert (tick(project), status(project)["state"]) == (BEAT, "idle")


def test_an_empty_pool_is_reported_once_and_waits_for_midnight_or_a_new_cap(project, model, clock, webhook):
    def apply(cap):
        settings = fleet(timezone="Asia/Tokyo", notify=[{"url": {"secret": "hook"}}])
        project.apply(settings, beating(), team("dev", gees=["fixer"], shared_max_cost_usd_per_day=cap))

    model.script(then=DONE)
    apply(0.001)
    for _ in range(3):
        tick(project)
        clock.advance(minutes=59)
    shown = status(project)
    assert (shown["state"], shown["next_run"]) == ("limited", "2026-03-16T15:00:00Z")
    assert "Team/dev" in shown["reason"] and [post["event"] for post in webhook.posts] == ["budget"]
    apply(5)
    assert (tick(project), len(model.requests)) == (BEAT, 1)


def test_a_held_gee_is_reported_once_and_keeps_its_slot(project, model, webhook, monkeypatch):
    model.script(then=DONE)
    needy = beating("needy", credentials={"TOKEN": {"secret": "absent"}}, replicas=2)
    project.apply(fleet(notify=[{"url": {"secret": "hook"}, "events": ["held"]}]), beating(), needy)
    (project.home / "modes/fixer/guardrails.json").write_text("{}")
    assert (tick(project), tick(project), status(project)["state"]) == ({}, {}, "held")
    assert sorted(post["text"].partition(";")[0] for post in webhook.posts) == [
        "fixer is held: guardrails.json fails its hash",
        "needy-1, needy-2 are held: the secret 'absent' has no value on this host",
    ]
    project.apply()
    monkeypatch.setenv("GEE_SECRET_ABSENT", "now-present")
    assert len(tick(project)) == 3


def test_a_tick_needs_a_key_and_sound_settings(project, model, monkeypatch):
    assert "nothing has been applied" in project.gee("tick").expect(2).err
    project.apply(beating())
    for name, value in [("ANTHROPIC_API_KEY", ""), ("GEE_RETENTION_DAYS", "1"), ("GEE_HOST_NAME", "a/b")]:
        with monkeypatch.context() as changed:
            changed.setenv(name, value)
            assert name in project.gee("tick").expect(2).err
    assert history(project) == []


def test_a_notification_names_its_gee_and_stays_text(project, model, webhook):
    sent = call("SendNotification", message="<!channel> disk full", subject="Look\nnow", priority="high")
    model.script(sent, DONE, sent, DONE)
    project.apply(fleet(notify=[{"url": {"secret": "hook"}, "events": ["result"]}]), talker())
    run(project)
    assert [post["text"] for post in webhook.posts] == [
        "fixer says [high]: Look now\n&lt;!channel&gt; disk full"
    ]
    project.apply(fleet(), talker())
    run(project)
    assert "no webhook" in model.requests[-1].last_result


def test_an_objective_may_be_for_an_endeavor_that_no_manifest_declares(project, model):
    project.apply(beating("ann", WORKER, endeavors=["launch"]))
    model.script(then=say("Done."))
    project.gee("objective", "create", "Ship", "--assign", "endeavor:launch", "--claim", "one").expect()
    assert status(project, "ann")["state"] == "due" and tick(project) == {"ann": "objective"}


def test_the_status_of_one_gee_counts_on_its_rivals_rivals(project):
    shared = [
        resource("Objective", name, title=name, priority=priority, claim="one", assign={"gees": gees})
        for name, priority, gees in (("first", "high", ["a", "b"]), ("second", "low", ["b", "c"]))
    ]
    project.apply(*(beating(name, WORKER) for name in "abc"), *shared)
    assert status(project, "c")["state"] == states(project)["c"] == "idle"
