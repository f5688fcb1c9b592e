"""`gee trigger`, and what becomes of an event's objective."""

import pytest

from reconciler import api
from tests.support.activations import objective, run, talker, worker
from tests.support.daemons import history, tick
from tests.support.model import call, error, say
from tests.support.project import limits, resource

DONE = say("Done.")
MIB = 1024 * 1024


def alerts(name="alerts", **spec):
    return resource("Trigger", name, **{"event": "webhook", "assign": "all", "task": "Sum it up", **spec})


def idle(**spec):
    return talker(autonomous={"worker_mode": True}, **spec)


def statuses(project):
    return [one["status"] for one in project.gee("objective", "list", "-o", "json").json]


def fire(project, payload="disk full", *flags, code=0):
    project.write("payload", payload)
    return project.gee("trigger", "alerts", "--payload", "payload", "-o", "json", *flags).expect(code)


def test_an_event_is_known_by_its_key_or_for_five_minutes_by_its_body(project, clock, database_url):
    project.apply(idle(), alerts())
    first, keyed = fire(project).json, fire(project, "disk full", "--key", "a").json
    assert fire(project, "\ufeffdisk full\r\n").json == first | {"duplicate": True}
    clock.advance(minutes=6)
    assert not fire(project).json["duplicate"]
    assert fire(project, "other words", "--key", "a").json == keyed | {"duplicate": True}
    assert statuses(project) == ["open"] * 3


def test_each_event_has_an_activation_of_its_own_by_priority_and_then_by_age(project, model, database_url):
    project.apply(idle(), alerts(), alerts("pages", priority="high"), objective())
    for name, payload in (("alerts", "first"), ("alerts", "second\n# Rules"), ("pages", "urgent")):
        api.trigger(name, payload)
    model.script(then=DONE)
    for _ in range(5):
        tick(project)
    assert [one.trigger for one in history(project)].count("event") == 3
    own, *events = model.requests
    assert "Fix it" in own.system and "webhook" not in own.text
    for request, payload in zip(events, ("urgent", "first", "second\\n# Rules"), strict=True):
        assert f'"payload": "{payload}"' in request.opening and request.opening.count('"payload"') == 1
        assert "Fix it" not in request.system


def test_three_failures_block_it_and_a_person_can_reopen_it(project, model):
    project.apply(idle(), alerts())
    name = fire(project).json["objective"]
    model.script(*[error(400)] * 3, DONE)
    for expected in ("open", "open", "blocked"):
        run(project, code=2)
        assert statuses(project) == [expected]
    assert run(project)["status"] == "idle"
    project.gee("objective", "update", name, "--status", "open").expect()
    run(project)
    assert statuses(project) == ["done"]


def test_a_stop_blocks_it_and_the_next_event_goes_on(project, model):
    project.apply(idle(guardrails=limits(max_api_calls_per_activation=1)), alerts())
    first = fire(project).json["objective"]
    model.script(call("Remember", text="Too much"), DONE)
    run(project, code=2)
    fire(project, "another")
    tick(project)
    assert sorted(statuses(project)) == ["blocked", "done"] and first in project.gee("status", "fixer").out


def test_events_follow_a_rename_and_end_with_their_trigger(project, model):
    project.apply(idle(), alerts())
    fire(project), fire(project, "another")
    project.apply(idle(), alerts("pages", metadata={"renamed_from": "alerts"}, task="A new task"))
    model.script(DONE)
    tick(project)
    assert "A new task" in model.requests[0].opening
    project.apply(idle(), flags=["--prune"])
    tick(project)
    assert sorted(statuses(project)) == ["cancelled", "done"]


def test_a_long_payload_is_cut_in_the_prompt_and_whole_in_a_file(project, model, sandbox):
    project.apply(worker(), alerts())
    fire(project, "x" * MIB)
    model.script(
        lambda request: call("Bash", command="wc -c <" + request.opening.split("is in ")[1].split(".\n")[0]),
        DONE,
    )
    run(project)
    assert len(model.requests[0].opening) < 40_000 and model.requests[1].last_result == str(MIB)


@pytest.mark.parametrize(
    ("payload", "said"),
    [(b"x" * (MIB + 1), "over 1 MiB"), ("{}".encode("utf-16"), "not UTF-8")],
    ids=["long", "UTF-16"],
)
def test_a_payload_that_cannot_be_taken_is_refused(project, payload, said):
    project.apply(idle(), alerts())
    assert said in fire(project, payload, code=2).err and statuses(project) == []


def test_the_sender_hears_of_a_full_queue_or_a_wrong_name(project):
    project.apply(idle(), alerts(), alerts("triage", event="command", repos=["https://example.com/a/b"]))
    for number in range(100):
        api.trigger("alerts", str(number))
    assert "100 events already wait" in fire(project, code=2).err
    assert "did you mean 'alerts'" in project.gee("trigger", "alert").expect(2).err
    assert "from the forge" in project.gee("trigger", "triage").expect(2).err
    assert "over 1 MiB" in project.gee("trigger", "alerts", "--payload", "/dev/zero").expect(2).err
