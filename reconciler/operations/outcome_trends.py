"""Outcomes over time, and the rejections behind them, for the console."""

from bisect import bisect_right
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import reduce
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from reconciler.home.store import Store
from reconciler.home.versions import declared_uid
from reconciler.operations.access import Scope
from reconciler.operations.arguments import check_choice
from reconciler.operations.outcomes import OutcomesRow, RecordedNames, outcomes_row, rating_stamp, uids_of
from reconciler.operations.results import Page
from reconciler.resources.kinds import Key
from reconciler.runtime.clock import start_of_day, start_of_month
from reconciler.runtime.state import activations, outcome_totals, outcomes
from reconciler.runtime.state.outcome_totals import Tally
from reconciler.runtime.state.outcomes import OutcomeRow

SPANS = {"day": 14, "week": 12, "month": 12}
"""How many periods of each length are shown."""
_REJECTIONS_ON_A_PAGE = 10


@dataclass(frozen=True)
class Period:
    start: datetime
    figures: OutcomesRow
    versions: list[int]
    """Those that were new in it."""


@dataclass(frozen=True)
class Trend:
    per: str
    periods: list[Period]
    total: OutcomesRow

    @property
    def since(self) -> datetime:
        return self.periods[0].start


@dataclass(frozen=True)
class Judgement:
    """What people made of one activation."""

    activation: str
    """The one that holds the outcome: for an answer to a review, the one that opened the pull request."""
    gee: str
    at: datetime
    version: int | None
    item: str | None
    outcome: str | None
    rating: str | None
    rated_by: str | None
    rating_stamp: str
    rejected_acts: str
    words: list[tuple[str, str]]
    """Who said what of it."""
    is_kept: bool
    """Whether the activation is still on record. Its outcome outlives retention."""


def period_starts(now: datetime, per: str, zone: str) -> list[datetime]:
    """Oldest first. Weeks begin on Monday."""

    def start_of_period(moment: datetime) -> datetime:
        if per == "month":
            return start_of_month(moment, zone)
        noon = moment.astimezone(ZoneInfo(zone)).replace(hour=12)
        return start_of_day(noon - timedelta(days=noon.weekday() if per == "week" else 0), zone)

    starts = [start_of_period(now)]
    while len(starts) < SPANS[per]:
        starts.insert(0, start_of_period(starts[0] - timedelta(hours=12)))
    return starts


def of_team(scope: Scope, team: str) -> Scope:
    """Narrowed to the team's members of today."""
    fleet = scope.home.fleet()
    members = fleet.gee_names(fleet.members.get(Key("Team", team), ()))
    return Scope(scope.home, scope.actor, scope.role, frozenset(filter(scope.has, members)))


def trend(scope: Scope, per: str, gee: str | None = None) -> Trend:
    check_choice("period", per, tuple(SPANS))
    host = scope.home.reader()
    starts = period_starts(host.clock.now(), per, host.fleet().settings.timezone)
    with host.database.snapshot() as connection:
        uids = _uids(scope, connection, gee)
        tallies = outcome_totals.tallies_by_period(connection, starts, uids)
        began = (
            outcome_totals.first_runs(connection, uids) if gee and uids else _applied_at(scope, connection)
        )
    new_in = {version: bisect_right(starts, moment) - 1 for version, moment in sorted(began.items())}
    periods = [
        Period(start, outcomes_row("", tally), [version for version in new_in if new_in[version] == number])
        for number, (start, tally) in enumerate(zip(starts, tallies, strict=True))
    ]
    return Trend(per, periods, outcomes_row(gee or "", reduce(Tally.plus, tallies)))


def _uids(scope: Scope, connection: Connection, gee: str | None) -> Collection[str] | None:
    if gee is None:
        return scope.uids
    return uids_of(scope, connection, RecordedNames(connection, scope.home.fleet()), gee)


def _applied_at(scope: Scope, connection: Connection) -> Mapping[int, datetime]:
    """The kept revisions that gave one of these Gees a new version."""
    fleet, declared = scope.home.fleet(), None
    if scope.uids is not None:
        declared = {declared_uid(fleet.stored, name) for name in fleet.gee_names(scope.uids)}
    versions = outcome_totals.versions_that_ran(connection, declared)
    return {
        revision.number: datetime.fromisoformat(revision.time)
        for revision in Store(scope.home.path).readable()
        if revision.number in versions
    }


def by_gee(scope: Scope, since: datetime, page: int = 1, size: int = 10) -> Page[OutcomesRow]:
    """The most rejected first, and then the dearest. Replicas count together."""
    host = scope.home.reader()
    tallies: dict[str, Tally] = {}
    with host.database.snapshot() as connection:
        names = RecordedNames(connection, host.fleet())
        for uid, tally in outcome_totals.tallies_by_gee(connection, since, scope.uids).items():
            name = names.declared(uid)
            tallies[name] = tallies[name].plus(tally) if name in tallies else tally
    order = sorted(tallies, key=lambda name: (-tallies[name].rejected, -tallies[name].amount, name))
    found = Page.of(order, page, size)
    return found.with_items([outcomes_row(name, tallies[name]) for name in found.items])


def rejections(scope: Scope, since: datetime, gee: str | None = None, page: int = 1) -> Page[Judgement]:
    """Newest first."""
    size = _REJECTIONS_ON_A_PAGE
    with scope.home.reader().database.snapshot() as connection:
        uids = _uids(scope, connection, gee)
        ids = outcome_totals.latest_rejected(connection, since, uids, size + 1, (page - 1) * size)
        rows = outcomes.with_ids(connection, ids)
        return Page([_judgement(scope, connection, rows[id]) for id in ids[:size]], page, len(ids) > size)


def judgement_of(scope: Scope, activation: str) -> Judgement | None:
    """None if there is no such activation, or its outcome is held by a Gee outside the scope."""
    with scope.home.reader().database.read() as connection:
        row = (
            outcomes.counted(connection, activation)
            if activation.isascii() and activation.isalnum()
            else None
        )
        return _judgement(scope, connection, row) if row and scope.has_uid(row.gee_uid) else None


def _judgement(scope: Scope, connection: Connection, row: OutcomeRow) -> Judgement:
    group = outcomes.group_of(connection, row)
    words = [(row.rated_by or "", row.note)] if row.note else []
    words += [(author, text) for member in group for author, text in member.words or ()]
    return Judgement(
        activation=row.activation_id,
        gee=next(scope.home.fleet().gee_names([row.gee_uid]), row.declared_as),
        at=row.at,
        version=row.version,
        item=row.item,
        outcome=row.outcome,
        rating=row.rating,
        rated_by=row.rated_by,
        rating_stamp=rating_stamp(row),
        rejected_acts="; ".join(member.rejected for member in group if member.rejected),
        words=words,
        is_kept=activations.find(connection, row.activation_id) is not None,
    )
