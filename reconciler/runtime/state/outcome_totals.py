"""Outcomes and their cost, added up for reports."""

import operator
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    case,
    cast,
    func,
    literal,
    literal_column,
    select,
)

from reconciler.runtime.state.activations import OPEN, activations
from reconciler.runtime.state.outcomes import Outcome, outcomes, versions
from reconciler.runtime.state.schema import among
from reconciler.runtime.state.spend import charges

GROUPED_BY: dict[str, list[ColumnElement[Any]]] = {
    "gee": [],
    "team": [outcomes.c.groups],
    # Where no version was recorded, the revision tells it.
    "version": [outcomes.c.version, case((outcomes.c.version.is_(None), outcomes.c.revision))],
    "model": [outcomes.c.model],
    "repo": [outcomes.c.repo],
}

# A row is given its cost when the activation ends, which can be days away if it waits for approval.
_IS_OPEN = outcomes.c.activation_id.in_(select(activations.c.id).where(activations.c.status.in_(OPEN)))
_SPENT = (
    select(func.sum(charges.c.amount))
    .where(charges.c.activation_id == outcomes.c.activation_id)
    .scalar_subquery()
)


class Tally(NamedTuple):
    accepted: int = 0
    rejected: int = 0
    pending: int = 0
    ignored: int = 0
    amount: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*map(operator.add, self, other))


class OutcomeTotal(NamedTuple):
    gee_uid: str
    outcome: Outcome | None
    activations: int
    amount: int
    key: list[Any]
    """The values of what it is `GROUPED_BY`."""


def totals(
    connection: Connection, by: str, since: datetime | None, gee_uids: Collection[str] | None
) -> Iterator[OutcomeTotal]:
    """One Gee, outcome and key can come twice."""
    column, keys = outcomes.c, GROUPED_BY[by]
    wanted = [column.at >= since] if since else []
    ended = select(column.gee_uid, column.outcome, func.count(), func.sum(column.amount), *keys)
    ended = ended.where(among(column.gee_uid, gee_uids), *wanted)
    still_open = select(column.gee_uid, column.outcome, literal(0), _SPENT, *keys).where(_IS_OPEN, *wanted)
    for query in (ended.group_by(column.gee_uid, column.outcome, *keys), still_open):
        for uid, outcome, number, amount, *key in connection.execute(query).all():
            if gee_uids is None or uid in gee_uids:
                yield OutcomeTotal(uid, outcome, number, int(amount or 0), key)


def tallies_by_gee(
    connection: Connection, since: datetime, gee_uids: Collection[str] | None
) -> dict[str, Tally]:
    return _tallies(connection, outcomes.c.gee_uid, since, gee_uids)


def tallies_by_period(
    connection: Connection, starts: Sequence[datetime], gee_uids: Collection[str] | None
) -> list[Tally]:
    """One for each start, oldest first. A period lasts until the next begins."""
    newest_first = reversed(list(enumerate(starts)))
    period = case(*((outcomes.c.at >= start, number) for number, start in newest_first))
    found = _tallies(connection, period, starts[0], gee_uids)
    return [found.get(number, Tally()) for number in range(len(starts))]


def _tallies(
    connection: Connection, key: ColumnElement[Any], since: datetime, gee_uids: Collection[str] | None
) -> dict[Any, Tally]:
    """The database adds them up, since a row for each Gee and outcome is too many for a page to wait for."""
    column = outcomes.c
    numbers = (func.count().filter(column.outcome == outcome) for outcome in Tally._fields[:-1])
    ended = select(key.label("tallied"), *numbers, cast(func.sum(column.amount), BigInteger))
    ended = ended.where(among(column.gee_uid, gee_uids), column.at >= since).group_by(
        literal_column("tallied")
    )
    found = {row[0]: Tally._make(row[1:]) for row in connection.execute(ended).all()}
    still_open = select(key, column.gee_uid, _SPENT).where(_IS_OPEN, column.at >= since)
    for value, uid, amount in connection.execute(still_open):
        if gee_uids is None or uid in gee_uids:
            found[value] = found[value].plus(Tally(amount=int(amount or 0)))
    return found


def latest_rejected(
    connection: Connection, since: datetime, gee_uids: Collection[str] | None, most: int, skip: int = 0
) -> list[str]:
    """The ids of activations, newest first."""
    column = outcomes.c
    query = select(column.activation_id).where(
        among(column.gee_uid, gee_uids), column.outcome == "rejected", column.at >= since
    )
    return list(connection.scalars(query.order_by(column.at.desc()).limit(most).offset(skip)))


def first_runs(connection: Connection, gee_uids: Collection[str]) -> dict[int, datetime]:
    """When each version of these Gees first ran."""
    column = outcomes.c
    query = select(column.version, func.min(column.at)).where(
        among(column.gee_uid, gee_uids), column.version.is_not(None)
    )
    return dict(connection.execute(query.group_by(column.version)).all())


def versions_that_ran(connection: Connection, declared_uids: Collection[str] | None) -> set[int]:
    query = select(versions.c.revision).where(among(versions.c.declared_uid, declared_uids))
    return set(connection.scalars(query.distinct()))


def counts(connection: Connection, gee_uid: str) -> Counter[str]:
    """How many of one Gee's activations have each outcome."""
    column = outcomes.c
    query = select(column.outcome, func.count()).where(column.gee_uid == gee_uid, column.outcome.is_not(None))
    return Counter(dict(connection.execute(query.group_by(column.outcome)).all()))


def gee_uids(connection: Connection) -> list[str]:
    return list(connection.scalars(select(outcomes.c.gee_uid).distinct()))


def last_declared(connection: Connection, gee_uid: str) -> tuple[str, str]:
    """The uid and the name of a Gee's manifest when it last ran."""
    column = outcomes.c
    query = select(column.declared_uid, column.declared_as).where(column.gee_uid == gee_uid)
    uid, name = connection.execute(query.order_by(column.at.desc()).limit(1)).one()
    return uid, name
