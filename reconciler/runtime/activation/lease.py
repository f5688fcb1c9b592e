"""Keeps a running activation's lease, and ends its work when it is cancelled, late or fenced off."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from reconciler.runtime.context.run import Run
from reconciler.runtime.state import activations
from reconciler.runtime.state.activations import Fenced
from reconciler.runtime.state.database import DatabaseUnavailable
from reconciler.runtime.stops import Stop

_POLL_SECONDS = 0.5
_LEAST_PATIENCE_SECONDS = 5.0


@contextmanager
def kept(run: Run) -> Iterator[None]:
    finished, renewed = threading.Event(), threading.Event()
    threads = [
        threading.Thread(target=do, args=(run, finished, renewed), daemon=True) for do in (_keep, _watch)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        finished.set()
        for thread in threads:
            thread.join()


def _keep(run: Run, finished: threading.Event, renewed: threading.Event) -> None:
    database, holder = run.host.database, run.host.holder
    renewed_at = time.monotonic()
    while not finished.wait(min(_POLL_SECONDS, holder.lease_seconds / 4)):
        try:
            with suppress(DatabaseUnavailable):
                if (asked := time.monotonic()) - renewed_at > holder.lease_seconds / 5:
                    with database.write() as connection:
                        activations.renew(connection, run.lease, holder)
                    renewed_at = asked
                    renewed.set()
                with database.read() as connection:
                    run.fence(connection)
            run.check()
        except (Stop, Fenced, DatabaseUnavailable) as reason:
            run.interrupt(reason)


def _watch(run: Run, finished: threading.Event, renewed: threading.Event) -> None:
    """Ends the work before another host may take the Gee, even while a renewal hangs.

    It counts its own waits and not the clock, so a process that was only suspended gets to ask first.
    """
    patience, waited = max(run.host.holder.lease_seconds * 2 / 3, _LEAST_PATIENCE_SECONDS), 0.0
    while not finished.wait(_POLL_SECONDS):
        waited += _POLL_SECONDS
        if renewed.is_set():
            renewed.clear()
            waited = 0
        elif waited >= patience:
            where = run.host.database.label
            run.interrupt(
                DatabaseUnavailable(f"its lease could not be renewed in {where} for {patience:.0f} s")
            )
