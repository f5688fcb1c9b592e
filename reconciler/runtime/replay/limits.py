"""Which recorded activations a fleet's limits would have stopped, or kept from starting."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.clock import next_day, next_month, start_of_day, start_of_month
from reconciler.runtime.context.wake import MANUAL
from reconciler.runtime.limits import limits_of
from reconciler.runtime.state.history import PastActivation, PastCharge
from reconciler.runtime.state.spend import Cap

# At a limit, any other call is only left out.
_ESSENTIAL = ("activation", "agent")


class _Cap(NamedTuple):
    key: str
    name: str
    micros: int


class Bounds:
    """One Gee's limits, in the form that the replay compares."""

    def __init__(self, gee: EffectiveGee, uid: str) -> None:
        self.limits = limits_of(gee)._replace(max_files_written_per_activation=None)
        self.scheduled = gee.autonomous.level != "none"
        self.per_activation = _micros(self.limits.max_cost_usd_per_activation)
        own = _Cap(uid, "max_cost_usd_per_day", _micros(self.limits.max_cost_usd_per_day))
        self.daily = [
            own,
            *(_Cap(one, f"the daily pool of {one}", _micros(usd)) for one, usd in gee.pools.items()),
        ]
        self.monthly = [
            _Cap(one, f"the monthly pool of {one}", _micros(usd)) for one, usd in gee.monthly_pools.items()
        ]


def _micros(usd: float) -> int:
    return Cap("gee", "", "", usd).micros


class LimitReplay:
    """What is stopped spends no more, which leaves more for whatever comes after it."""

    def __init__(
        self, bounds: Mapping[str, Bounds], activations: Mapping[str, PastActivation], zone: str
    ) -> None:
        """`bounds` is by uid, and lacks the Gees that this fleet does."""
        self._bounds, self._activations, self._zone = bounds, activations, zone
        self.stopped: dict[str, str] = {}
        """Each activation's id, with the name of what stopped it."""
        self._not_started = dict(self._refused_starts())
        self._spent, self._calls, self._day, self._month = (Counter[str]() for _ in range(4))
        self._day_ends = self._month_ends = 0.0

    def _refused_starts(self) -> Iterable[tuple[str, str]]:
        starts: dict[str, deque[float]] = defaultdict(deque)
        for one in self._activations.values():
            bounds, recent = self._bounds.get(one.gee_uid), starts[one.gee_uid]
            while recent and recent[0] <= one.started_at - 3600:
                recent.popleft()
            if bounds is None:
                yield one.id, "its removal"
            elif not bounds.scheduled and one.trigger not in (MANUAL, "chat"):
                yield one.id, "level none"
            elif len(recent) >= bounds.limits.max_activations_per_hour:
                yield one.id, "max_activations_per_hour"
            else:
                recent.append(one.started_at)

    def open_at(self, moment: datetime, day: Mapping[str, int], month: Mapping[str, int]) -> None:
        """With what each Gee had by then spent that day and that month."""
        self._turn(moment.timestamp())
        for uid, bounds in self._bounds.items():
            self._day.update({cap.key: day.get(uid, 0) for cap in bounds.daily})
            self._month.update({cap.key: month.get(uid, 0) for cap in bounds.monthly})

    def _turn(self, at: float) -> None:
        moment, zone = datetime.fromtimestamp(at, UTC), self._zone
        self._day, self._day_ends = Counter(), next_day(start_of_day(moment, zone), zone).timestamp()
        if at >= self._month_ends:
            self._month, self._month_ends = (
                Counter(),
                next_month(start_of_month(moment, zone), zone).timestamp(),
            )

    def charge(self, charge: PastCharge) -> None:
        bounds, activation = self._bounds.get(charge.gee_uid), charge.activation_id
        if bounds is None or activation in self.stopped or activation in self._not_started:
            return
        if charge.at >= self._day_ends:
            self._turn(charge.at)
        if activation in self._activations and (limit := self._in_the_way(bounds, charge)):
            if charge.purpose in _ESSENTIAL:
                self.stopped[activation] = limit
            return
        self._spent[activation] += charge.amount
        self._calls[activation] += 1
        for used, caps in ((self._day, bounds.daily), (self._month, bounds.monthly)):
            for cap in caps:
                used[cap.key] += charge.amount

    def _in_the_way(self, bounds: Bounds, charge: PastCharge) -> str | None:
        most_calls = bounds.limits.max_api_calls_per_activation
        if most_calls is not None and self._calls[charge.activation_id] >= most_calls:
            return "max_api_calls_per_activation"
        if self._spent[charge.activation_id] + charge.needed > bounds.per_activation:
            return "max_cost_usd_per_activation"
        for used, caps in ((self._day, bounds.daily), (self._month, bounds.monthly)):
            for cap in caps:
                if used[cap.key] + charge.needed > cap.micros:
                    return cap.name
        return None

    def finish(self) -> None:
        """After the last charge. Only then is `stopped` whole."""
        self.stopped |= self._not_started
        for one in self._activations.values():
            if one.id not in self.stopped:
                limits = self._bounds[one.gee_uid].limits
                if one.actions > limits.max_actions_per_activation:
                    self.stopped[one.id] = "max_actions_per_activation"
                elif one.seconds > limits.max_seconds_per_activation:
                    self.stopped[one.id] = "max_seconds_per_activation"
