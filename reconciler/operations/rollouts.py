"""Which versions of a Gee are running and how each fares, and promoting or undoing one by hand."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from reconciler.diagnostics import Conflict
from reconciler.home.applied import AppliedGee
from reconciler.home.rollouts import RolloutFiles, State
from reconciler.home.versions import Revisions
from reconciler.operations.access import Scope
from reconciler.operations.arguments import check_choice, check_number
from reconciler.operations.declaration import operation
from reconciler.operations.outcomes import wilson_interval
from reconciler.operations.results import Page, View
from reconciler.runtime.notices import send_queued
from reconciler.runtime.rollouts import deciding, rule
from reconciler.runtime.rollouts.tracking import Tracker, first_replica
from reconciler.runtime.state import rollout_checks
from reconciler.runtime.state.rollouts import Side
from reconciler.runtime.state.spend import MICRO


@dataclass(frozen=True)
class RolloutSide(View):
    """One version's pieces of work. Retries and answers to reviews count with the work that they go on."""

    version: int
    share: int
    """The percentage of new work that it gets."""
    pieces: int
    accepted: int
    rejected: int
    at_limit: int
    """Those of the rejected that stopped at a limit of their activation."""
    pending: int
    ignored: int
    rate: float | None
    low: float | None
    high: float | None
    """With `low`, the rate's 95% Wilson interval."""
    cost_usd: float


@dataclass(frozen=True)
class RolloutStatus(View):
    gee: str
    state: str
    """stable, canary or undone."""
    version: int
    """The one that the applied revision declares."""
    previous: int | None
    """The one that runs beside it or in its place. For a stable Gee, the one that an undo goes back to."""
    sides: list[RolloutSide]
    """Those of `version` and `previous`, in that order."""
    same_period: bool
    """Whether the sides are those of a canary. If not, each has all that its version ever did."""
    chance_worse: float | None
    """That `version` is worse, as the rule sees it. None unless the sides are of the same period."""
    outcomes_wanted: int | None
    """None if the Gee has no `rollout`."""
    since: datetime
    decide_by: datetime | None
    """When a canary that is still undecided needs a person."""
    by: str | None
    """The person who promoted or undid it."""
    reason: str
    """Why it was promoted or undone, with the figures of that moment."""
    problem: str
    """What a person should know or decide, as `gee status` shows it."""
    remedy: str
    can_promote: bool
    can_undo: bool
    """Whether its state allows that. Both need the role operator."""


@operation("viewer")
def rollout_status(scope: Scope, gee: str | None = None) -> list[RolloutStatus]:
    """Of one Gee, or of all that have `rollout` or have been undone. Replicas share one."""
    if gee is None:
        return _statuses(scope, _with_rollouts(scope))
    return _statuses(scope, [_whole_pool(scope, gee)])  # The figures are those of all its replicas.


def page_of_rollouts(scope: Scope, page: int = 1, size: int = 20) -> Page[RolloutStatus]:
    """Those that are not stable come first."""
    gees = _with_rollouts(scope)
    with scope.home.reader().database.read() as connection:
        unsettled = rollout_checks.gee_uids(connection)
    unsettled.update(rollout.uid for rollout in RolloutFiles(scope.home.path).undone())
    found = Page.of(sorted(gees, key=lambda gee: gee.uid not in unsettled), page, size)
    return found.with_items(
        sorted(_statuses(scope, found.items), key=lambda status: status.state == "stable")
    )


def _with_rollouts(scope: Scope) -> list[AppliedGee]:
    """The first replica of each, by name."""
    fleet = scope.home.fleet()
    names = {name for name, gee in fleet.stored.gees.items() if gee.rollout}
    names.update(fleet.gee_names(rollout.uid for rollout in RolloutFiles(scope.home.path).undone()))
    firsts = {first_replica(fleet, fleet.gees[name]).name for name in names if scope.has(name)}
    return [fleet.gees[name] for name in sorted(firsts)]


def _statuses(scope: Scope, gees: list[AppliedGee]) -> list[RolloutStatus]:
    host = scope.home.reader()
    fleet, now = host.fleet(), host.clock.now()
    revisions = Revisions(fleet.stored)
    with host.database.snapshot() as connection:
        trackers = [Tracker(connection, fleet, gee, revisions) for gee in gees]
        whole = (tracker for tracker in trackers if all(scope.has(each.name) for each in tracker.replicas))
        return [_status(tracker, now) for tracker in whole]


