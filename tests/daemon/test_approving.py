"""Beside a daemon, a decision is only recorded, and the command follows what the daemon does with it."""

import os
import threading

import pytest

from reconciler import api
from reconciler.operations.observer import Observer
from reconciler.runtime.host import open_host
from reconciler.runtime.state import hosts
from tests.support.activations import fleet, objective, run, talker
from tests.support.daemons import DaemonProcess, daemon_thread, history, status
from tests.support.gitea import eventually
from tests.support.model import call, error, say

NOTE = call("UpdateObjective", objective="fix-it", note="Begun.")
CAREFUL = talker(level="supervised")


@pytest.fixture
def waiting(project, model):
    def start(*replies, others=()):
        model.script(NOTE, *replies)
        project.apply(CAREFUL, objective(assign={"gees": ["fixer"]}), *others)
        return run(project)["approval"]

    return start


class Person(Observer):
    def __init__(self, on_waiting=lambda: None):
        self.told, self._on_waiting = [], on_waiting

    def ask(self, call):
        return "approve"

    def waiting(self, reason):
        self.told.append(reason)
        self._on_waiting()


def announce(project, lease_seconds):
    """A daemon that never gets round to anything."""
    with open_host(project.home) as host, host.database.write() as connection:
        now = host.clock.now()
        hosts.announce(
            connection, hosts.Presence("far", os.getpid(), "1", "running", now, now), lease_seconds
        )


def test_the_daemon_does_the_work_and_the_command_shows_it(project, waiting, monkeypatch):
    approval = waiting(NOTE, say("All\ndone."), NOTE, error(400))
    with DaemonProcess(project) as daemon:
        eventually(lambda: project.gee("daemon", "status", "-o", "json").json["hosts"], "the daemon")
        key = os.environ["ANTHROPIC_API_KEY"]
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        again = project.gee("approve", approval, "-o", "json").expect().json
        assert (again["status"], again["decided"]["id"]) == ("waiting", approval)
        shown = project.gee("deny", again["approval"]).expect()
        assert shown.out == "All\ndone.\n" and "[fixer] end: done" in shown.err

        monkeypatch.setenv("ANTHROPIC_API_KEY", key)
        assert "fixer did not finish" in project.gee("approve", run(project)["approval"]).expect(2).err
        assert {one.pid for one in history(project)} == {daemon.process.pid}


def test_it_waits_for_room_and_puts_later_calls_to_the_person(project, model, waiting):
    hold = threading.Event()
    others = fleet(max_concurrent_activations=1), talker("busy")
    approval = waiting(say("Slow.").but(hold=hold), NOTE, say("Done."), others=others)
    project.gee("comms", "send", "busy", "Work").expect()
    with daemon_thread(project):
        eventually(lambda: len(model.requests) == 2, "the fleet to be full")
        person = Person(hold.set)
        result = api.approve(approval, observer=person).run
        hold.set()
    assert (result.status, result.result) == ("done", "Done.")
    assert "max_concurrent_activations" in person.told[0]


def test_a_paused_gee_keeps_the_decision_for_later(project, waiting):
    approval = waiting(say("Done."))
    project.gee("pause", "fixer").expect()
    with daemon_thread(project):
        assert "`gee resume fixer`" in project.gee("approve", approval).expect().err
        assert status(project)["state"] == "paused"
        project.gee("resume", "fixer").expect()
        eventually(lambda: history(project)[0].status == "done", "the activation")


def test_the_work_is_not_taken_over_from_a_daemon_that_goes_silent(project, waiting):
    approval = waiting()
    announce(project, 600)
    decided = api.approve(approval, observer=Person(lambda: announce(project, -1)))
    assert (decided.activation_status, decided.run) == ("waiting", None)
    assert "the daemon has stopped" in decided.not_resumed


def test_ctrl_c_ends_only_the_following(project, waiting, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    approval = waiting()
    announce(project, 600)
    monkeypatch.setattr("reconciler.runtime.clock.Clock.sleep", interrupt)
    assert "`gee cancel fixer`" in project.gee("approve", approval).expect(130).err
    assert history(project)[0].status == "waiting"
