"""Keeps a running activation's lease, and ends its work when it is cancelled, late or fenced off."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from reconciler.runtime.context.control import Control
from reconciler.runtime.host import Host
from reconciler.runtime.state import activations
from reconciler.runtime.state.activations import Fenced
from reconciler.runtime.state.database import DatabaseUnavailable
from reconciler.runtime.stops import Stop

_POLL_SECONDS = 0.5
_LEAST_PATIENCE_SECONDS = 5.0


@contextmanager
def lease_kept(host: Host, control: Control) -> Iterator[None]:
    finished, renewed = threading.Event(), threading.Event()
    threads = [
        threading.Thread(target=do, args=(host, control, finished, renewed), daemon=True)
        for do in (_keep, _watch)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        finished.set()
        for thread in threads:
            thread.join()


def _keep(host: Host, control: Control, finished: threading.Event, renewed: threading.Event) -> None:
    database, holder = host.database, host.holder
    renewed_at = time.monotonic()
    while not finished.wait(min(_POLL_SECONDS, holder.lease_seconds / 4)):
        try:
            with suppress(DatabaseUnavailable):
                if (asked := time.monotonic()) - renewed_at > holder.lease_seconds / 5:
                    with database.write() as connection:
                        activations.renew(connection, control.lease, holder)
                    renewed_at = asked
                    renewed.set()
                with database.read() as connection:
                    control.fence(connection)
            control.check()
        except (Stop, Fenced, DatabaseUnavailable) as reason:
            control.interrupt(reason)


def _watch(host: Host, control: Control, finished: threading.Event, renewed: threading.Event) -> None:
    """Ends the work before another host may take the Gee, even while a renewal hangs.

    It counts its own waits and not the clock, so a process that was only suspended gets to ask first.
    """
    patience, waited = max(host.holder.lease_seconds * 2 / 3, _LEAST_PATIENCE_SECONDS), 0.0
    while not finished.wait(_POLL_SECONDS):
        waited += _POLL_SECONDS
        if renewed.is_set():
            renewed.clear()
            waited = 0
        elif waited >= patience:
            where = host.database.label
            control.interrupt(
                DatabaseUnavailable(f"its lease could not be renewed in {where} for {patience:.0f} s")
            )
