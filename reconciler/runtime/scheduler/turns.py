"""Who gets the next free slot when Teams own folders, so that more Gees do not buy a Team more of them."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator

from reconciler.runtime.scheduler.roster import Member


class Turns:
    """Each owning Team is one party, and all the other Gees together are another."""

    def __init__(self) -> None:
        self._busy = Counter[str | None]()
        self._served: dict[str | None, int] = {}
        """The number of each party's latest job."""
        self._jobs = 0

    def count_running(self, members: Iterable[Member]) -> None:
        self._busy = Counter(member.spec.owned_by for member in members)

    def took(self, member: Member) -> None:
        self._jobs += 1
        self._busy[member.spec.owned_by] += 1
        self._served[member.spec.owned_by] = self._jobs

    def order(self, members: Iterable[Member]) -> Iterator[Member]:
        """First the party with the fewest running, then the one served longest ago. Each keeps its order.

        It is lazy, so that a job taken meanwhile counts.
        """
        parties: dict[str | None, deque[Member]] = defaultdict(deque)
        for member in members:
            parties[member.spec.owned_by].append(member)
        while parties:
            party = min(parties, key=lambda party: (self._busy[party], self._served.get(party, 0)))
            waiting, jobs = parties[party], self._jobs
            while waiting and jobs == self._jobs:
                yield waiting.popleft()
            if not waiting:
                del parties[party]
