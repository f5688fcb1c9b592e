"""Notices through Apprise, and choosing them by channel."""

import email
from email import policy

import pytest
from aiosmtpd.controller import Controller

from tests.support.activations import fleet, run, talker, trail
from tests.support.console import free_port
from tests.support.model import call, error, say
from tests.support.project import limits

MAIL = {"channel": "email", "url": {"secret": "mail"}}


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


@pytest.fixture
def mailbox(monkeypatch):
    server = Controller(received := Mailbox(), hostname="127.0.0.1", port=free_port())
    server.start()
    people = "from=gee@example.com&to=ops@example.com&format=text"
    monkeypatch.setenv("GEE_SECRET_MAIL", f"mailto://127.0.0.1:{server.port}?{people}")
    yield received
    server.stop()


def test_mail_reaches_an_smtp_server_and_counts_against_its_limit(project, model, mailbox, webhook):
    gee = talker(autonomous={"delivery_channels": ["email"]}, guardrails=limits(max_emails_per_activation=1))
    project.apply(fleet(notify=[MAIL, {"url": {"secret": "hook"}}]), gee)
    urgent = call(
        "SendNotification", channel="email", subject="Disk\nBcc: x@example.com", message="It is <full>."
    )
    model.script(urgent, urgent, say("Done."))
    run(project, code=2)
    ((recipients, mail),) = mailbox
    assert recipients == ["ops@example.com"] and mail["subject"].startswith("fixer says [email]: Disk")
    assert "It is <full>." in mail.get_content() and not webhook.posts
    assert "max_emails_per_activation allows 1 email" in model.requests[-1].last_result
    assert "not delivered to email" in str(trail(project))

    model.script(say("All well."))
    run(project)
    assert "All well." in mailbox[-1][1].get_content()


def test_gees_own_notices_are_mailed_whatever_the_limit(project, model, mailbox):
    project.apply(fleet(notify=[MAIL]), talker(guardrails=limits(max_emails_per_activation=0)))
    model.script(error(400, "no good"))
    run(project, code=2)
    assert "no good" in mailbox[0][1].get_content()


def test_a_chat_service_gets_no_mention_and_no_disguised_link(project, model, webhook, monkeypatch):
    monkeypatch.setenv("GEE_SECRET_CHAT", webhook.url.replace("http://", "json://"))
    project.apply(fleet(notify=[{"channel": "chat", "url": {"secret": "chat"}}]), talker())
    model.script(
        call("SendNotification", channel="chat", message="@everyone <!here> [a](b) a@b.c"), say("Done.")
    )
    run(project)
    assert (
        webhook.posts[0]["message"] == "fixer says [chat]:\n@\u200beveryone <\u200b!here> [a]\u200b(b) a@b.c"
    )


@pytest.mark.parametrize(
    ("address", "said"), [("syslog://", "syslog is no network service"), ("nope://canary", "Apprise knows")]
)
def test_an_address_that_is_no_network_service_is_refused(project, model, monkeypatch, address, said):
    monkeypatch.setenv("GEE_SECRET_MAIL", address)
    project.apply(fleet(notify=[MAIL]), talker())
    model.script(call("SendNotification", message="Hello", channel="email"), say("Done."))
    run(project)
    assert said in model.requests[-1].last_result and "canary" not in str(trail(project))
