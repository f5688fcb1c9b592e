"""Starts `gee` as a process in a fraction of the time, by asking `fork_server.py` for a fork.

`start_gee` stands in for `Popen`, and `quick_gee` is a program for shells and `subprocess.run`. Tests of
start-up itself, or of what a process inherits (limits, namespaces, closed streams), use `GEE`.

The server takes seconds to start, so only a run with `-n` has one. Otherwise both start `gee` afresh.
This file is also that program, so it imports little.
"""

import json
import os
import select
import signal
import socket
import sys
from contextlib import contextmanager

GEE = [sys.executable, "-m", "reconciler"]
FOLDER_VARIABLE = "TESTS_FORK_SERVER"
PASSED_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def read_at_start_up(env):
    """A fork cannot follow a change to these."""
    return {name: value for name, value in env.items() if name.startswith(("PYTHON", "LANG", "LC_"))}


_START_UP = read_at_start_up(os.environ)


class Fork:
    """A running `gee`, which leads a session of its own. It has the methods of a `Popen`."""

    def __init__(self, address, arguments, env, streams):
        self.args, self.returncode = ["gee", *map(str, arguments)], None
        os.umask(umask := os.umask(0o022))
        request = {"arguments": self.args[1:], "env": dict(env), "cwd": os.getcwd(), "umask": umask}
        self._server = socket.socket(socket.AF_UNIX)
        self._server.connect(address)
        socket.send_fds(self._server, [b"."], streams)
        self._server.sendall(json.dumps(request).encode() + b"\n")
        self.pid = self._read_number()

    def _read_number(self):
        with self._server.makefile("rb", buffering=0) as lines:
            return int(lines.readline())

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._server], [], [], timeout)[0]:
            with self._server:
                self.returncode = self._read_number()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            from subprocess import TimeoutExpired

            raise TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def start_gee(arguments, env, stdin, output):
    """In a session of its own. `stdin` and `output` are file descriptors."""
    if (folder := os.environ.get(FOLDER_VARIABLE)) and read_at_start_up(env) == _START_UP:
        return Fork(f"{folder}/socket", arguments, env, [stdin, output, output])
    from subprocess import Popen

    return Popen(
        [*GEE, *arguments], env=env, stdin=stdin, stdout=output, stderr=output, start_new_session=True
    )


def quick_gee():
    """The path of a program, which ends in `bin/gee`."""
    return f"{os.environ.get(FOLDER_VARIABLE, sys.prefix)}/bin/gee"


def quick_python(code):
    """The start of a command line that runs this code, with gee's modules imported already."""
    return [quick_gee() if FOLDER_VARIABLE in os.environ else sys.executable, "-c", code]


@contextmanager
def fork_server():
    """For the processes that are started meanwhile. A request waits until the server is ready."""
    import shlex
    from pathlib import Path
    from subprocess import PIPE, Popen
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="forks-", dir="/tmp") as folder:  # A socket's path must be short.
        client = [sys.executable, "-IS", __file__, f"{folder}/socket", json.dumps(_START_UP)]
        program = Path(folder, "bin/gee")
        program.parent.mkdir()
        program.write_text(f'#!/bin/sh\nexec {shlex.join(client)} "$@"\n')
        program.chmod(0o755)
        with socket.create_server(f"{folder}/socket", family=socket.AF_UNIX) as listener:
            server = Popen(
                [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), str(listener.fileno())],
                cwd=folder,
                env={"PATH": os.defpath, "HOME": folder, **_START_UP},
                pass_fds=[listener.fileno()],
                start_new_session=True,
                # Python remembers whether it can seek in a stream, and a fork's may be pipes.
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
            )
        os.environ[FOLDER_VARIABLE] = folder
        try:
            yield
        finally:
            sys.stderr.write(server.communicate()[1].decode())


def _stand_in(address, start_up, *arguments):
    if read_at_start_up(os.environ) != json.loads(start_up):
        program = [sys.executable] if arguments[:1] == ("-c",) else GEE
        os.execv(program[0], [*program, *arguments])
    fork = Fork(address, arguments, os.environ, [0, 1, 2])
    for number in PASSED_SIGNALS:
        signal.signal(number, lambda number, _: os.kill(fork.pid, number))
    status = fork.wait()
    if status < 0:
        if -status in PASSED_SIGNALS:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)


if __name__ == "__main__":
    _stand_in(*sys.argv[1:])
