"""Putting a daemon together from the host's settings."""

import ctypes
import gc
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from reconciler.daemon.drift_watch import CHECK_SECONDS, DriftWatch
from reconciler.daemon.executors import Executor, LocalExecutor, Worker
from reconciler.daemon.loop import Chore, Daemon, stopped_by_signals
from reconciler.daemon.process import DaemonProcess
from reconciler.diagnostics import Unavailable, install_extra
from reconciler.operations.log_output import logging_to
from reconciler.runtime.activation.readiness import scheduled_endpoints
from reconciler.runtime.gee_code_daemon import refuse_beside_gee_code
from reconciler.runtime.host import Host, open_host
from reconciler.settings import HostSettings

log = logging.getLogger(__name__)
_M_ARENA_MAX = -8


def serve(process: DaemonProcess, metrics: tuple[str, int] | None, *, to_file: bool) -> None:
    """Be the daemon, until a signal ends it."""
    refuse_beside_gee_code(process.home, os.environ)
    _share_one_heap()
    with ExitStack() as stack:
        shutdown = stack.enter_context(stopped_by_signals())
        host = stack.enter_context(open_host(process.home))
        ready = stack.enter_context(process.claimed())
        stack.enter_context(logging_to(process.log if to_file else None))
        for endpoint in scheduled_endpoints(host.fleet()):
            host.clients.of(
                endpoint
            )  # An SDK takes seconds to import, which the first Gee should not wait for.
        worker = Worker(host)
        if metrics:
            with _from_the_extra("--metrics"):
                from reconciler.daemon.metrics import serving
            log.info("metrics on port %s", stack.enter_context(serving(metrics, host, worker)))
        executor = stack.enter_context(closing(_executor(host, worker)))
        chores = [
            Chore("looking for drift", CHECK_SECONDS, DriftWatch(host).check),
            Chore("freeing memory", 2, _collector(host, worker)),
        ]
        Daemon(host, worker, executor, shutdown).run(chores, ready)


def _share_one_heap() -> None:
    """glibc gives threads heaps of their own, which each grow to their peak. Under the GIL, one is enough."""
    getattr(ctypes.CDLL(None), "mallopt", lambda *_: None)(_M_ARENA_MAX, 1)


def _collector(host: Host, worker: Worker) -> Callable[[], None]:
    """Ended activations leave cycles, and in a heap this large Python seldom looks for those."""
    # The command line's setting all but stops the collector, which only a short process can afford.
    gc.set_threshold(10_000, 10, 10)
    # glibc keeps what each thread has freed, tens of megabytes in all, until it is asked to give it back.
    give_back = getattr(ctypes.CDLL(None), "malloc_trim", lambda _: None)
    collected_at: tuple[int, int] | None = None

    def collect() -> None:
        nonlocal collected_at
        if (progress := (host.fleet().revision, worker.outcomes.total() // 100)) != collected_at:
            if not collected_at or collected_at[0] != progress[0]:
                gc.unfreeze()
                gc.collect()
                gc.freeze()  # The fleet stays until the next revision, so no search need go through it.
            else:
                gc.collect()
            collected_at = progress
            give_back(ctypes.c_size_t(0))

    return collect


def _executor(host: Host, worker: Worker) -> Executor:
    if not HostSettings(host.environ).database_url:
        return LocalExecutor(worker)
    with _from_the_extra("a daemon with GEE_DATABASE_URL"):
        from reconciler.daemon.cluster import ClusterExecutor
    return ClusterExecutor(host, worker)


@contextmanager
def _from_the_extra(feature: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as missing:
        raise Unavailable(f"{feature} needs {missing.name}", install_extra("cluster")) from None
