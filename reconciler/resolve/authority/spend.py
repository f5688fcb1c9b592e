"""The most that a Gee, or a fleet, can spend in a day."""

from collections import Counter, defaultdict
from collections.abc import Collection
from math import fsum

from reconciler.resolve.effective import EffectiveGee

_Pool = tuple[str, float]


def daily_spend(gee: EffectiveGee) -> float:
    limits = gee.guardrails.resource_limits
    flat_out = (limits.max_cost_usd_per_activation or 0) * (limits.max_activations_per_hour or 0) * 24
    return round(min(limits.max_cost_usd_per_day or 0.0, flat_out, *gee.pools.values()), 6)


def fleet_spend(gees: Collection[EffectiveGee]) -> float:
    """Exact when pools nest or are apart. Where two partly overlap it may be too high, never too low."""
    sizes = Counter(pool for gee in gees for pool in gee.pools)
    # A tree in which each pool stands inside the larger ones that its members share.
    amounts: dict[tuple[_Pool, ...], list[float]] = defaultdict(list)
    for gee in gees:
        branch = sorted(gee.pools.items(), key=lambda pool: (-sizes[pool[0]], pool))
        amounts[tuple(branch)].append(daily_spend(gee))
    for depth in range(max(map(len, amounts), default=0), 0, -1):
        for pools in [pools for pools in amounts if len(pools) == depth]:
            amounts[pools[:-1]].append(min(pools[-1][1], fsum(amounts.pop(pools))))
    return round(fsum(amounts[()]), 6)
