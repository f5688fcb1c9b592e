"""Reading each new revision, and past spend, so that no page has to wait for that in a large fleet."""

import gc
import threading
import time
from contextlib import suppress
from itertools import islice

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet
from reconciler.home.store import Snapshot
from reconciler.operations import budgets, status
from reconciler.operations.access import scope_of
from reconciler.operations.home import Home

_LOOK_SECONDS = 0.1
_SPEND_SECONDS = 2
# While requests keep coming, it waits for them so long, and then works so long.
_WAIT_SECONDS, _TURN_SECONDS = 0.25, 0.02


class Requests:
    """Passes requests to the app, and knows whether one is still without an answer."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._unanswered: set[object] = set()
        self.all_answered = threading.Event()
        self.all_answered.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        def answered() -> None:
            self._unanswered.discard(send)
            if not self._unanswered:
                self.all_answered.set()

        async def noting(message: Message) -> None:
            answered()  # A stream stays open for hours.
            await send(message)

        self._unanswered.add(send)
        self.all_answered.clear()
        try:
            await self._app(scope, receive, noting)
        finally:
            answered()


class ReadAhead:
    def __init__(self, home: Home, all_answered: threading.Event | None = None) -> None:
        self._home, self._all_answered = home, all_answered
        self._fleet: AppliedFleet | None = None
        self._spend_due = self._turn_ends = 0.0

    def keep_looking(self, over: threading.Event) -> None:
        while not over.wait(_LOOK_SECONDS):
            self.look()

    def look(self) -> None:
        with suppress(GeeError, OSError):  # The pages say what is wrong.
            self._give_way()
            fleet = self._home.fleet()
            if fleet is not self._fleet:
                self._read(fleet)
            if time.monotonic() >= self._spend_due:
                self._give_way()
                self._spend_due = time.monotonic() + _SPEND_SECONDS
                budgets.read_ahead(self._home)
            self._read_upcoming(fleet)

    def _give_way(self) -> None:
        """A page lets go of the interpreter for each row that it reads, so a busy thread would starve it."""
        if self._all_answered and not self._all_answered.is_set() and time.monotonic() > self._turn_ends:
            self._all_answered.wait(_WAIT_SECONDS)
            self._turn_ends = time.monotonic() + _TURN_SECONDS

    def _read(self, fleet: AppliedFleet) -> None:
        earlier, self._fleet = self._fleet, fleet
        if earlier:
            earlier.upcoming = None  # Whatever still holds it would keep each later one alive.
        fleet.read_all(self._give_way)
        if earlier is None:
            # The first status loads the price list, and compiles most of the overview's queries.
            status.statuses(scope_of(self._home, Actor("gee serve")), islice(fleet.gees, 1))
            # No page is answered while Python searches for cycles, so it need not look at any of this.
            gc.collect()
            gc.freeze()
            gc.set_threshold(10_000, 10, 100)  # Each page leaves cycles, and a later fleet has none.

    def _read_upcoming(self, fleet: AppliedFleet) -> None:
        """An apply that is decided places its revision first, and then each Gee's files."""
        store = fleet.stored.snapshot.store
        if store.unfinished and not fleet.upcoming:
            upcoming = fleet.followed_by(Snapshot(store, store.revision(fleet.revision + 1)))
            fleet.upcoming = upcoming
            upcoming.read_all(self._give_way)
