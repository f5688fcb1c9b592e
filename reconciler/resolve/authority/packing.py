"""The largest total of some amounts, where several sums of them are capped: a small linear program."""

from collections.abc import Collection, Iterable, Sequence
from math import fsum

_ZERO = 1e-9
_Row = dict[int, float]
_BOUND = -1
"""The column of a row's right-hand side."""


def largest_total(amounts: Sequence[float], caps: Iterable[tuple[Collection[int], float]]) -> float:
    """Each amount may be cut. A cap names, by position, those whose sum it bounds.

    This is the simplex method, with Bland's rule so that it cannot cycle.
    """
    limits = [*(((position,), amount) for position, amount in enumerate(amounts)), *caps]
    # Each row stands under the column that it solves for, which at first is its own slack.
    rows: dict[int, _Row] = {
        slack: dict.fromkeys((*members, slack), 1.0) | {_BOUND: cap}
        for slack, (members, cap) in enumerate(limits, len(amounts))
    }
    gains: _Row = dict.fromkeys(range(len(amounts)), 1.0)
    while rising := [column for column, gain in gains.items() if column != _BOUND and gain > 0]:
        column = min(rising)
        _, tightest = min(
            (row.get(_BOUND, 0) / row[column], solved)
            for solved, row in rows.items()
            if row.get(column, 0) > 0
        )
        leaving = rows.pop(tightest)
        pivot = {each: factor / leaving[column] for each, factor in leaving.items()}
        for row in (*rows.values(), gains):
            _eliminate(column, row, pivot)
        rows[column] = pivot
    return fsum(row.get(_BOUND, 0) for solved, row in rows.items() if solved < len(amounts))


def _eliminate(column: int, row: _Row, pivot: _Row) -> None:
    if times := row.get(column):
        for each, factor in pivot.items():
            row[each] = row.get(each, 0) - times * factor
            if abs(row[each]) < _ZERO:
                del row[each]
