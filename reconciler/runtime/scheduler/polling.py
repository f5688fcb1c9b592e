"""One round of asking the forge what is new."""

from collections.abc import Callable

from reconciler.runtime.features.pulls.following import Follower
from reconciler.runtime.features.triggers.polling import TriggerPoller
from reconciler.runtime.forges import PolledForge
from reconciler.runtime.host import Host


class ForgePolling:
    def __init__(self, host: Host) -> None:
        self._forge = PolledForge(host)
        self._pollers: list[Follower | TriggerPoller] = [TriggerPoller(self._forge), Follower(self._forge)]

    def poll(self, stopping: Callable[[], bool] = lambda: False) -> list[str]:
        """Returns what went wrong. They take turns to go first, since the quota may not last for both."""
        self._pollers.reverse()
        return [complaint for poller in self._pollers for complaint in poller.poll(stopping)]

    def close(self) -> None:
        self._forge.close()
