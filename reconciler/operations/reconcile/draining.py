"""A rename or removal moves a Gee's folder, so it waits for the Gee's running activation."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from reconciler.home.applied import AppliedFleet
from reconciler.home.store import Snapshot
from reconciler.home.stored import StoredFleet
from reconciler.plan.model import Plan
from reconciler.runtime.folder_moves import announced
from reconciler.runtime.state.location import has_state

_POLL_SECONDS = 0.2


@contextmanager
def drained(plan: Plan, before: Snapshot, tell: Callable[[str], None]) -> Iterator[None]:
    """Under the home's lock. Within it, no Gee that the plan moves is running, or can start."""
    moved = [
        step.previous
        for step in plan.steps
        if step.key.kind == "Gee" and step.previous and (step.row is None or step.previous != step.key)
    ]
    uids = {before.rows[str(key)].uid for key in moved}
    if not uids:
        yield
        return
    home = before.store.home
    with announced(home, uids):
        if has_state(home, os.environ):
            _wait_for(before, uids, tell)
        yield


def _wait_for(before: Snapshot, uids: Collection[str], tell: Callable[[str], None]) -> None:
    from reconciler.runtime.activation.lifecycle import sweep
    from reconciler.runtime.host import open_host
    from reconciler.runtime.state import activations

    told = set[str]()
    with open_host(before.store.home, fleet=AppliedFleet(StoredFleet(before))) as host:
        while True:
            sweep(host)
            # As a writer, it comes after any start that was under way when the notice went up.
            with host.database.write() as connection:
                running = [
                    activation
                    for activation in activations.with_status(connection, "running")
                    if activation.gee_uid in uids
                ]
            if not running:
                return
            for name in sorted({activation.gee_name for activation in running} - told):
                tell(f"Waiting for the running activation of {name}; `gee cancel {name}` ends it now.")
                told.add(name)
            time.sleep(_POLL_SECONDS)
