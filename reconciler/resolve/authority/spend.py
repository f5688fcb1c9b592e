"""The most that a fleet can spend in a day."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from math import fsum, gcd

from reconciler.resolve.outline import AnyGee

# Pools, and the distinct sets of them that Gees are in. More could take seconds.
MOST_SOLVED_EXACTLY = 100
_MILLIONTHS = 10**6

_Pool = tuple[str, float]
_Amounts = dict[tuple[_Pool, ...], list[float]]
"""What each Gee could spend alone, by the pools that it is in."""
_Row = dict[int, int]
"""An equation's factors by column. They are whole numbers, since floats drift far enough to mislead."""
_BOUND = -1
"""The column of the right-hand side."""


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


def largest_total(amounts: Sequence[int], caps: Iterable[tuple[Collection[int], int]]) -> Fraction:
    """Each amount may be cut. A cap names, by position, those whose sum it bounds.

    This is the simplex method, with Bland's rule so that it cannot cycle.
    """
    limits = [*(((position,), amount) for position, amount in enumerate(amounts)), *caps]
    # Each row stands under the column that it solves for, which at first is its own slack.
    rows: dict[int, _Row] = {
        slack: dict.fromkeys((*members, slack), 1) | {_BOUND: cap}
        for slack, (members, cap) in enumerate(limits, len(amounts))
    }
    gains: _Row = dict.fromkeys(range(len(amounts)), 1)
    while rising := [column for column, gain in gains.items() if column != _BOUND and gain > 0]:
        column = min(rising)
        _, tightest = min((_room(row, column), key) for key, row in rows.items() if row.get(column, 0) > 0)
        pivot = rows.pop(tightest)
        rows = {key: _without(column, row, pivot) for key, row in rows.items()} | {column: pivot}
        gains = _without(column, gains, pivot)
    return sum((_room(row, key) for key, row in rows.items() if key < len(amounts)), Fraction())


def _room(row: _Row, column: int) -> Fraction:
    return Fraction(row.get(_BOUND, 0), row[column])


def _without(column: int, row: _Row, pivot: _Row) -> _Row:
    if column not in row:
        return row
    mine, theirs = pivot[column], row[column]
    mixed = {
        each: row.get(each, 0) * mine - pivot.get(each, 0) * theirs for each in row.keys() | pivot.keys()
    }
    common = gcd(*mixed.values())
    return {each: factor // common for each, factor in mixed.items() if factor}
