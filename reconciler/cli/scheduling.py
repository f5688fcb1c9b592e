"""What `tick` and the daemon share as processes: signals, the log, and the checks before they start."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

from reconciler.operations.drift_watch import CHECK_SECONDS, DriftWatch
from reconciler.runtime.clock import stamp
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.daemon import Chore, Daemon, Shutdown
from reconciler.runtime.scheduler.executors import LocalExecutor, Worker
from reconciler.runtime.scheduler.process import DaemonProcess
from reconciler.runtime.scheduler.rival import refuse_beside_gee_code
from reconciler.runtime.workspace.secrets import host_masker
from reconciler.text import visible, visible_lines

LOG_BYTES = 5 * 2**20
OLD_LOGS = 3


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        mask = host_masker(os.environ)
        level = "warning: " if record.levelno >= logging.WARNING else ""
        when = stamp(datetime.fromtimestamp(record.created, UTC))
        line = f"{when} {level}{visible(mask(record.getMessage()))}"
        if record.exc_info:
            return f"{line}\n{visible_lines(mask(self.formatException(record.exc_info)))}"
        return line


@contextmanager
def logging_to(file: Path | None, level: int = logging.INFO) -> Iterator[None]:
    """With no file, to standard error."""
    handler: logging.Handler = logging.StreamHandler(sys.stderr)
    if file:
        handler = RotatingFileHandler(file, maxBytes=LOG_BYTES, backupCount=OLD_LOGS, encoding="utf-8")
    handler.setFormatter(_Lines())
    logger = logging.getLogger("reconciler")
    logger.setLevel(level)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()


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


def serve(process: DaemonProcess, *, to_file: bool) -> None:
    """Be the daemon, until a signal ends it."""
    refuse_beside_gee_code(process.home, os.environ)
    with (
        stopped_by_signals() as shutdown,
        open_host(process.home) as host,
        process.claimed() as ready,
        logging_to(process.log if to_file else None),
    ):
        host.model_client()  # The SDK takes seconds to import, which the first Gee should not wait for.
        # The command line's setting all but stops the collector, which only a short process can afford.
        gc.set_threshold(10_000, 10, 10)
        worker = Worker(host)
        chores = [Chore("looking for drift", CHECK_SECONDS, DriftWatch(host).check)]
        Daemon(host, worker, LocalExecutor(worker), shutdown).run(chores, ready)
