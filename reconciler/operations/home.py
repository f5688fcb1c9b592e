"""A home, held open for the operations. It imports nothing heavy until the state is needed."""

import os
import threading
from collections.abc import Hashable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from reconciler.locations import find_home

if TYPE_CHECKING:
    from reconciler.home.applied import AppliedFleet
    from reconciler.runtime.host import Host


class Home:
    """It belongs to no actor, so a server can share one among its threads and its users.

    Outside the operations, use only `path`, and close it.
    """

    def __init__(
        self, path: str | os.PathLike[str] | None = None, environ: Mapping[str, str] = os.environ
    ) -> None:
        self.path, self.environ = find_home(path), environ
        self._opening, self._opened = threading.Lock(), ExitStack()
        self._reader: Host | None = None
        self._writer: Host | None = None
        self._fleet: AppliedFleet | None = None
        self.remembered: dict[Hashable, tuple[float, object]] = {}
        """For `budgets.py`: each sum, with when it was made."""

    @classmethod
    def of(cls, host: "Host") -> Self:
        """For a process that has the home open already. The host stays the caller's to close."""
        home = cls(host.home, host.environ)
        home._writer = host
        return home

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader = self._writer = None
        self._opened.close()

    def fleet(self) -> "AppliedFleet":
        """The applied revision, for which no database is opened."""
        from reconciler.home.applied import load_applied

        host = self._writer or self._reader
        fleet = self._fleet = host.fleet() if host else load_applied(self.path, self._fleet)
        return fleet

    def reader(self) -> "Host":
        """Opening it writes nothing, and waits for no writer."""
        from reconciler.runtime.host import open_host

        if self._writer:
            return self._writer
        if self._reader is None:
            # Not under the lock, which a writer may hold while it waits for the database.
            self._reader = self._opened.enter_context(open_host(self.path, self.environ, True, self.fleet()))
        return self._reader

    def writer(self) -> "Host":
        from reconciler.runtime.host import open_host

        with self._opening:
            if self._writer is None:
                self._writer = self._opened.enter_context(
                    open_host(self.path, self.environ, False, self.fleet())
                )
            return self._writer
