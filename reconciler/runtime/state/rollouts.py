"""What the database knows of rollouts: each side's outcomes, and which versions are still at work."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    func,
    select,
    union,
)

from reconciler.runtime.state.activations import OPEN, activations
from reconciler.runtime.state.outcomes import combined, outcomes
from reconciler.runtime.state.pulls import pulls
from reconciler.runtime.state.schema import among
from reconciler.runtime.state.trigger_events import inbox


class Side(NamedTuple):
    """One version's pieces of work, by outcome."""

    accepted: int = 0
    rejected: int = 0
    pending: int = 0
    ignored: int = 0
    at_limit: int = 0
    """Those of the rejected that stopped at a limit of their activation."""
    pieces: int = 0
    """With those that have no outcome."""
    amount: int = 0

    @property
    def decided(self) -> int:
        return self.accepted + self.rejected


def sides_of_comparison(connection: Connection, comparison: str) -> defaultdict[int, Side]:
    """By version."""
    return _sides(connection, outcomes.c.comparison == comparison)


def sides_ever(
    connection: Connection, gee_uids: Collection[str], versions: Collection[int]
) -> defaultdict[int, Side]:
    return _sides(connection, among(outcomes.c.gee_uid, gee_uids), outcomes.c.version.in_(versions))


def _sides(connection: Connection, *wanted: ColumnElement[bool]) -> defaultdict[int, Side]:
    column = outcomes.c
    piece = func.coalesce(column.piece, column.counts_with, column.activation_id)
    query = select(column.version, piece, column.outcome, column.rating, column.at_limit, column.own_amount)
    pieces = defaultdict(list)
    for row in connection.execute(query.where(*wanted)):
        pieces[row.version, row[1]].append(row)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for (version, _), rows in pieces.items():
        rating = combined(row.rating for row in rows)
        at_limit = not rating and any(row.at_limit for row in rows)
        if outcome := rating or ("rejected" if at_limit else combined(row.outcome for row in rows)):
            counts[version][outcome] += 1
        counts[version].update(pieces=1, at_limit=int(at_limit), amount=sum(row.own_amount for row in rows))
    return defaultdict(Side, {version: Side(**counted) for version, counted in counts.items()})


def pieces_begun(connection: Connection, comparison: str) -> int:
    column = outcomes.c
    query = select(func.count()).where(column.comparison == comparison, column.piece == column.activation_id)
    return connection.scalar(query) or 0


def attempts(connection: Connection, gee_uid: str, piece: str) -> int:
    return (
        connection.scalar(
            select(func.count()).filter(outcomes.c.gee_uid == gee_uid, outcomes.c.piece == piece)
        )
        or 0
    )


def versions_at_work(connection: Connection, gee_uids: Collection[str]) -> set[int]:
    """Those with work that runs, waits, is in review, or is to be tried again."""
    unfinished = union(
        select(activations.c.id).where(activations.c.status.in_(OPEN)),
        select(pulls.c.opened_in).where(pulls.c.state.in_(("recorded", "open"))),
        select(inbox.c.activation_id).where(inbox.c.failures + inbox.c.interruptions > 0),
    )
    wanted = among(outcomes.c.gee_uid, gee_uids), outcomes.c.activation_id.in_(unfinished)
    return set(connection.scalars(select(outcomes.c.version).where(*wanted)))
