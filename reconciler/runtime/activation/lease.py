"""Keeps a running activation's lease, and ends its work when it is cancelled, late or fenced off."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from reconciler.diagnostics import DatabaseUnavailable
from reconciler.runtime.context.control import Control
from reconciler.runtime.host import Host
from reconciler.runtime.state import activations
from reconciler.runtime.state.activations import Fenced
from reconciler.runtime.state.outages import waited_out
from reconciler.runtime.stops import Stop

_POLL_SECONDS = 0.5
_LEAST_PATIENCE_SECONDS = 5.0


@contextmanager
def lease_kept(host: Host, control: Control) -> Iterator[None]:
    """Within it, the activation waits for a database that is away, for as long as its lease allows."""
    finished, renewed, given_up = threading.Event(), threading.Event(), threading.Event()
    threads = [
        threading.Thread(target=_keep, args=(host, control, finished, renewed), daemon=True),
        threading.Thread(target=_watch, args=(host, control, finished, renewed, given_up), daemon=True),
    ]
    for thread in threads:
        thread.start()
    try:
        with waited_out(_patience(host), given_up):
            yield
    finally:
        finished.set()
        for thread in threads:
            thread.join()


def _patience(host: Host) -> float:
    return max(host.holder.lease_seconds * 2 / 3, _LEAST_PATIENCE_SECONDS)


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


def _watch(
    host: Host,
    control: Control,
    finished: threading.Event,
    renewed: threading.Event,
    given_up: threading.Event,
) -> None:
    """Ends the work before another host may take the Gee, even while a renewal hangs.

    It counts its own waits and not the clock, so a process that was only suspended gets to ask first.
    """
    patience, waited = _patience(host), 0.0
    while not finished.wait(_POLL_SECONDS):
        waited += _POLL_SECONDS
        if renewed.is_set():
            renewed.clear()
            waited = 0
        elif waited >= patience:
            given_up.set()
            where = host.database.label
            control.interrupt(
                DatabaseUnavailable(f"its lease could not be renewed in {where} for {patience:.0f} s")
            )
