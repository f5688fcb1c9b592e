"""Where jobs run. The scheduler knows only the interface."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Protocol

from reconciler.daemon.faults import survived
from reconciler.runtime.activation.admission import Ticket
from reconciler.runtime.activation.execution import Outcome, execute
from reconciler.runtime.activation.lifecycle import close
from reconciler.runtime.host import Host
from reconciler.runtime.scheduler.starting import Job, start
from reconciler.runtime.state import activations
from reconciler.runtime.state.activations import Fenced
from reconciler.runtime.workspace.folders import set_aside_if_held

log = logging.getLogger(__name__)
# The Fleet's limit is the real bound, and a thread is only made when all the others are busy.
_MOST_THREADS = 10_000


class Executor(Protocol):
    def submit(self, job: Job) -> bool:
        """False if the job is already known to have come to nothing."""

    def queued(self) -> Collection[str]:
        """The uids of the Gees whose jobs have not been taken up yet."""

    def tidy(self) -> None:
        """Forget old jobs."""

    def close(self) -> None:
        """Called once nothing runs on this host."""


class Worker:
    """Runs activations in this process, for whichever executor."""

    def __init__(self, host: Host, ended: Callable[[Ticket, Outcome], None] = lambda *_: None) -> None:
        self._host, self._ended = host, ended
        self._pool = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="activation")
        self._tickets: dict[str, Ticket] = {}
        self._starting = threading.Lock()
        self._accepting = True
        self.outcomes = Counter[str]()

    @property
    def load(self) -> int:
        return len(self._tickets)

    @property
    def accepting(self) -> bool:
        return self._accepting

    def take(self, job: Job) -> bool:
        """Returns as soon as the activation has begun, or has turned out not to be due."""
        with self._starting:
            ticket = start(self._host, job) if self._accepting else None
            if ticket:
                self._tickets[ticket.lease.token] = ticket
                self._pool.submit(self._run, ticket)
        return ticket is not None

    def _run(self, ticket: Ticket) -> None:
        about = f"{ticket.gee.name} {ticket.lease.activation_id}"
        try:
            with survived(about):
                log.info("%s %s: %s", about, "resumed" if ticket.saved else "started", ticket.wake.trigger)
                if aside := set_aside_if_held(self._host.home, ticket.gee.uid):
                    log.warning("%s starts afresh: another process holds its files, now in %s", about, aside)
                outcome = execute(self._host, ticket)
                self.outcomes[outcome.status] += 1
                log.info("%s %s", about, ": ".join(filter(None, (outcome.status, outcome.reason))))
                self._ended(ticket, outcome)
        finally:
            del self._tickets[ticket.lease.token]

    def stop_accepting(self) -> None:
        with self._starting:
            self._accepting = False

    def interrupt(self) -> None:
        """Take their leases away, which ends them within a second. What woke them will wake them again."""
        host = self._host
        with host.database.write() as connection:
            for ticket in list(self._tickets.values()):
                with suppress(Fenced):
                    activation, now = activations.check(connection, ticket.lease), host.clock.now()
                    ended = activation.cut_short("its daemon was stopped", now)
                    close(connection, activation, ended.status, ended.reason, now)

    def close(self) -> None:
        self._pool.shutdown()


class LocalExecutor:
    """One machine: a job goes straight to this process's threads."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def submit(self, job: Job) -> bool:
        return self._worker.take(job)

    def queued(self) -> Collection[str]:
        return ()

    def tidy(self) -> None:
        pass

    def close(self) -> None:
        pass
