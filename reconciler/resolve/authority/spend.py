"""The most that a fleet can spend in a day."""

from collections import Counter, defaultdict
from collections.abc import Collection
from math import fsum

from reconciler.resolve.authority.packing import largest_total
from reconciler.resolve.outline import AnyGee

# Pools, and the distinct sets of them that Gees are in. More could take seconds.
MOST_SOLVED_EXACTLY = 100
_MILLIONTHS = 10**6

_Pool = tuple[str, float]
_Amounts = dict[tuple[_Pool, ...], list[float]]
"""What each Gee could spend alone, by the pools that it is in."""


def fleet_spend(gees: Collection[AnyGee]) -> float:
    """Exact, but for a large fleet whose pools partly overlap. There it may be too high, never too low."""
    sizes = Counter(pool for gee in gees for pool in gee.shared_in_a_day)
    amounts: _Amounts = defaultdict(list)
    for gee in gees:
        largest_first = sorted(gee.shared_in_a_day.items(), key=lambda pool: (-sizes[pool[0]], pool))
        amounts[tuple(largest_first)].append(gee.daily_spend)
    small = len(amounts) + len(sizes) <= MOST_SOLVED_EXACTLY
    return round(_exactly(amounts) if small else _as_a_tree(amounts), 6)


def _exactly(amounts: _Amounts) -> float:
    members: dict[_Pool, list[int]] = defaultdict(list)
    for position, pools in enumerate(amounts):
        for pool in pools:
            members[pool].append(position)
    caps = ((positions, round(cap * _MILLIONTHS)) for (_, cap), positions in members.items())
    totals = [round(fsum(each) * _MILLIONTHS) for each in amounts.values()]
    return float(largest_total(totals, caps) / _MILLIONTHS)


def _as_a_tree(amounts: _Amounts) -> float:
    """Each pool stands inside the larger ones that its members share, so one that straddles counts twice."""
    for depth in range(max(map(len, amounts)), 0, -1):
        for pools in [pools for pools in amounts if len(pools) == depth]:
            amounts[pools[:-1]].append(min(pools[-1][1], fsum(amounts.pop(pools))))
    return fsum(amounts[()])
