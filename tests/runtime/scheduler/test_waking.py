"""Objectives, messages and approvals wake Gees."""

import pytest

from tests.support.activations import fleet, objective, run, talker
from tests.support.daemons import WORKER, beating, history, states, status, tick
from tests.support.model import by_turn, call, error, say

DONE = say("Done.")
FINISH = by_turn(call("UpdateObjective", objective="fix-it", status="done"), DONE)
pytestmark = pytest.mark.usefixtures("clock")


def pool(replicas=3):
    return talker("worker", autonomous={"worker_mode": True}, replicas=replicas)


def listed(project):
    return project.gee("objective", "-o", "json").expect().json


def test_each_objective_for_one_wakes_one_worker(project, model, database_url):
    model.script(then=DONE)
    project.apply(pool(), objective(claim="one"), objective("other", claim="one"))
    assert sorted(states(project).values()) == ["due", "due", "idle"]
    assert (tick(project), tick(project)) == ({"worker-1": "objective", "worker-2": "objective"}, {})
    assert sorted(one["claimed_by"] for one in listed(project)) == ["worker-1", "worker-2"]
    project.gee("objective", "create", "Sweep up", "--assign", "worker").expect()
    assert len(tick(project)) == 3


def test_a_claim_passes_over_those_who_cannot_start_and_goes_with_its_gee(project, model):
    model.script(then=by_turn(call("UpdateObjective", objective="fix-it", note="Begun."), DONE))
    project.apply(pool(), objective(claim="one"))
    project.gee("pause", "worker-1").expect()
    (project.home / "modes/worker-2/guardrails.json").write_text("{}")
    assert (tick(project), tick(project)) == ({"worker-3": "objective"}, {})
    assert status(project, "worker-3")["reason"] == (
        'objective "fix-it" is unfinished, and nothing is scheduled to resume the work;'
        " run `gee run worker-3`"
    )
    project.apply(pool(2), objective(claim="one"))
    assert tick(project) == {"worker-2": "objective"}
    project.gee("resume", "worker-1").expect()
    project.apply(pool(2), objective(claim="one", assign={"gees": ["worker-1"]}))
    assert (tick(project), listed(project)[0]["claimed_by"]) == ({"worker-1": "objective"}, "worker-1")


def test_a_schedule_reopens_an_objective_once_however_many_slots_passed(project, model, clock, database_url):
    model.script(then=FINISH)
    tokyo, daily = fleet(timezone="Asia/Tokyo"), {"claim": "one", "schedule": "0 9 * * *"}
    project.apply(tokyo, pool(2), objective(**daily))
    assert (len(tick(project)), listed(project)[0]["status"]) == (1, "done")
    clock.advance(hours=11, minutes=59)
    assert tick(project) == {}
    clock.advance(minutes=1)
    assert tick(project) == {"worker-2": "objective"}
    clock.advance(days=3)
    assert (len(tick(project)), tick(project)) == (1, {})
    project.apply(tokyo, pool(2), objective(**daily, closed="done"))
    clock.advance(days=1)
    assert tick(project) == {}


def test_a_blocked_objective_costs_nothing_until_a_person_reopens_it(project, model, clock):
    model.script(then=by_turn(call("UpdateObjective", objective="fix-it", status="blocked"), DONE))
    project.apply(beating(autonomous=WORKER), objective())
    tick(project)
    clock.advance(hours=5)
    assert tick(project) == {} and 'objective "fix-it" is blocked' in status(project)["reason"]
    project.gee("objective", "update", "fix-it", "--status", "open").expect()
    assert tick(project) == {"fixer": "objective"}


def test_wake_ups_coalesce_and_outlive_a_failure(project, model, clock):
    model.script(error(400), then=DONE)
    project.apply(beating(), objective())
    for text in ("One", "Two"):
        project.gee("comms", "send", "fixer", text).expect()
    assert (tick(project), tick(project)) == ({"fixer": "message"}, {})
    clock.advance(minutes=1)
    assert (tick(project), tick(project)) == ({"fixer": "message"}, {})
    assert all(text in model.requests[-1].opening for text in ("One", "Two"))
    assert [one.slot for one in history(project)] == ["2026-03-16T12:00:00Z", None]


def test_two_gees_that_answer_each_other_for_ever_stop(project, model):
    def answer(request):
        other = "bob" if "You are ann" in request.system else "ann"
        return DONE if request.turn else call("SendMessage", to=other, text="And you?")

    model.script(then=answer)
    project.apply(talker("ann"), talker("bob"))
    run(project, name="ann")
    for _ in range(5):
        tick(project)
    assert (len(history(project)), set(states(project).values())) == (4, {"idle"})


def test_four_wait_for_approval_and_a_fifth_still_runs(project, model, webhook, database_url):
    model.script(then=by_turn(call("SendNotification", message="Hello"), DONE))
    settings = fleet(notify=[{"url": {"secret": "hook"}, "events": ["approval", "result"]}])
    project.apply(settings, beating("asker", level="supervised", replicas=4), beating())
    assert len(tick(project)) == 5
    assert sorted(states(project).values()) == ["idle", *["waiting"] * 4]
    assert sorted(post["event"] for post in webhook.posts) == [*["approval"] * 4, "result"]

    ids = {one["gee"]: one["id"] for one in project.gee("approvals", "-o", "json").json}
    project.gee("approve", ids["asker-1"], "--no-resume").expect()
    project.gee("approve", ids["asker-2"], "--no-resume").expect()
    project.gee("pause", "asker-2").expect()
    project.gee("cancel", "asker-3").expect()
    project.apply(settings, beating("asker", level="supervised", replicas=3), beating())
    assert tick(project) == {"asker-1": "heartbeat"}
    ended = {one.gee_name: one.status for one in history(project)}
    assert [ended[f"asker-{n}"] for n in (1, 2, 3, 4)] == ["done", "waiting", "cancelled", "cancelled"]
    assert [post["text"] for post in webhook.posts[5:]] == ["asker-1 says:\nHello"]


def test_a_gee_that_is_only_spoken_to_claims_nothing(project, model):
    model.script(then=DONE)
    project.apply(talker("adviser", level="none"), pool(1), objective(claim="one"))
    run(project, "--message", "Hello", name="adviser")
    assert list(tick(project).values()) == ["objective"]
