"""The largest total of some amounts, where several sums of them are capped: a small linear program."""

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from math import gcd

_Row = dict[int, int]
"""An equation's factors by column. They are whole numbers, since floats drift far enough to mislead."""
_BOUND = -1
"""The column of the right-hand side."""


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
