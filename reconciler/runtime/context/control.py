"""Whether an activation may go on: its lease, its time limit, and any order to stop."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy import Connection

from reconciler.runtime.context.subject import Subject
from reconciler.runtime.state import activations
from reconciler.runtime.state.activations import Activation, Lease
from reconciler.runtime.stops import AtLimit, Cancelled

Result = TypeVar("Result")


class Control:
    def __init__(self, subject: Subject, lease: Lease, seconds_before: float = 0) -> None:
        self.lease, self._subject = lease, subject
        self._began = time.monotonic() - seconds_before
        self._paused_at: float | None = None
        self._asking = threading.Lock()
        self._interruption: Exception | None = None
        self._stoppers: list[Callable[[], None]] = []

    def seconds(self) -> float:
        """Running time, without the time spent waiting for a person or pulling an image."""
        return (self._paused_at or time.monotonic()) - self._began

    def time_left(self) -> float:
        return max(self._subject.limits.max_seconds_per_activation - self.seconds(), 0)

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        with self._asking:
            self._paused_at = paused_at = time.monotonic()
            try:
                yield
            finally:
                self._began += time.monotonic() - paused_at
                self._paused_at = None

    def check(self) -> None:
        """Raise if the activation must not go on. It costs next to nothing."""
        if self._interruption:
            raise self._interruption
        if not self.time_left():
            most = self._subject.limits.max_seconds_per_activation
            raise AtLimit(f"max_seconds_per_activation allows {most:,} s")

    def wait_for(self, work: Callable[[], Result]) -> Result:
        """For what nothing can interrupt, such as a request. It is left behind if the activation ends."""
        outcome: Future[Result] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        self.check()
        threading.Thread(target=run, daemon=True).start()
        while not wait([outcome], timeout=0.1).done:
            self.check()
        return outcome.result()

    def on_interrupt(self, stop: Callable[[], None]) -> None:
        """For work that cannot call `check`, such as a command in the sandbox."""
        self._stoppers.append(stop)

    def interrupt(self, reason: Exception) -> None:
        """End whatever is running, from another thread."""
        self._interruption = self._interruption or reason
        for stop in self._stoppers:
            stop()

    @contextmanager
    def watched_by(self, look: Callable[[], float]) -> Iterator[None]:
        """Call `look` from a thread. It returns the seconds until its next call, or raises to end work."""
        over = threading.Event()

        def watch() -> None:
            try:
                while not over.wait(look()):
                    pass
            except Exception as reason:
                self.interrupt(reason)

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def fence(self, connection: Connection) -> Activation:
        """Raise unless this process may still act. Call it in the transaction that records the act."""
        activation = activations.check(connection, self.lease)
        if activation.cancelled_by:
            raise Cancelled(f"cancelled by {activation.cancelled_by}")
        return activation

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A write that happens only if this process may still act."""
        with self._subject.host.database.write() as connection:
            self.fence(connection)
            yield connection
