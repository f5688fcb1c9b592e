"""Results, alerts and questions reach the people that they are for, and only those."""

import json
import socket

import pytest
import requests

from reconciler.resources.specs import FleetSpec
from reconciler.runtime import apprise_notices
from reconciler.runtime.notices import fitted
from tests.support.activations import Webhook, fleet, objective, run, talker
from tests.support.daemons import beating, status, tick
from tests.support.model import call, error, say
from tests.support.project import limits, resource

HOOK = {"url": {"secret": "hook"}}
TO_WEBHOOK = {"delivery_channels": ["webhook"]}


def texts(webhook, event):
    return [post["text"] for post in webhook.posts if post["event"] == event]


def mend(webhook, clock):
    webhook.status = 200
    webhook.posts.clear()
    clock.advance(minutes=20)


@pytest.mark.parametrize(
    ("channel", "reached"),
    [("finance", ["finance"]), ("", ["hook"]), ("Finance", []), ("webhook", []), ("audit", [])],
)
def test_a_notification_goes_to_exactly_its_channel(project, model, webhook, monkeypatch, channel, reached):
    names = ("finance", "customers", "audit")
    with Webhook() as finance, Webhook() as customers:
        for name, server in zip(names, (finance, customers, customers), strict=True):
            monkeypatch.setenv(f"GEE_SECRET_{name.upper()}", server.url)
        entries = [{"channel": name, "url": {"secret": name}} for name in names]
        entries[-1]["gees"] = {"gees": ["other"]}
        project.apply(fleet(notify=[HOOK, *entries]), talker(), talker("other"))
        model.script(call("SendNotification", message="Payroll", channel=channel), say("Done."))
        run(project)
    servers = {"hook": webhook, "finance": finance, "customers": customers}
    assert [name for name, server in servers.items() if server.posts] == reached
    assert all("channel" not in post for post in finance.posts)
    if not reached:
        assert "give channel 'customers' or channel 'finance' or no channel" in model.requests[-1].last_result


def test_no_channel_is_refused_before_approval_if_every_entry_has_one(project, model, webhook):
    project.apply(fleet(notify=[HOOK | {"channel": "finance"}]), talker(level="supervised"))
    model.script(call("SendNotification", message="Payroll"), say("Done."))
    assert run(project)["status"] == "done" and not webhook.posts
    assert "nothing was sent" in model.requests[-1].last_result


def test_a_result_that_did_not_arrive_fails_the_run_and_is_sent_later(
    project, model, webhook, clock, database_url
):
    project.apply(fleet(notify=[HOOK]), talker(autonomous=TO_WEBHOOK))
    model.script(call("SendNotification", message="Halfway"), say("Sales rose."))
    webhook.status = 503
    ran = run(project, code=2)
    assert ran["status"] == "done" and "answered 503" in ran["reason"]
    assert "Do not send it again" in model.requests[-1].last_result
    for expected in (["fixer says:\nHalfway", "fixer has finished:\nSales rose."], []):
        mend(webhook, clock)
        assert tick(project) == {}
        assert [post["text"] for post in webhook.posts] == expected


def test_a_waiting_result_does_not_follow_its_webhook_to_another_channel(project, model, webhook, clock):
    project.apply(fleet(notify=[HOOK]), talker(autonomous=TO_WEBHOOK))
    model.script(say("Private."))
    webhook.status = 503
    run(project, code=2)
    project.apply(fleet(notify=[HOOK | {"channel": "customers"}]), talker())
    mend(webhook, clock)
    tick(project)
    assert not webhook.posts


@pytest.mark.parametrize(("channels", "code"), [(["nowhere"], 2), (["file", "nowhere"], 0)])
def test_a_channel_that_fails_for_good_is_a_problem(project, model, webhook, channels, code):
    project.apply(fleet(notify=[HOOK]), talker(autonomous={"delivery_channels": channels}))
    model.script(say("Sales rose."))
    run(project, code=code)
    assert "not delivered to nowhere" in str(status(project)["problems"])
    assert bool(texts(webhook, "failure")) == bool(code)


def test_mail_that_waits_for_its_secret_counts_against_the_limit(project, model):
    project.apply(fleet(notify=[HOOK]), talker(guardrails=limits(max_emails_per_activation=0)))
    model.script(call("SendNotification", message="Hello"), say("Done."))
    run(project)
    assert "allows 0 emails" in model.requests[-1].last_result


def test_the_stored_order_of_entries_does_not_depend_on_sync_being_a_default():
    spelled = HOOK | {"channel": "a", "events": ["approval", "budget", "drift", "failure", "held", "result"]}
    entries = FleetSpec.model_validate({"notify": [spelled, HOOK | {"channel": "A"}]}).notify
    assert [entry.channel for entry in entries] == ["A", "a"]


