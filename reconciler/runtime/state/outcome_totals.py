"""Outcomes and their cost, added up for reports."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, literal, select

from reconciler.runtime.state.activations import OPEN, activations
from reconciler.runtime.state.outcomes import Outcome, outcomes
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
    # A row is given its cost when the activation ends, which can be days away if it waits for approval.
    spent = select(func.sum(charges.c.amount)).where(charges.c.activation_id == column.activation_id)
    still_open = select(column.gee_uid, column.outcome, literal(0), spent.scalar_subquery(), *keys).where(
        column.activation_id.in_(select(activations.c.id).where(activations.c.status.in_(OPEN))), *wanted
    )
    for query in (ended.group_by(column.gee_uid, column.outcome, *keys), still_open):
        for uid, outcome, number, amount, *key in connection.execute(query).all():
            if gee_uids is None or uid in gee_uids:
                yield OutcomeTotal(uid, outcome, number, int(amount or 0), key)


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
