"""Promoting and undoing, by the rule or by a person, and telling people what needs them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import Connection

from reconciler.home.rollouts import RolloutFiles, decision_command, undone_change, undone_notice
from reconciler.home.store import Damaged
from reconciler.home.versions import Revisions
from reconciler.runtime.clock import stamp
from reconciler.runtime.host import Host
from reconciler.runtime.notices import queue_notice
from reconciler.runtime.rollouts import rule
from reconciler.runtime.rollouts.tracking import Tracker, first_replica
from reconciler.runtime.state import changes, events, problems, rollout_checks, rollouts
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.state.problems import Problem
from reconciler.runtime.state.rollouts import Side

PATIENCE = timedelta(days=14)
TOPIC: Literal["rollout"] = "rollout"


@dataclass(frozen=True)
class RolloutDecided(Payload):
    kind = "rollout"
    state: str
    version: int
    by: str


def sides(tracker: Tracker) -> dict[int, Side]:
    """The declared version's, then the previous one's. With no canary to compare, all that each has done."""
    rollout = tracker.rollout
    versions = [version.number for version in (rollout.declared, rollout.previous) if version]
    if rollout.comparison:
        found = rollouts.sides_of_comparison(tracker.connection, rollout.comparison)
    else:
        found = rollouts.sides_ever(tracker.connection, [gee.uid for gee in tracker.replicas], versions)
    return {version: found[version] for version in versions}


def figures(tracker: Tracker) -> str:
    return "; ".join(
        f"version {version}: {side.accepted:,} accepted, {side.rejected:,} rejected"
        + (f" ({side.at_limit:,} at a limit)" if side.at_limit else "")
        + (f", {side.pending:,} pending" if side.pending else "")
        for version, side in sides(tracker).items()
    )


def deadline(tracker: Tracker) -> datetime:
    """When a canary that is still undecided needs a person."""
    return datetime.fromisoformat(tracker.rollout.since) + PATIENCE


def concern(tracker: Tracker, now: datetime) -> tuple[str, str] | None:
    """What a person should know of it, and the remedy."""
    rollout, name = tracker.rollout, tracker.name
    if rollout.state == "stable":
        return None
    version = rollout.declared.number
    promote, undo = (decision_command(verdict, rollout, name) for verdict in ("promote", "undo"))
    if obstacle := tracker.obstacle():
        though = ", though it was undone" if rollout.state == "undone" else ""
        return (
            f"version {version} of {name} gets all its work{though}, since {obstacle}",
            f"accept that with {promote}, or change it in git",
        )
    if rollout.state == "undone":
        return undone_notice(rollout, name)
    if now >= deadline(tracker):
        return (
            f"version {version} of {name} has been a canary for {PATIENCE.days} days, with too few outcomes",
            f"see `gee rollout status {name}`, and decide with {promote} or {undo}",
        )
    return None


def decide(
    host: Host, tracker: Tracker, verdict: Literal["undo", "promote"], by: str = "", why: str = ""
) -> None:
    """Follow it with `review`, in the same transaction."""
    now, rollout = host.clock.now(), tracker.rollout
    reason = "; ".join(filter(None, (why, figures(tracker))))
    rollout = tracker.rollout = (rollout.undo if verdict == "undo" else rollout.promote)(
        stamp(now), by, reason
    )
    done = f"{'undone' if verdict == 'undo' else 'promoted'}{f' by {by}' if by else ''}"
    text = f"Version {rollout.declared.number} of {tracker.name} was {done} ({reason})."
    if verdict == "undo":
        running = rollout.promoted[-1].number
        text += f" Version {running} runs until {undone_change(rollout)} is corrected or reverted in git."
    payload = RolloutDecided(rollout.state, rollout.declared.number, by)
    events.record(tracker.connection, _source(tracker), now, payload, text)
    _notify(host, tracker, text)
    changes.note(tracker.connection)


def review(host: Host, tracker: Tracker) -> None:
    """Apply the rule, record where the rollout stands, and keep its entry among the problems."""
    connection, now, settings = tracker.connection, host.clock.now(), tracker.gee.spec.rollout
    if tracker.rollout.state == "canary" and settings:
        new, old = sides(tracker).values()
        verdict = rule.verdict(new, old, settings.outcomes)
        if verdict == "promote":
            decide(host, tracker, verdict)
        elif verdict == "undo" and not tracker.obstacle():
            decide(host, tracker, verdict, why="it is very likely worse")
    found = concern(tracker, now)
    _keep_problem(connection, [gee.uid for gee in tracker.replicas], found, now)
    rollout = tracker.rollout
    if found and (rollout.state == "canary" or tracker.obstacle()):  # An undo itself has been told of.
        kind = "obstacle" if tracker.obstacle() else "overdue"
        if rollout.told != kind:
            _notify(host, tracker, f"{found[0][0].upper()}{found[0][1:]} ({figures(tracker)}): {found[1]}")
            tracker.rollout = rollout._replace(told=kind)
    if rollout.state == "canary":
        due = deadline(tracker)
        rollout_checks.put(connection, rollout.uid, rollout.comparison, due if now < due else None)
    else:
        rollout_checks.clear(connection, rollout.uid)
    tracker.save()


def review_due(connection: Connection, host: Host) -> None:
    """Those with a new outcome, or whose time is up."""
    if uids := rollout_checks.due(connection, host.clock.now()):
        for uid in uids:
            rollout_checks.clear(connection, uid)
        _review_each(connection, host, host.fleet().gee_names(uids))


def review_all(connection: Connection, host: Host, with_rollout: Iterable[str] | None = None) -> None:
    """After a new revision. A caller who knows which Gees have `rollout` saves reading them all."""
    fleet = host.fleet()
    if with_rollout is None:
        with_rollout = [name for name, gee in fleet.gees.items() if gee.spec.rollout]
    _review_each(connection, host, [*with_rollout, *fleet.gee_names(RolloutFiles(host.home).uids())])


def _review_each(connection: Connection, host: Host, names: Iterable[str]) -> None:
    fleet = host.fleet()
    revisions = Revisions(fleet.stored)
    for name in sorted({first_replica(fleet, fleet.gees[name]).name for name in names if name in fleet.gees}):
        gee = fleet.gees[name]
        try:
            review(host, Tracker(connection, fleet, gee, revisions))
        except Damaged as error:  # It holds this Gee, and must not stop the others.
            _keep_problem(
                connection, [gee.uid], (error.message, error.diagnostics[0].remedy), host.clock.now()
            )


def _keep_problem(
    connection: Connection, uids: list[str], found: tuple[str, str] | None, now: datetime
) -> None:
    known = problems.by_gee(connection, uids)
    for uid in uids:
        shown = [
            (problem.message, problem.remedy) for problem in known.get(uid, ()) if problem.topic == TOPIC
        ]
        if found and found not in shown:
            problems.put(connection, Problem(uid, TOPIC, *found, now))
        elif shown and not found:
            problems.clear(connection, uid, TOPIC)


def _source(tracker: Tracker) -> Source:
    return Source(tracker.gee.uid, tracker.gee.name, "", tracker.fleet.revision)


def _notify(host: Host, tracker: Tracker, text: str) -> None:
    names = [gee.name for gee in tracker.replicas]
    queue_notice(tracker.connection, host, _source(tracker), TOPIC, text, names)