def test_a_blocked_objective_is_told_once_with_its_question(project, model, webhook):
    project.apply(fleet(notify=[HOOK]), talker(), objective("sales", assign={"gees": ["fixer"]}))
    blocking = call("UpdateObjective", objective="sales", status="blocked", note="Which currency?")
    model.script(
        blocking + call("UpdateObjective", objective="sales", status="in_progress") + blocking, say(".")
    )
    run(project)
    model.script(blocking, say("Still."))
    run(project)
    (told,) = texts(webhook, "failure")
    assert told.startswith("fixer is blocked on sales") and told.endswith("Which currency?")


def test_an_event_that_is_given_up_is_told(project, model, webhook):
    alerts = resource("Trigger", "alerts", event="webhook", assign={"gees": ["fixer"]})
    project.apply(fleet(notify=[HOOK]), talker(autonomous={"max_actions_per_activation": 1}), alerts)
    project.gee("trigger", "alerts").expect()
    model.script(then=call("Remember", text="A fact"))
    run(project, code=2)
    assert "fixer is blocked on alerts" in texts(webhook, "failure")[-1]


def test_tick_exits_2_if_any_activation_fails(project, model):
    project.apply(beating("first"), beating("second"))
    model.script(error(400), say("Fine."))
    ticked = project.gee("tick", "-o", "json").expect(2)
    assert (
        sorted(ran["status"] for ran in ticked.json) == ["done", "failed"] and "did not finish" in ticked.err
    )


def test_tick_exits_2_for_as_long_as_a_due_gee_is_held(project, model):
    project.apply(fleet(credentials={"KEY": {"secret": "absent"}}), beating("first"))
    for _ in range(2):
        assert "first is held" in project.gee("tick").expect(2).err


@pytest.mark.parametrize(
    ("text", "most", "link", "expected"),
    [
        ("short", 5, "L", "short"),
        ("abcdefgh", 7, "", "abcd..."),
        ("a\nLINK\nbcdefghij", 12, "LINK", "a\nLINK\nbc..."),
        ("abcdefghij\nLINK\nk", 12, "LINK", "abcd...\nLINK"),
        ("abcdefghij\nLINK", 6, "LINK", "LINK"),
        ("😀" * 4, 6, "", "😀..."),
    ],
)
def test_a_cut_text_keeps_its_link(text, most, link, expected):
    assert fitted(text, most, link) == expected


@pytest.mark.parametrize(
    ("address", "longest"),
    [
        (f"discord://{'1' * 24}/{'t' * 64}", 2000),
        (f"pover://{'u' * 30}@{'t' * 30}", 1024),
        (f"twilio://AC{'0' * 32}:{'a' * 32}@+15555550100/+15555550101", 1600),
    ],
)
def test_a_long_approval_fits_its_service(project, model, webhook, monkeypatch, address, longest):
    """The service's own plugin builds the request, which is then sent to the loopback webhook."""
    real, bodies = requests.Session.request, []

    def redirected(session, method, url, data=None, **options):
        bodies.append(
            json.loads(data)["content"] if isinstance(data, str) else data.get("Body") or data["message"]
        )
        return real(session, method, webhook.url, json={})

    monkeypatch.setattr(requests.Session, "request", redirected)
    monkeypatch.setenv("GEE_SECRET_HOOK", address)
    monkeypatch.setenv("GEE_PUBLIC_URL", "https://gee.example.com")
    project.apply(fleet(notify=[HOOK]), talker(level="supervised"))
    model.script(call("SendNotification", message="word " * 500))
    approval = run(project)["approval"]
    (body,) = bodies
    assert longest - 10 < len(body) <= longest and f"https://gee.example.com/approvals/{approval}" in body


@pytest.mark.parametrize(("answer", "outcome"), [(200, "taken"), (503, "unsent"), (500, "unknown")])
def test_apprise_says_unsent_only_if_nothing_arrived(webhook, answer, outcome):
    webhook.status = answer
    assert apprise_notices.send(webhook.url.replace("http", "json"), "Hello", fitted) == outcome


@pytest.mark.parametrize("form", ["json://127.0.0.1:{}", "mailto://127.0.0.1:{}?from=a@example.com"])
def test_a_service_that_is_down_is_retried(form):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert apprise_notices.send(form.format(closed.getsockname()[1]), "Hello", fitted) == "unsent"


def test_a_message_that_the_model_refuses_is_singled_out_and_dismissed(project, model, webhook):
    project.apply(fleet(notify=[HOOK]), talker())
    for text in ("Before.", "<bad>", "After."):
        project.gee("comms", "send", "fixer", text, "--type=request").expect()
    done = say("Done.")
    model.script(then=lambda request: done.but(stop_reason="refusal") if "<bad>" in request.opening else done)
    for code in (2, 0, 2):
        run(project, code=code)
    assert "was dismissed" in str(status(project)["problems"]) and "was dismissed" in str(webhook.posts)
    run(project)
    assert "After." in model.requests[-1].opening


def test_a_message_that_the_gee_cannot_afford_is_cut(project, model):
    project.apply(talker(guardrails=limits(max_cost_usd_per_activation=0.08)))
    project.gee("comms", "send", "fixer", "😀" * 7900).expect()
    model.script(then=say("Done."))
    run(project, code=2)
    run(project)
    assert "The rest is left out" in model.requests[-1].opening
