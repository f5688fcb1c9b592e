"""Whether people keep a Gee's work, and what a kept result costs."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from reconciler.diagnostics import GeeError, NotFound
from reconciler.home.applied import AppliedFleet
from reconciler.operations.access import Scope
from reconciler.operations.arguments import Since, check_choice, check_unchanged, start_of
from reconciler.operations.declaration import operation
from reconciler.operations.results import View
from reconciler.operations.usage import NO_GROUP, group_names
from reconciler.plan.records import digest
from reconciler.runtime.activation.outcome_rows import PastVersions, repo_name
from reconciler.runtime.rollouts.deciding import review_due
from reconciler.runtime.state import events, outcome_totals, outcomes
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.outcome_totals import OutcomeTotal, Tally
from reconciler.runtime.state.outcomes import Outcome, OutcomeRow
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.state.spend import MICRO
from reconciler.secrets import host_masker

GROUPINGS = tuple(outcome_totals.GROUPED_BY)
RATINGS: dict[str, Outcome] = {"good": "accepted", "bad": "rejected"}
MAX_NOTE_CHARACTERS = 1_500
UNKNOWN_VERSION = "unknown"
_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations.


@dataclass(frozen=True)
class OutcomesRow(View):
    name: str
    accepted: int
    rejected: int
    pending: int
    ignored: int
    rate: float | None
    """Accepted, over accepted and rejected."""
    low: float | None
    high: float | None
    """With `low`, the rate's 95% Wilson interval."""
    cost_usd: float
    """All that its activations spent, with those that failed or have no outcome."""
    usd_per_accepted: float | None


@dataclass(frozen=True)
class Outcomes(View):
    since: datetime | None
    by: str
    rows: list[OutcomesRow]
    """A Gee in two teams counts in both."""


@dataclass(frozen=True)
class Rating(View):
    activation: str
    """The one that holds the outcome: for an answer to a review, the one that opened the pull request."""
    gee: str
    outcome: str


@dataclass(frozen=True)
class Rated(Payload):
    kind = "rating"
    rating: str
    note: str
    by: str


def wilson_interval(accepted: int, decided: int) -> tuple[float, float]:
    centre = accepted + _Z**2 / 2
    spread = _Z * math.sqrt(accepted * (decided - accepted) / decided + _Z**2 / 4)
    low, high = ((centre + sign * spread) / (decided + _Z**2) for sign in (-1, 1))
    return 0.0 if accepted == 0 else low, 1.0 if accepted == decided else high


@operation("viewer")
def list_outcomes(scope: Scope, gee: str | None = None, *, since: Since = None, by: str = "gee") -> Outcomes:
    """Of all the activations that ever ran, or of those that began since a time. Replicas count together."""
    check_choice("grouping", by, GROUPINGS)
    host = scope.home.reader()
    fleet, start = host.fleet(), start_of(since, host.clock.now())
    grouped: dict[str, list[OutcomeTotal]] = defaultdict(list)
    with host.database.snapshot() as connection:
        names = RecordedNames(connection, fleet)
        uids = scope.uids if gee is None else uids_of(scope, connection, names, gee)
        for total in outcome_totals.totals(connection, by, start, uids):
            for name in names.of_rows(total, by, is_one_gee=gee is not None):
                grouped[name].append(total)
    if by == "repo":
        grouped = _with_short_repo_names(grouped)
    return Outcomes(start, by, [_row(name, grouped[name]) for name in sorted(grouped, key=_natural_order)])


@operation("operator")
def rate(scope: Scope, activation: str, rating: str, *, note: str = "") -> Rating:
    """`rating` is good or bad. It wins over what the forge says, and replaces an earlier one."""
    return rate_as_seen(scope, "", activation, rating, note=note)


def rating_stamp(row: OutcomeRow) -> str:
    """What a form carries, so that a rating or a note that was saved since it was shown stays."""
    return digest(repr((row.rating, row.rated_by, row.note)).encode())[:12] if row.rating else "none"


