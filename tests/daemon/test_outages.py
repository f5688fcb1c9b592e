"""Whatever is broken, the Gees that do not need it still run."""

import errno
import logging
import os
import socket
import threading

import pytest

from reconciler.daemon import loop
from reconciler.runtime import notices
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.polling import ForgePolling
from reconciler.runtime.state import activations
from tests.support.activations import admitted, fleet, run, talker, trail
from tests.support.daemons import beating, daemon_thread, history, status, tick
from tests.support.gitea import eventually
from tests.support.model import error, say

DONE = say("Done.")
HOOKED = fleet(notify=[{"url": {"secret": "hook"}}])
pytestmark = pytest.mark.usefixtures("clock")


def test_a_file_that_cannot_be_read_holds_only_its_gee(project, model, monkeypatch):
    def guarded(path, *arguments, opened=os.open, **options):
        if str(path).endswith("modes/first/guardrails.json"):  # No mode keeps root out.
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return opened(path, *arguments, **options)

    model.script(then=DONE)
    project.apply(beating("first"), beating("second"))
    monkeypatch.setattr(os, "open", guarded)
    assert tick(project) == {"second": "heartbeat"}
    shown = status(project, "first")
    assert shown["state"] == "held" and shown["reason"].endswith("guardrails.json: Permission denied")


def test_a_damaged_revision_stops_new_work_until_it_is_mended(project, model, clock, caplog):
    model.script(then=DONE)
    project.apply(beating())
    current = project.home / ".reconciler/current.json"
    with daemon_thread(project):
        eventually(lambda: [one.status for one in history(project)] == ["done"], "the first run")
        sound = current.read_bytes()
        current.write_text("{")
        eventually(lambda: f"{current} is damaged" in caplog.text, "a complaint")
        clock.advance(hours=1)
        current.write_bytes(sound)
        model.wait_for_requests(2)


def test_a_silent_webhook_keeps_no_gee_from_starting(project, model, monkeypatch):
    model.script(then=DONE)
    needy = beating("needy", credentials={"TOKEN": {"secret": "absent"}})
    project.apply(HOOKED, needy, talker())
    monkeypatch.setattr(notices, "_TIMEOUT_SECONDS", 600)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        monkeypatch.setenv("GEE_SECRET_HOOK", f"http://127.0.0.1:{silent.getsockname()[1]}/")
        with daemon_thread(project), silent.accept()[0]:
            project.gee("comms", "send", "fixer", "Hello").expect()
            model.wait_for_requests(1)


def test_a_busy_webhook_is_asked_again_and_its_address_is_in_no_log(project, model, webhook, caplog):
    caplog.set_level(logging.INFO, "httpx2")  # As ANTHROPIC_LOG does.
    model.script(then=error(400))
    project.apply(HOOKED, talker())
    for webhook.status, posts in ((500, 1), (429, 4)):
        run(project, code=2)
        assert len(webhook.posts) == posts
    assert webhook.url not in caplog.text


def test_a_lost_process_that_no_webhook_heard_of_says_so(project, model, webhook):
    webhook.status = 500
    project.apply(HOOKED, talker())
    with open_host(project.home) as host:
        lease = admitted(host).lease
        with host.database.write() as connection:
            activations.change(connection, lease.activation_id, lease_until=0)
    assert status(project)["last_result"]["status"] == "interrupted"
    project.gee("tick").expect()
    assert "it answered 500" in trail(project, "warning")[0]["summary"]


def test_a_forge_that_hangs_holds_up_no_stop_and_one_that_talks_nonsense_no_tick(project, model, monkeypatch):
    model.script(then=DONE)
    project.apply(beating(level="none"))
    asked, answered = threading.Event(), threading.Event()
    monkeypatch.setattr(loop, "CHORE_GRACE_SECONDS", 0.5)
    monkeypatch.setattr(ForgePolling, "poll", lambda *_: asked.set() or (answered.wait() and []))
    with daemon_thread(project):
        assert asked.wait(60)
    answered.set()

    monkeypatch.setattr(ForgePolling, "poll", lambda *_: {}["number"])
    project.apply(beating())
    ticked = project.gee("tick", "-o", "json")
    assert (ticked.code, len(ticked.json)) == (2, 1) and "polling the forge" in ticked.err
