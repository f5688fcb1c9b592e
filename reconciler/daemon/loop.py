"""The loops round the scheduler: a tick, which ends when nothing is due, and the daemon, which goes on."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from reconciler import __version__
from reconciler.actor import Actor
from reconciler.daemon.dispatch import RECHECK, Dispatcher
from reconciler.daemon.executors import Executor, LocalExecutor, Worker
from reconciler.daemon.faults import complain, survived
from reconciler.home.backup import remove_leftovers
from reconciler.home.retention import days_setting
from reconciler.operations.access import scope_of
from reconciler.operations.attention import announce, expect_a_daemon
from reconciler.operations.home import Home
from reconciler.runtime.activation.images import remove_unused_images
from reconciler.runtime.activation.lifecycle import sweep
from reconciler.runtime.host import Host
from reconciler.runtime.notices import send_queued
from reconciler.runtime.scheduler.polling import ForgePolling
from reconciler.runtime.state import hosts
from reconciler.runtime.state.hosts import Presence
from reconciler.runtime.state.retention import drop_old
from reconciler.settings import HostSettings
from reconciler.text import count

log = logging.getLogger(__name__)
PAUSE_SECONDS = 0.25
NOTICE_SECONDS = 1.0
# However many webhooks a forge sends, a repository is looked at no more often than this.
HOOK_SECONDS = 2.0
# Every chore is safe to cut short, so a stop waits no longer than this for a silent forge.
CHORE_GRACE_SECONDS = 5.0
_TELLING = "telling of what needs a person"


@dataclass
class Shutdown:
    """Plain flags, so that a signal handler may set them."""

    draining: bool = False
    interrupting: bool = False


class Chore(NamedTuple):
    name: str
    seconds: float
    do: Callable[[], object]


def tick(host: Host, worker: Worker, shutdown: Shutdown) -> tuple[int, list[str]]:
    """Returns how many it started, and what it could not do.

    Each Gee runs at most once, so short heartbeats cannot keep it going.
    """
    # Made first, so that no slot counts as missed for the time that the forge takes.
    dispatcher, started = Dispatcher(host, LocalExecutor(worker)), set[str]()
    _drop_old_records(host)
    with survived("removing unused images"):
        remove_unused_images(host)
    sweep(host)
    polled = False
    with survived("polling the forge"), closing(ForgePolling(host)) as forge:
        problems = forge.poll(lambda: shutdown.draining)
        for problem in problems:
            log.warning("%s", problem)
        polled = not problems
    try:
        while not shutdown.draining:
            before = worker.load
            jobs = dispatcher.look(passing_over=started)
            started.update(job.gee_uid for job in jobs)
            if not (before or jobs):
                break
            look_by = time.monotonic() + RECHECK.total_seconds()
            while worker.load >= before + len(jobs) and not shutdown.draining and time.monotonic() < look_by:
                time.sleep(0.02)
    finally:
        _drain(worker, shutdown)
    with survived(_TELLING):
        _tell_of_needs(host)
    _send_notices(host, lambda: shutdown.interrupting)
    undone = [f"{name} is held: {reason}" for name, reason in sorted(dispatcher.held.items())]
    if not polled:
        undone.append("the forge could not be polled in full")
    return len(started), undone


def _drop_old_records(host: Host) -> None:
    remove_leftovers(host.home)
    days = days_setting(host.home, host.environ)
    drop_old(host.database, days, host.fleet().settings, host.clock.now())


def _tell_of_needs(host: Host) -> None:
    announce(scope_of(Home.of(host), Actor("the daemon")))


def _send_notices(host: Host, stopping: Callable[[], bool]) -> None:
    for warning in send_queued(host, stopping=stopping):
        complain(warning.summary)


def _drain(worker: Worker, shutdown: Shutdown) -> None:
    worker.stop_accepting()
    if worker.load:
        log.info("stopping: waiting for %s", count(worker.load, "activation"))
    while worker.load:
        if shutdown.interrupting:
            with survived("interrupting"):
                worker.interrupt()
        time.sleep(0.05)
    worker.close()


class Daemon:
    def __init__(self, host: Host, worker: Worker, executor: Executor, shutdown: Shutdown) -> None:
        self._host, self._worker, self._executor, self._shutdown = host, worker, executor, shutdown
        self._dispatcher = Dispatcher(host, executor)
        self._started_at = host.clock.now()
        self._over = threading.Event()
        self._poll_at = 0.0

    def run(self, more: Sequence[Chore] = (), ready: Callable[[], None] = lambda: None) -> None:
        host, forge = self._host, ForgePolling(self._host)
        days_setting(host.home, host.environ).remember()
        beat = host.holder.lease_seconds / 9
        polling = HostSettings(host.environ).forge_poll_seconds
        chores = [
            Chore("saying that it is alive", beat, self._announce),
            Chore("ending lapsed activations", beat, lambda: sweep(host)),
            Chore("sending notices", NOTICE_SECONDS, lambda: _send_notices(host, self._over.is_set)),
            Chore("polling the forge", min(polling, HOOK_SECONDS), lambda: self._poll(forge, polling)),
            Chore("dropping old records", 3600, lambda: _drop_old_records(host)),
            Chore("removing unused images", 600, lambda: remove_unused_images(host)),
            Chore(_TELLING, 60, lambda: _tell_of_needs(host)),
            Chore("dropping old jobs", 60, self._executor.tidy),
            *more,
        ]
        self._announce()
        with survived("putting an acknowledgement aside"):
            expect_a_daemon(host)
        threads = [threading.Thread(target=self._repeat, args=(chore,), daemon=True) for chore in chores]
        try:
            for thread in threads:
                thread.start()
            ready()
            while not self._shutdown.draining:
                with survived("scheduling"):
                    self._dispatcher.poll()
                time.sleep(PAUSE_SECONDS)
        finally:
            self._stop(threads)
            if not any(thread.is_alive() for thread in threads):
                forge.close()

    def _stop(self, threads: Sequence[threading.Thread]) -> None:
        with survived("saying that it stops"):
            self._announce()
        _drain(self._worker, self._shutdown)
        self._over.set()
        deadline = time.monotonic() + CHORE_GRACE_SECONDS
        for thread in threads:
            thread.join(deadline - time.monotonic())
        with survived("saying that it has stopped"), self._host.database.write() as connection:
            hosts.leave(connection, self._host.holder.name)
        log.info("stopped")

    def _repeat(self, chore: Chore) -> None:
        """Each has a thread, so that a slow forge or webhook holds up nothing else."""
        while not self._over.is_set():
            with survived(chore.name):
                chore.do()
            self._over.wait(chore.seconds)

    def _announce(self) -> None:
        holder = self._host.holder
        state: hosts.State = "stopping" if self._shutdown.draining else "running"
        times = self._started_at, self._dispatcher.watching_since
        with self._host.database.write() as connection:
            presence = Presence(holder.name, os.getpid(), __version__, state, *times)
            hosts.announce(connection, presence, holder.lease_seconds)

    def _poll(self, forge: ForgePolling, interval: float) -> None:
        if time.monotonic() < self._poll_at:
            problems = forge.poll_requested(lambda: self._shutdown.draining)
        else:
            try:
                sweep(self._host)
                problems = forge.poll(lambda: self._shutdown.draining)
            finally:
                self._poll_at = time.monotonic() + interval - forge.spare_seconds
        for problem in problems:
            complain(problem)


@contextmanager
def stopped_by_signals() -> Iterator[Shutdown]:
    """SIGTERM or Ctrl-C drains. SIGQUIT, or Ctrl-C once it is draining, interrupts what is running."""
    shutdown = Shutdown()

    def handle(number: int, _: object) -> None:
        shutdown.interrupting |= number == signal.SIGQUIT or (number == signal.SIGINT and shutdown.draining)
        shutdown.draining = True

    numbers = (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)
    in_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handle) for number in numbers if in_main}
    try:
        yield shutdown
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
