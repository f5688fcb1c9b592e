"""Notices wait in the outbox until a process that can send them does."""

import pytest

from reconciler.runtime.host import open_host
from reconciler.runtime.state import activations
from tests.support.activations import admitted, fleet, run, talker, trail
from tests.support.daemons import beating, history, status, tick
from tests.support.model import call, error, say
from tests.support.project import tools

NOTIFY = fleet(notify=[{"url": {"secret": "hook"}}])


@pytest.fixture
def died(project, model):
    """An activation whose process is gone."""
    project.apply(NOTIFY, talker())
    with open_host(project.home) as host:
        lease = admitted(host).lease
        with host.database.write() as connection:
            activations.change(connection, lease.activation_id, lease_until=0)


def test_looking_at_a_dead_activation_does_not_lose_its_alert(project, died, webhook, monkeypatch):
    monkeypatch.delenv("GEE_SECRET_HOOK")
    seen = status(project)
    assert (seen["state"], seen["last_result"]["status"]) == ("idle", "interrupted")
    assert [one.status for one in history(project)] == ["running"]

    monkeypatch.setenv("GEE_SECRET_HOOK", webhook.url)
    tick(project), tick(project)
    assert [post["event"] for post in webhook.posts] == ["failure"]
    assert status(project)["state"] == "idle" and [one.status for one in history(project)] == ["interrupted"]


def test_a_writer_without_the_secret_leaves_the_notice_for_one_with_it(project, died, webhook, monkeypatch):
    monkeypatch.delenv("GEE_SECRET_HOOK")
    tick(project)
    assert "hook" in trail(project, "warning")[0]["summary"]
    monkeypatch.setenv("GEE_SECRET_HOOK", webhook.url)
    tick(project)
    assert [post["event"] for post in webhook.posts] == ["failure"]


@pytest.fixture
def failed(project, model, webhook, clock):
    def fail(status):
        project.apply(NOTIFY, talker())
        model.script(error(400))
        webhook.status = status
        run(project, code=2)
        webhook.posts.clear()

    return fail


def test_a_busy_webhook_gets_the_notice_later_and_once(project, failed, webhook, clock):
    failed(503)
    webhook.status = 200
    tick(project)
    assert webhook.posts == []
    for _ in range(2):
        clock.advance(hours=1)
        tick(project)
    assert [post["event"] for post in webhook.posts] == ["failure"]


@pytest.mark.parametrize("answer", [500, 502, None], ids=["500", "502", "no answer"])
def test_an_alert_that_may_have_arrived_is_sent_again_and_says_so(project, failed, webhook, clock, answer):
    failed(answer)
    webhook.status = 200
    for _ in range(2):
        clock.advance(hours=1)
        tick(project)
    (post,) = webhook.posts
    assert post["text"].startswith("(This may be a repeat.) fixer failed") and post["repeat"] == "1"


@pytest.mark.parametrize(("answer", "repeats"), [(500, ["1", "2", "3", "4"]), (404, [])])
def test_an_alert_is_repeated_only_a_few_times_and_not_if_refused(
    project, failed, webhook, clock, answer, repeats
):
    failed(answer)
    for _ in range(6):
        clock.advance(hours=1)
        tick(project)
    assert [post["repeat"] for post in webhook.posts] == repeats


def test_a_result_that_may_have_arrived_is_not_sent_again(project, model, webhook, clock):
    hook = {"url": {"secret": "hook"}, "events": ["result"]}
    project.apply(fleet(notify=[hook]), talker(autonomous={"delivery_channels": ["webhook"]}))
    model.script(say("Sales rose."))
    webhook.status = 500
    run(project, code=2)
    assert [post["event"] for post in webhook.posts] == ["result"]
    webhook.posts.clear()
    clock.advance(hours=1)
    tick(project)
    assert webhook.posts == []


def test_a_notice_is_given_up_after_a_day(project, failed, webhook, clock):
    failed(503)
    clock.advance(hours=25)
    tick(project)
    assert "the notice is dropped" in trail(project, "warning")[-1]["summary"]
    webhook.posts.clear()
    clock.advance(hours=1)
    tick(project)
    assert webhook.posts == []


def test_an_entry_with_gees_hears_only_of_those(project, model, webhook, monkeypatch):
    monkeypatch.setenv("GEE_PUBLIC_URL", "https://gee.example.com/")
    hook = {"url": {"secret": "hook"}, "gees": {"labels": {"paged": "yes"}}}
    paged = talker("paged", level="supervised", metadata={"labels": {"paged": "yes"}})
    project.apply(fleet(notify=[hook]), paged, talker("quiet", level="supervised"))
    model.script(then=call("Remember", text="A fact"))
    run(project, name="quiet")
    approval = run(project, name="paged")["approval"]
    (post,) = webhook.posts
    assert post["gee"] == "paged" and f"\nhttps://gee.example.com/approvals/{approval}\n" in post["text"]


def test_a_notice_about_many_gees_names_only_those_that_an_entry_hears_of(project, model, webhook):
    hook = {"url": {"secret": "hook"}, "gees": {"gees": ["second"]}}
    project.apply(
        fleet(notify=[hook], credentials={"KEY": {"secret": "absent"}}), beating("first"), beating("second")
    )
    project.gee("tick").expect(2)
    (post,) = webhook.posts
    assert post["gee"] == "second" and post["text"].startswith("second is held")


@pytest.mark.parametrize("events", [None, ["denied"]])
def test_denials_are_told_once_and_only_to_an_entry_that_names_them(project, model, webhook, events):
    hook = {"url": {"secret": "hook"}} | ({"events": events} if events else {})
    project.apply(fleet(notify=[hook]), talker(guardrails=tools("exclude", "Remember")))
    model.script(call("Remember", text="private") + call("Remember", text="again"), say("Done."))
    run(project)
    expected = (
        ["fixer was denied Remember: fixer may not do this: its guardrails deny Remember"] if events else []
    )
    assert [post["text"] for post in webhook.posts] == expected


def test_a_waiting_notice_is_not_sent_to_a_webhook_that_was_taken_away(project, failed, webhook, clock):
    failed(503)
    project.apply(fleet(), talker())
    webhook.status = 200
    clock.advance(minutes=20)
    tick(project)
    assert not webhook.posts
