"""Keeps a running activation's lease, and ends its work when it is cancelled, late or fenced off."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from reconciler.runtime.activation.run import Run
from reconciler.runtime.state import activations
from reconciler.runtime.state.activations import Fenced
from reconciler.runtime.state.database import DatabaseUnavailable
from reconciler.runtime.stops import Stop

_POLL_SECONDS = 0.5


@contextmanager
def kept(run: Run) -> Iterator[None]:
    finished = threading.Event()
    keeper = threading.Thread(target=_keep, args=(run, finished), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        finished.set()
        keeper.join()


def _keep(run: Run, finished: threading.Event) -> None:
    database, holder = run.host.database, run.host.holder
    renewed = time.monotonic()
    while not finished.wait(min(_POLL_SECONDS, holder.lease_seconds / 4)):
        try:
            if (asked := time.monotonic()) - renewed > holder.lease_seconds / 5:
                with database.write() as connection:
                    activations.renew(connection, run.lease, holder)
                renewed = asked
            with database.read() as connection:
                run.fence(connection)
            run.check()
        except (Stop, Fenced) as reason:
            run.interrupt(reason)
        except DatabaseUnavailable as failure:
            # Past its lease another host may run this Gee, and one more try could hang until then.
            if time.monotonic() - renewed > holder.lease_seconds * 2 / 3:
                run.interrupt(failure)
