"""What tests of scheduling share: ticks, states, and daemons in a thread or as a process."""

import os
import signal
import threading
from contextlib import contextmanager, suppress

from reconciler.daemon.executors import LocalExecutor, Worker
from reconciler.daemon.loop import Daemon, Shutdown
from reconciler.runtime.host import open_host
from reconciler.runtime.state import activations
from tests.support.activations import talker
from tests.support.forks import start_gee
from tests.support.gitea import eventually

HOURLY = {"heartbeat_interval_seconds": 3600}
WORKER = {"worker_mode": True, "heartbeat_interval_seconds": 600}


def beating(name="fixer", /, autonomous=HOURLY, runtime=None, **spec):
    """A Gee with a heartbeat, and no sandbox to start."""
    document = talker(name, autonomous=autonomous, **spec)
    document["spec"]["runtime"] |= runtime or {}
    return document


def tick(project):
    """Each Gee that ran, with what woke it."""
    ticked = project.gee("tick", "-o", "json")
    unfinished = any(ran["status"] not in ("done", "waiting") for ran in ticked.json)
    refusal = ticked.err.partition("error: ")[2]
    undone = any(words in refusal for words in (" is held: ", "could not be polled", "finished, but "))
    return {ran["gee"]: ran["trigger"] for ran in ticked.expect(2 if unfinished or undone else 0).json}


def status(project, name="fixer"):
    (found,) = project.gee("status", name, "-o", "json").expect().json
    return found


def states(project):
    return {gee["name"]: gee["state"] for gee in project.gee("status", "-o", "json").expect().json}


def history(project):
    """Every activation, oldest first. Leases follow the real clock, which never stands still."""
    with open_host(project.home) as host, host.database.read() as connection:
        found = activations.with_status(connection, *activations.Status.__args__)
    return sorted(found, key=lambda one: (one.started_at, one.lease_until))


@contextmanager
def daemon_thread(project):
    """Yields its Shutdown. On leaving, it drains."""
    shutdown, ready = Shutdown(), threading.Event()
    with open_host(project.home) as host:
        worker = Worker(host)
        daemon = Daemon(host, worker, LocalExecutor(worker), shutdown)
        thread = threading.Thread(target=daemon.run, args=((), ready.set), daemon=True)
        thread.start()
        assert ready.wait(60)
        try:
            yield shutdown
        except BaseException:
            shutdown.interrupting = True
            raise
        finally:
            shutdown.draining = True
            thread.join(60)
        assert not thread.is_alive()


class DaemonProcess:
    """`gee daemon start --foreground`, in a process group of its own."""

    def __init__(self, project, name="alpha", arguments=("daemon", "start", "--foreground"), **env):
        self.name, self._log = name, project.root.parent / f"{name}.log"
        environ = {**os.environ, "GEE_HOST_NAME": name, **env}
        with open(os.devnull) as nothing, self._log.open("w") as log:
            self.process = start_gee(arguments, environ, nothing.fileno(), log.fileno())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(f"--- {self.name}\n{self.log}")

    @property
    def log(self):
        return self._log.read_text()

    def says(self, text):
        eventually(lambda: text in self.log or self.process.poll() is not None, f"{self.name} to say {text}")
        assert text in self.log

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self):
        if self.process.poll() is None:
            self.signal(signal.SIGKILL)
            self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0 and "internal error" not in self.log, self.log
