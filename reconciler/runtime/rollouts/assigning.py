"""Which version an activation runs."""

from typing import NamedTuple

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.behaviour import Behaviour
from reconciler.runtime.context.wake import QUEUED, Wake
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.features.triggers.queue import MOST_FAILURES, next_event
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.rollouts import rule
from reconciler.runtime.rollouts.deciding import review
from reconciler.runtime.rollouts.tracking import Tracker, is_tracked, why_unfit
from reconciler.runtime.state import activations, acts, outcomes, pulls, rollouts, trigger_events
from reconciler.runtime.state.outcomes import OutcomeRow


class Assignment(NamedTuple):
    """With the defaults, it runs whatever is applied."""

    version: int | None = None
    behaviour: Behaviour | None = None
    is_promoted: bool = True
    """Whether its version is the one that gets most of the Gee's work."""
    comparison: str | None = None
    piece: str | None = None


def assign(connection: Connection, host: Host, gee: AppliedGee, wake: Wake, activation_id: str) -> Assignment:
    """In the transaction that admits it, before it takes its event."""
    if not (tracker := _tracker(connection, host, gee)):
        return Assignment()
    review(host, tracker)
    rollout, settings = tracker.rollout, tracker.gee.spec.rollout
    if not settings or wake.trigger == "chat" or wake.plan:
        return _newest(tracker)
    earlier, is_review = _earlier_work(connection, host, tracker.fleet, gee, wake)
    if earlier and (kept := _continued(tracker, earlier)):
        return kept
    if rollout.state != "canary" or tracker.obstacle():
        return _newest(tracker)._replace(piece=activation_id)
    if is_review:  # Its outcome is that of the pull request, which is no part of this comparison.
        return _of(tracker, rollout.promoted[-1].number)
    is_canary = rule.goes_to_canary(
        rollouts.pieces_begun(connection, rollout.comparison), settings.share, rollout.declared.digest
    )
    version = rollout.declared if is_canary else rollout.promoted[-1]
    return _of(tracker, version.number)._replace(comparison=rollout.comparison, piece=activation_id)


def reassign(connection: Connection, host: Host, gee: AppliedGee, activation_id: str) -> Assignment:
    """For one that has waited."""
    if not (tracker := _tracker(connection, host, gee)):
        return Assignment()
    own = outcomes.find(connection, activation_id) if tracker.gee.spec.rollout else None
    return (own and _continued(tracker, own)) or _newest(tracker)


def as_running(host: Host, fleet: AppliedFleet, gee: AppliedGee) -> tuple[AppliedFleet, AppliedGee]:
    """With the newest version that is not undone."""
    if not is_tracked(fleet, gee):
        return fleet, gee
    with host.database.read() as connection:
        tracker = Tracker(connection, fleet, gee)
        behaviour = _newest(tracker).behaviour if tracker.rollout.state == "undone" else None
    return behaviour.laid_over(fleet, gee) if behaviour else (fleet, gee)


def _tracker(connection: Connection, host: Host, gee: AppliedGee) -> Tracker | None:
    """Under the latest revision, which another process may already have recorded."""
    fleet = host.fleet()
    latest = find_by_uid(fleet, gee.uid, gee.name)
    return Tracker(connection, fleet, latest) if latest and is_tracked(fleet, latest) else None


def _of(tracker: Tracker, version: int) -> Assignment:
    return Assignment(version, tracker.behaviour(version), version == tracker.rollout.promoted[-1].number)


def _newest(tracker: Tracker) -> Assignment:
    """The newest version that is not undone and can run."""
    rollout = tracker.rollout
    if rollout.state == "undone" and not tracker.obstacle():
        return _of(tracker, rollout.promoted[-1].number)
    if not tracker.gee.spec.rollout:
        return Assignment(rollout.declared.number)
    declared = _of(tracker, rollout.declared.number)
    return declared._replace(is_promoted=declared.is_promoted or bool(tracker.obstacle()))


def _continued(tracker: Tracker, earlier: OutcomeRow) -> Assignment | None:
    """None if its version was undone, or can no longer run."""
    if earlier.version is None:
        return None
    kept = _of(tracker, earlier.version)._replace(comparison=earlier.comparison, piece=earlier.piece)
    is_declared = earlier.version == tracker.rollout.declared.number
    if kept.behaviour and (is_declared or not why_unfit(kept.behaviour, tracker.fleet, tracker.gee)):
        return kept
    return None


def _earlier_work(
    connection: Connection, host: Host, fleet: AppliedFleet, gee: AppliedGee, wake: Wake
) -> tuple[OutcomeRow | None, bool]:
    """The activation whose work this one goes on with, and whether it is to answer a review of that."""
    if wake.trigger in QUEUED:
        event = next_event(connection, fleet, gee, host.clock.now())
        entry = trigger_events.of_objective(connection, event.uid) if isinstance(event, Objective) else None
        # An event that a person gives back is new work: they may have mended the Gee for it.
        is_retry = entry and (entry.failures or entry.interruptions)
        return outcomes.find(connection, entry.activation_id or "") if entry and is_retry else None, False
    if wake.message:
        return None, False
    if feedback := pulls.next_round(connection, gee.uid, confined=None if wake.follow_up else False):
        return outcomes.counted(connection, acts.opener_of(pulls.get(connection, feedback[0].pull_id))), True
    last = next((row for row in activations.recent(connection, gee.uid, 2) if row.ended_at), None)
    if not (last and last.stopped_before_acting and last.trigger == wake.trigger):
        return None, False
    failed = outcomes.find(connection, last.id)
    # Were there no end to it, a version that always fails would keep all the work.
    if failed and failed.piece and rollouts.attempts(connection, gee.uid, failed.piece) < MOST_FAILURES:
        return failed, False
    return None, False
