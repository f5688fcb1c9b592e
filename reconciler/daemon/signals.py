"""Stopping `tick` or the daemon with a signal."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from reconciler.daemon.loop import Shutdown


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
