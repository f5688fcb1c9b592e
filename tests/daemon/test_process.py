"""The daemon as a process of its own."""

import json
import os
import pty
import shlex
import signal
import subprocess
import sys
import threading
from configparser import ConfigParser
from contextlib import suppress

import pytest

from reconciler.daemon.faults import complain
from reconciler.operations import log_output
from reconciler.runtime.activation.readiness import NotAdmitted
from reconciler.runtime.gee_code_daemon import is_daemon_command
from reconciler.runtime.host import open_host
from tests.support.activations import admitted, objective, output_folder, talker, trail, worker
from tests.support.daemons import DaemonProcess, beating, history, status, tick
from tests.support.gitea import eventually
from tests.support.model import API_KEY, call, say
from tests.support.project import GEE, REPOSITORY

DONE = say("Done.")


def test_it_starts_in_the_background_refuses_a_second_and_drains(project, model):
    slow = threading.Event()
    model.script(DONE.but(hold=slow))
    project.apply(beating())
    started = project.process("daemon", "start", "-o", "json").expect().json
    try:
        model.wait_for_requests(1)
        shown = project.gee("daemon", "status", "-o", "json").expect().json
        assert (shown["pid"], shown["hosts"][0]["running"]) == (started["pid"], ["fixer"])
        for flags in ([], ["--foreground"]):
            assert f"as process {started['pid']}" in project.gee("daemon", "start", *flags).expect(2).err
        with subprocess.Popen([*GEE, "daemon", "stop"], stdout=subprocess.PIPE) as stopping:
            eventually(lambda: "stopping" in project.gee("status").out, "the daemon to drain")
            assert stopping.poll() is None
            slow.set()
        assert stopping.returncode == 0
    finally:
        assert "No daemon" in project.gee("daemon", "stop", "--now").expect().out
    assert [one.status for one in history(project)] == ["done"]
    assert project.gee("daemon", "status", "-o", "json").json == {
        "running": False,
        "pid": None,
        "hosts": [],
        "sync": None,
    }
    with open(started["log"]) as file:
        assert "started: heartbeat" in (log := file.read()) and API_KEY not in log


def test_a_start_that_fails_says_why(project):
    assert "nothing has been applied" in project.gee("daemon", "start").expect(2).err
    assert not project.home.exists()
    project.apply(beating())
    assert "did not start: ANTHROPIC_API_KEY is not set" in project.gee("daemon", "start").expect(2).err


def test_a_kill_loses_no_record_and_replays_no_command(project, model, sandbox, monkeypatch):
    unit = ConfigParser()
    unit.read(REPOSITORY / "contrib/systemd/gee-daemon.service")
    monkeypatch.setenv("GEE_HOST_NAME", "alpha")
    model.script(call("Bash", command="echo once >> effects && sleep 600"), then=DONE)
    project.apply(worker(autonomous={"heartbeat_interval_seconds": 3600}), objective())
    effects = output_folder(project) / "effects"
    with DaemonProcess(project, arguments=shlex.split(unit["Service"]["ExecStart"])[1:]):
        eventually(effects.exists, "the command to run")
    shown = project.gee("daemon", "status", "-o", "json").json
    assert (shown["running"], shown["hosts"][0]["state"]) == (False, "silent")
    assert (status(project)["last_result"]["status"], tick(project)) == (
        "interrupted",
        {"fixer": "objective"},
    )
    assert (effects.read_text(), len(trail(project, "call"))) == ("once\n", 1)
    assert "Bash echo once >> effects" in model.requests[-1].opening.partition("# Left unfinished")[2]
    assert [bool(one.slot) for one in history(project)] == [True, False]


def test_it_refuses_beside_the_daemon_of_gee_code(project, model, tmp_path):
    project.apply(talker())
    program = tmp_path / "gee-code"
    program.write_text("print(flush=True); input()")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, program, "daemon", "start"], **pipes) as theirs:
        theirs.stdout.readline()
        for command in (["daemon", "start", "--foreground"], ["tick"]):
            assert f"(process {theirs.pid})" in project.gee(*command).expect(2).err
        theirs.communicate(b"\n")
    project.gee("tick").expect()


@pytest.mark.parametrize(
    ("command", "counts"),
    [
        ("/opt/bin/gee-code daemon start --foreground", True),
        ("python3.12 -u -m gee_code.daemon", True),
        ("gee-code daemon status", False),
        ("gee-code --mode analyst", False),
        ("grep gee-code daemon", False),
        ("python -m reconciler daemon start --home /home/me/.gee-code", False),
    ],
)
def test_which_commands_are_that_daemon(command, counts):
    assert is_daemon_command(command.split()) is counts


def test_watching_redraws_at_a_terminal_and_ends_on_ctrl_c(project):
    project.apply(beating(replicas=30))
    ours, theirs = pty.openpty()
    env, seen = {**os.environ, "LINES": "12", "NO_COLOR": "1"}, bytearray()
    # A shell's background job, which this test may be, passes on that Ctrl-C is ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*GEE, "status", "--watch"], stdout=theirs, env=env) as watching:
        signal.signal(signal.SIGINT, before)
        os.close(theirs)
        try:
            eventually(lambda: seen.extend(os.read(ours, 65536)) or b"30 due" in seen, "the first frame")
            project.gee("pause", "--all").expect()
            eventually(lambda: seen.extend(os.read(ours, 65536)) or b"30 paused" in seen, "a later frame")
        finally:
            watching.send_signal(signal.SIGINT)
            with suppress(OSError):  # It cannot end while its terminal is full.
                while os.read(ours, 65536):
                    pass
    os.close(ours)
    frame = seen.split(b"\x1b[H")[1]
    assert (watching.returncode, frame.count(b"\n"), b"more Gees" in frame) == (0, 11, True)


def test_the_log_turns_over_and_holds_no_secret_or_escape(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", API_KEY)
    monkeypatch.setattr(log_output, "LOG_BYTES", 200)
    with log_output.logging_to(tmp_path / "log"):
        for number in [*range(20), 19]:
            complain(f"{number} {API_KEY} \x1b[2J")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["log", "log.1", "log.2", "log.3"]
    assert (tmp_path / "log").read_text().count("warning: 19 [masked] \\x1b[2J\n") == 1


def test_an_apply_that_was_killed_as_it_waited_holds_no_gee_back(project):
    project.apply(beating())
    with open_host(project.home) as host:
        admitted(host)
        project.declare(beating("mender", metadata={"renamed_from": "fixer"}))
        with subprocess.Popen([*GEE, "apply"], stderr=subprocess.PIPE) as applying:
            assert b"Waiting for the running activation" in applying.stderr.readline()
            with pytest.raises(NotAdmitted, match="renaming or removing"):
                admitted(host)
            applying.kill()
        with pytest.raises(NotAdmitted, match="already running"):
            admitted(host)


def test_a_rename_where_nothing_ever_ran_imports_no_database(project):
    project.apply(talker())
    project.declare(talker("mender", metadata={"renamed_from": "fixer"}))
    result = project.process("apply", "-o", "json", env={"PYTHONPROFILEIMPORTTIME": "1"}).expect()
    assert json.loads(result.out)["changes"][0]["action"] == "rename"
    assert "pydantic" in result.err and "sqlalchemy" not in result.err
