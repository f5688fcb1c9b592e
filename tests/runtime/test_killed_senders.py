"""A notice whose sender died may have arrived, so it is not sent again."""

import pytest

from reconciler.runtime import notices
from reconciler.runtime.host import open_host
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pauses import EVERYONE
from tests.support.activations import fleet, talker, trail


class Killed(BaseException):
    pass


def _die(*arguments):
    raise Killed


def _queued(host, source):
    with host.database.write() as connection:
        notices.queue_notice(connection, host, source, "failure", "It broke")
    list(notices.send_queued(host))


def _at_once(host, source):
    gee = host.fleet().gee("fixer")
    source = source._replace(gee_uid=gee.uid, gee_name=gee.name)
    notices.send_result(host, source, host.fleet().settings.notify, "It broke")


@pytest.mark.parametrize("send", [_queued, _at_once])
def test_a_notice_is_not_repeated_after_its_sender_dies(project, webhook, clock, monkeypatch, send):
    project.apply(fleet(notify=[{"url": {"secret": "hook"}}]), talker())
    with open_host(project.home) as host:
        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(notices, "_settle", _die)
            send(host, Source(EVERYONE, EVERYONE, "", 1))
        for _ in range(2):
            clock.advance(minutes=10)
            list(notices.send_queued(host))
    assert len(webhook.posts) == 1
    (warning,) = trail(project, "warning")
    assert "died while it was sending this: It broke" in warning["summary"]