@operation("operator")
def promote(scope: Scope, gee: str, version: int | None = None, state: str | None = None) -> RolloutStatus:
    """Give all the Gee's work to the declared version, whether that is a canary or was undone.

    Give the `version` and `state` that the person saw, and it is refused if either has changed since.
    """
    return _decide(scope, gee, "promote", version, state)


@operation("operator")
def undo(scope: Scope, gee: str, version: int | None = None, state: str | None = None) -> RolloutStatus:
    """Go back to the version before, until the change is corrected in git. No other Gee is touched.

    Give the `version` and `state` that the person saw, and it is refused if either has changed since.
    """
    return _decide(scope, gee, "undo", version, state)


def _decide(
    scope: Scope, gee: str, verdict: Literal["promote", "undo"], version: int | None, state: str | None
) -> RolloutStatus:
    if version is not None:
        check_number("version", version, 1)
    if state is not None:
        check_choice("state", state, get_args(State))
    _whole_pool(scope, gee)
    host = scope.home.writer()
    with host.database.write() as connection:
        tracker = Tracker(connection, host.fleet(), _whole_pool(scope, gee))
        _check_as_seen(tracker, version, state)
        _check(tracker, verdict)
        deciding.decide(host, tracker, verdict, scope.actor.name)
        deciding.review(host, tracker)
        status = _status(tracker, host.clock.now())
    list(send_queued(host, lambda notice: notice.payload["event"] == deciding.TOPIC))
    return status


def _whole_pool(scope: Scope, gee: str) -> AppliedGee:
    """A decision binds every replica, so it needs the role over them all."""
    return scope.gees_named(scope.gees_named(gee)[0].spec.declared_as)[0]


def _check_as_seen(tracker: Tracker, version: int | None, state: str | None) -> None:
    rollout, name = tracker.rollout, tracker.name
    if version not in (None, rollout.declared.number) or state not in (None, rollout.state):
        now = "a canary" if rollout.state == "canary" else rollout.state
        raise Conflict(
            f"nothing was changed: {name} is now at version {rollout.declared.number}, which is {now}",
            f"see `gee rollout status {name}`, and decide again",
        )


def _check(tracker: Tracker, verdict: str) -> None:
    rollout, name = tracker.rollout, tracker.name
    version = f"version {rollout.declared.number} of {name}"
    if verdict == "promote":
        if rollout.state == "stable":
            raise Conflict(f"{version} already gets all its work", "there is nothing to promote")
    elif rollout.state == "undone":
        raise Conflict(f"{version} is already undone", "to go back further, change the Gee in git")
    elif obstacle := tracker.obstacle():
        raise Conflict(
            f"{version} cannot be undone: {obstacle}",
            f"change the Gee in git; `gee pause {name}` stops it meanwhile",
        )


def _status(tracker: Tracker, now: datetime) -> RolloutStatus:
    rollout, settings, obstacle = tracker.rollout, tracker.gee.spec.rollout, tracker.obstacle()
    sides, share = deciding.sides(tracker), 100
    if not obstacle and rollout.state != "stable":
        share = settings.share if settings and rollout.state == "canary" else 0
    problem, remedy = deciding.concern(tracker, now) or ("", "")
    return RolloutStatus(
        gee=tracker.name,
        state=rollout.state,
        version=rollout.declared.number,
        previous=rollout.previous.number if rollout.previous else None,
        sides=[
            _side(version, side, share if version == rollout.declared.number else 100 - share)
            for version, side in sides.items()
        ],
        same_period=bool(rollout.comparison),
        chance_worse=round(rule.chance_worse(*sides.values()), 6) if rollout.comparison else None,
        outcomes_wanted=settings.outcomes if settings else None,
        since=datetime.fromisoformat(rollout.since),
        decide_by=deciding.deadline(tracker) if rollout.state == "canary" else None,
        by=rollout.by or None,
        reason=rollout.reason,
        problem=problem,
        remedy=remedy,
        can_promote=rollout.state != "stable",
        can_undo=rollout.state != "undone" and not obstacle,
    )


def _side(version: int, side: Side, share: int) -> RolloutSide:
    low, high = wilson_interval(side.accepted, side.decided) if side.decided else (None, None)
    return RolloutSide(
        version=version,
        share=share,
        pieces=side.pieces,
        accepted=side.accepted,
        rejected=side.rejected,
        at_limit=side.at_limit,
        pending=side.pending,
        ignored=side.ignored,
        rate=side.accepted / side.decided if side.decided else None,
        low=low,
        high=high,
        cost_usd=side.amount / MICRO,
    )