def rate_as_seen(scope: Scope, seen: str, activation: str, rating: str, *, note: str = "") -> Rating:
    """`seen` is a page's `rating_stamp`."""
    scope = scope.as_operator()
    check_choice("rating", rating, tuple(RATINGS))
    if len(note) > MAX_NOTE_CHARACTERS:
        raise GeeError(f"a note has at most {MAX_NOTE_CHARACTERS:,} characters", "shorten it")
    host, wanted, by = scope.home.writer(), activation.strip().lower(), scope.actor.name
    fleet, now, note = host.fleet(), host.clock.now(), host_masker(host.environ)(note.strip())
    with host.database.write() as connection:
        row = outcomes.counted(connection, wanted) if wanted.isascii() and wanted.isalnum() else None
        if row is None or not scope.has_uid(row.gee_uid):
            raise NotFound(f"there is no activation '{activation}'", "`gee activations` lists them")
        check_unchanged(seen, rating_stamp(row), f"{row.rated_by} has rated it")
        outcomes.change(connection, row.activation_id, now, rating=RATINGS[rating], rated_by=by, note=note)
        name = next(iter(fleet.gee_names([row.gee_uid])), row.declared_as)
        source = Source(row.gee_uid, name, row.activation_id, fleet.revision)
        summary = f"rated {rating} by {by}{f': {note}' if note else ''}"
        events.record(connection, source, now, Rated(rating, note, by), summary)
        review_due(connection, host)
    return Rating(row.activation_id, name, RATINGS[rating])


class RecordedNames:
    """Today's names for what is on record."""

    def __init__(self, connection: Connection, fleet: AppliedFleet) -> None:
        self._connection, self._fleet = connection, fleet
        self._versions = PastVersions(connection, fleet)
        self._known: dict[str, str] = {}

    def declared(self, gee_uid: str) -> str:
        if gee_uid not in self._known:
            self._known[gee_uid] = self._declared(gee_uid)
        return self._known[gee_uid]

    def _declared(self, gee_uid: str) -> str:
        """A replica that was scaled away still follows its pool through a rename."""
        if key := self._fleet.keys.get(gee_uid):
            return self._fleet.stored.rows[key].declared_by.partition("/")[2]
        uid, name = outcome_totals.last_declared(self._connection, gee_uid)
        return key.name if (key := self._fleet.keys.get(uid)) else name

    def of_rows(self, total: OutcomeTotal, by: str, *, is_one_gee: bool) -> Iterable[str]:
        if by == "gee":
            return [self.declared(total.gee_uid)]
        if by == "team":
            return group_names(self._fleet, total.gee_uid, self.declared(total.gee_uid), total.key[0], "Team")
        if by == "version":
            version, revision = total.key
            number = str(version or self._versions.of(total.gee_uid, revision) or UNKNOWN_VERSION)
            return [number if is_one_gee else f"{self.declared(total.gee_uid)}@{number}"]
        return [total.key[0] or NO_GROUP]


def uids_of(scope: Scope, connection: Connection, names: RecordedNames, gee: str) -> Collection[str]:
    """With the Gees and replicas of that name that have been removed, if the scope has those."""
    fleet = scope.home.fleet()
    recorded = outcome_totals.gee_uids(connection) if scope.is_whole else []
    removed = {uid for uid in recorded if uid not in fleet.keys and names.declared(uid) == gee}
    if removed and gee not in fleet.gees and f"{gee}-1" not in fleet.gees:
        return removed
    return removed | {applied.uid for applied in scope.gees_named(gee)}


def _with_short_repo_names(grouped: dict[str, list[OutcomeTotal]]) -> dict[str, list[OutcomeTotal]]:
    """`owner/name`, unless two hosts have that."""
    uses = Counter(map(repo_name, grouped))
    return {
        repo_name(repo) if uses[repo_name(repo)] == 1 else repo.removeprefix("remote "): found
        for repo, found in grouped.items()
    }


def _natural_order(name: str) -> list[str]:
    """Version 10 comes after version 9."""
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _row(name: str, found: list[OutcomeTotal]) -> OutcomesRow:
    counts = Counter[str | None]()
    for total in found:
        counts[total.outcome] += total.activations
    amount = sum(total.amount for total in found)
    return outcomes_row(
        name, Tally(counts["accepted"], counts["rejected"], counts["pending"], counts["ignored"], amount)
    )


def outcomes_row(name: str, tally: Tally) -> OutcomesRow:
    accepted, decided, cost = tally.accepted, tally.accepted + tally.rejected, tally.amount / MICRO
    low, high = wilson_interval(accepted, decided) if decided else (None, None)
    return OutcomesRow(
        name=name,
        accepted=accepted,
        rejected=tally.rejected,
        pending=tally.pending,
        ignored=tally.ignored,
        rate=accepted / decided if decided else None,
        low=low,
        high=high,
        cost_usd=cost,
        usd_per_accepted=round(cost / accepted, 6) if accepted else None,
    )
