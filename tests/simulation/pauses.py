"""Who should be paused, from what people have asked for."""

from datetime import UTC, datetime

from tests.simulation.fleet import TEAM, TEAM_ROLES

FLEET = "fleet"
_NEVER = datetime.max.replace(tzinfo=UTC)


class ExpectedPauses:
    def __init__(self):
        self._ends, self._freed = {}, {FLEET: set(), TEAM: set()}
        self.may_have_more = False
        """After a loss, a backup may have brought back pauses that had been ended."""

    def pause(self, target, until=None):
        """`target` is a role, TEAM or FLEET."""
        self._ends[target] = max(until or _NEVER, self._ends.get(target, until or _NEVER))
        if target in self._freed:
            self._freed[target].clear()
        else:
            self._unfree(target)

    def resume(self, target):
        self._ends.pop(target, None)
        if target not in self._freed:
            for roles in self._freed.values():
                roles.add(target)

    def forget(self, role):
        """It is removed, and may come back as itself or as a new Gee."""
        self.resume(role)
        self.may_have_more = True

    def lose(self):
        self.__init__()
        self.may_have_more = True
        self.pause(FLEET)

    def holds(self, role, now):
        groups = [FLEET, TEAM] if role in TEAM_ROLES else [FLEET]
        targets = [role, *(group for group in groups if role not in self._freed[group])]
        return any(now < self._ends.get(target, now) for target in targets)

    def _unfree(self, role):
        for roles in self._freed.values():
            roles.discard(role)
