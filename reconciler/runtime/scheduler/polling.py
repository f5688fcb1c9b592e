"""One round of asking the forge what is new."""

from collections.abc import Callable

from reconciler.runtime.features.pulls.following import Follower
from reconciler.runtime.features.triggers.polling import TriggerPoller
from reconciler.runtime.forges import PolledForge
from reconciler.runtime.host import Host
from reconciler.runtime.state import requests


class ForgePolling:
    def __init__(self, host: Host) -> None:
        self._database, self._forge = host.database, PolledForge(host)
        self._triggers = TriggerPoller(self._forge)
        self._pollers: list[Follower | TriggerPoller] = [self._triggers, Follower(self._forge)]

    def poll(self, stopping: Callable[[], bool] = lambda: False) -> list[str]:
        """Returns what went wrong. They take turns to go first, since the quota may not last for both."""
        self._take_requests()
        self._pollers.reverse()
        return [complaint for poller in self._pollers for complaint in poller.poll(stopping)]

    def poll_requested(self, stopping: Callable[[], bool]) -> list[str]:
        """Only the repositories of which a forge's webhook has brought news."""
        repos = self._take_requests()
        return self._triggers.poll(stopping, repos) if repos else []

    def _take_requests(self) -> set[str]:
        with self._database.read() as connection:
            if not requests.polls(connection):
                return set()
        with self._database.write() as connection:
            return requests.take_polls(connection)

    def close(self) -> None:
        self._forge.close()
