"""Which recorded activations a fleet's limits would have stopped, or kept from starting."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.clock import next_day, next_month, start_of_day, start_of_month
from reconciler.runtime.context.side_calls import KEPT_CALLS, KEPT_USD, PRIMING
from reconciler.runtime.context.wake import MANUAL
from reconciler.runtime.limits import limits_of
from reconciler.runtime.state.history import PastActivation, PastCharge
from reconciler.runtime.state.spend import MICRO, Cap

# At a limit, any other call is only left out.
_ESSENTIAL = ("activation", "agent")
_KEPT_MICROS = round(KEPT_USD * MICRO)


_MONTHLY = "the monthly pool of "


class Bounds:
    """One Gee's limits, in the form that the replay compares."""

    def __init__(self, gee: EffectiveGee, uid: str) -> None:
        self.limits = limits_of(gee)._replace(max_files_written_per_activation=None)
        self.scheduled = gee.autonomous.level != "none"
        self.per_activation = _micros(self.limits.max_cost_usd_per_activation)
        pools = {f"the daily pool of {one}": usd for one, usd in gee.pools.items()}
        pools |= {_MONTHLY + one: usd for one, usd in gee.monthly_pools.items()}
        own = uid, "max_cost_usd_per_day", _micros(self.limits.max_cost_usd_per_day)
        self.caps = [own, *((name, name, _micros(usd)) for name, usd in pools.items())]
        """For each: the key that its spend is counted under, its name, and its amount."""


def _micros(usd: float) -> int:
    return Cap("gee", "", "", usd).micros


class LimitReplay:
    """What is stopped spends no more, which leaves more for whatever comes after it."""

    def __init__(
        self, bounds: Mapping[str, Bounds], activations: Mapping[str, PastActivation], zone: str
    ) -> None:
        """`bounds` is by uid, and lacks the Gees that this fleet does."""
        self._bounds, self._activations, self._zone = bounds, activations, zone
        self.stopped = dict(self._refused_starts())
        """Each activation's id, with the name of what stopped it."""
        self._spent, self._calls, self._used = (defaultdict[str, int](int) for _ in range(3))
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
            for key, _, _ in bounds.caps:
                self._used[key] += (month if key.startswith(_MONTHLY) else day).get(uid, 0)

    def _turn(self, at: float) -> None:
        moment, zone, same_month = datetime.fromtimestamp(at, UTC), self._zone, at < self._month_ends
        kept = {key: used for key, used in self._used.items() if same_month and key.startswith(_MONTHLY)}
        self._used = defaultdict(int, kept)
        self._day_ends = next_day(start_of_day(moment, zone), zone).timestamp()
        self._month_ends = next_month(start_of_month(moment, zone), zone).timestamp()

    def charge(self, charge: PastCharge) -> None:
        at, activation, gee_uid, purpose, amount, needed = charge
        bounds = self._bounds.get(gee_uid)
        if bounds is None or activation in self.stopped:
            return
        if at >= self._day_ends:
            self._turn(at)
        if activation in self._activations and (
            limit := self._in_the_way(bounds, activation, purpose, needed)
        ):
            if purpose in _ESSENTIAL:
                self.stopped[activation] = limit
            return
        self._spent[activation] += amount
        self._calls[activation] += 1
        used = self._used
        for key, _, _ in bounds.caps:
            used[key] += amount

    def _in_the_way(self, bounds: Bounds, activation: str, purpose: str, needed: int) -> str | None:
        most_calls, calls = bounds.limits.max_api_calls_per_activation, 0
        if purpose == PRIMING:
            calls, needed = KEPT_CALLS, needed + _KEPT_MICROS
        if most_calls is not None and self._calls[activation] + calls >= most_calls:
            return "max_api_calls_per_activation"
        if self._spent[activation] + needed > bounds.per_activation:
            return "max_cost_usd_per_activation"
        for key, name, micros in bounds.caps:
            if self._used[key] + needed > micros:
                return name
        return None

    def finish(self) -> None:
        """After the last charge. Only then is `stopped` whole."""
        for one in self._activations.values():
            if one.id not in self.stopped:
                limits = self._bounds[one.gee_uid].limits
                if one.actions > limits.max_actions_per_activation:
                    self.stopped[one.id] = "max_actions_per_activation"
                elif one.seconds > limits.max_seconds_per_activation:
                    self.stopped[one.id] = "max_seconds_per_activation"
