"""The daemon's chores, one at a time and without threads, in a process that can be killed."""

from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, replace

from reconciler.daemon.dispatch import Dispatcher
from reconciler.runtime.activation.execution import execute
from reconciler.runtime.activation.lifecycle import sweep
from reconciler.runtime.notices import send_queued
from reconciler.runtime.scheduler.polling import ForgePolling
from reconciler.runtime.scheduler.starting import start
from reconciler.runtime.state import activations


class Killed(BaseException):
    pass


@dataclass
class Fuse:
    """Something that is to happen once the daemon has passed so many boundaries."""

    boundaries: int
    fire: Callable[[], None]
    only_in_activations: bool = True


class _MortalDatabase:
    def __init__(self, database, daemon):
        self._database, self._daemon = database, daemon

    def __getattr__(self, name):
        return getattr(self._database, name)

    def write(self):
        self._daemon.reach_boundary()
        return self._database.write()


class Daemon:
    """It is also the dispatcher's `Executor`."""

    def __init__(self, world, host):
        self._world, self._host = world, replace(host, database=_MortalDatabase(host.database, self))
        self.pid = 0
        self.fuses = []
        self._second = Dispatcher(replace(host), self)
        """Another daemon's, with its own idea of the revision. It is never killed, and shares the workers."""
        self.restart()

    def restart(self):
        self.pid += 1
        self._is_dead, self.tickets = False, []
        self._dispatcher, self._polling = Dispatcher(self._host, self), ForgePolling(self._host)

    def die(self):
        self._is_dead = True

    def reach_boundary(self):
        """Before each transaction, and on both sides of each request. A dead process gets past none."""
        for fuse in [] if self._is_dead else list(self.fuses):
            # What one fuse sets off has boundaries too, at which another may have fired.
            if fuse in self.fuses and (self._world.running or not fuse.only_in_activations):
                fuse.boundaries -= 1
                if fuse.boundaries < 0:
                    self.fuses.remove(fuse)
                    fuse.fire()
        if self._is_dead:
            raise Killed

    @contextmanager
    def _restarted_if_killed(self):
        try:
            yield
        except Killed:
            self._world.killed(self.tickets)
            self.restart()

    def poll(self):
        with self._restarted_if_killed():
            self._world.polled(self._polling.poll())

    def send_notices(self):
        with self._restarted_if_killed():
            list(send_queued(self._host))

    def let_second_look(self):
        """In the middle of an activation, what it starts runs afterwards."""
        self._second.poll() if self.tickets else self.work(self._second)

    def work(self, dispatcher=None):
        """Start whatever is due, and run each to its end or its next approval."""
        with self._restarted_if_killed():
            sweep(self._host)
            (dispatcher or self._dispatcher).poll()
            self._world.is_at_rest = not self.tickets
            while self.tickets:
                with self._world.watching(self.tickets[0]):
                    self._world.ended(execute(self._host, self.tickets[0]))
                del self.tickets[0]

    def submit(self, job):
        if ticket := start(self._host, job):
            self.tickets.append(ticket)
            self._world.admitted(ticket, at_once=len(self.tickets) - self._has_just_ended())
        return ticket is not None

    def _has_just_ended(self):
        """A second daemon can come between an activation's last transaction and the return of `execute`."""
        if not (running := self._world.running):
            return False
        with self._host.database.read() as connection:
            return activations.get(connection, running.lease.activation_id).status != "running"

    def queued(self):
        return ()
