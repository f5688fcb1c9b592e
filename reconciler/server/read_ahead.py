"""Reading each new revision, and past spend, so that no page has to wait for that in a large fleet."""

import gc
import threading
import time
from contextlib import suppress
from itertools import islice

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet
from reconciler.home.store import Snapshot
from reconciler.operations import budgets, status
from reconciler.operations.access import scope_of
from reconciler.operations.home import Home

_LOOK_SECONDS = 0.1
_SPEND_SECONDS = 2
_MOST_REPLACED_GEES = 1000


class ReadAhead:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._fleet: AppliedFleet | None = None
        self._spend_due = 0.0
        self._replaced = 0

    def keep_looking(self, over: threading.Event) -> None:
        while not over.wait(_LOOK_SECONDS):
            self.look()

    def look(self) -> None:
        with suppress(GeeError, OSError):  # The pages say what is wrong.
            fleet = self._home.fleet()
            if fleet is not self._fleet:
                earlier, self._fleet = self._fleet, fleet
                if earlier:
                    earlier.upcoming = None  # It may be frozen, and would keep each later one alive.
                self._read(fleet, is_first=earlier is None)
            if time.monotonic() >= self._spend_due:
                self._spend_due = time.monotonic() + _SPEND_SECONDS
                budgets.read_ahead(self._home)
            self._read_upcoming(fleet)

    def _read(self, fleet: AppliedFleet, *, is_first: bool) -> None:
        fleet.read_all()
        if is_first:
            # The first status loads the price list, and compiles most of the overview's queries.
            status.statuses(scope_of(self._home, Actor("gee serve")), islice(fleet.gees, 1))
        # No page is answered while Python searches for cycles, so the fleet is frozen, and left out of
        # each search. It is searched again only when enough of it has been replaced to be worth freeing.
        self._replaced += len(fleet.stored.changed_gees)
        if is_first or self._replaced > _MOST_REPLACED_GEES:
            self._replaced = 0
            gc.unfreeze()
            gc.collect()
            gc.freeze()
        else:
            gc.collect()

    def _read_upcoming(self, fleet: AppliedFleet) -> None:
        """An apply that is decided places its revision first, and then each Gee's files."""
        store = fleet.stored.snapshot.store
        if store.unfinished and not fleet.upcoming:
            upcoming = fleet.followed_by(Snapshot(store, store.revision(fleet.revision + 1)))
            fleet.upcoming = upcoming
            upcoming.read_all()
