"""Gee-Code's own daemon, when it starts after ours."""

import subprocess
import sys

from tests.support.daemons import beating, daemon_thread, history, status
from tests.support.gitea import eventually
from tests.support.model import say


def test_gees_are_held_while_it_runs(project, model, clock, tmp_path):
    model.script(then=say("Done."))
    project.apply(beating())
    program = tmp_path / "gee-code"
    program.write_text("print(flush=True); input()")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with daemon_thread(project):
        eventually(lambda: [ended.status for ended in history(project)] == ["done"], "the first heartbeat")
        with subprocess.Popen([sys.executable, program, "daemon", "start"], **pipes) as theirs:
            theirs.stdout.readline()
            clock.advance(hours=1)
            eventually(lambda: "Gee-Code's own daemon" in status(project)["reason"], "the Gee to be held")
            assert len(history(project)) == 1
            theirs.communicate(b"\n")
        clock.advance(minutes=2)
        eventually(lambda: len(history(project)) == 2, "the second heartbeat")
