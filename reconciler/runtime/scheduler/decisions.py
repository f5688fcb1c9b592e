"""What to do next about one Gee, and why. Pure: the daemon acts on it, and `status` shows it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from reconciler.runtime.clock import stamp, start_of_day
from reconciler.runtime.scheduler.heartbeats import Slots, slots
from reconciler.runtime.scheduler.roster import Member
from reconciler.runtime.state.activations import HOUR, Activation
from reconciler.runtime.state.pauses import Pause
from reconciler.runtime.state.pulls import REVIEW
from reconciler.runtime.state.schedule_state import ScheduleState
from reconciler.runtime.state.wakeups import MESSAGE
from reconciler.text import count, listing

FIRST_BACKOFF = timedelta(minutes=1)
LONGEST_BACKOFF = timedelta(hours=2)
FREE_INTERRUPTIONS = 2

State = Literal["running", "waiting", "paused", "held", "manual", "backoff", "limited", "idle"]


class OpenObjective(NamedTuple):
    """One of a Gee's open objectives."""

    name: str
    stage: Literal["new", "begun", "in review", "blocked"]


class Facts(NamedTuple):
    state: ScheduleState
    watching_since: datetime
    """Since when some scheduler has been looking without a gap."""
    activation: Activation | None = None
    decided: bool = False
    """Whether a person has answered what that activation waits for."""
    pause: Pause | None = None
    obstacle: str = ""
    has_message: bool = False
    has_feedback: bool = False
    tasks: Sequence[OpenObjective] = ()
    starts: Sequence[datetime] = ()
    """Those of the last hour, oldest first."""


class Activate(NamedTuple):
    trigger: str
    reason: str
    slot: datetime | None = None
    """The heartbeat that it serves, whatever the trigger."""


class Resume(NamedTuple):
    activation: Activation
    reason: str = "its approval is decided"


class Wait(NamedTuple):
    state: State
    reason: str
    until: datetime | None = None
    """When time alone will make it due."""


Move = Activate | Resume | Wait


def next_move(gee: Member, facts: Facts, now: datetime) -> Move:
    activation = facts.activation
    if activation and activation.status == "running":
        since = f"{activation.trigger}, since {stamp(activation.started_at)}"
        return Wait("running", f"{since}, on {activation.host}")
    if activation and not facts.decided:
        return Wait("waiting", activation.reason)
    if facts.pause and facts.pause.paused:
        return Wait("paused", f"by {facts.pause.by} at {stamp(facts.pause.at)}")
    if facts.obstacle:
        return Wait("held", facts.obstacle)
    if activation:
        return Resume(activation)
    if gee.spec.autonomous.level == "none":
        return Wait("manual", "its level is none")
    wanted = _wanted(gee, facts, now)
    brake = _out_of_money(gee, facts.state, now) or _backoff(facts.state, now) or _rate(gee, facts.starts)
    if brake is None:
        return wanted
    if isinstance(wanted, Activate):
        return brake
    return brake._replace(until=brake.until and wanted.until and max(brake.until, wanted.until))


def _wanted(gee: Member, facts: Facts, now: datetime) -> Activate | Wait:
    """All causes come to one activation, which is named for the most pressing."""
    worker, tasks = gee.spec.autonomous.worker_mode, facts.tasks
    resting = worker and all(task.stage in ("in review", "blocked") for task in tasks)
    beat = Slots() if resting else _slots(gee, facts, now)
    if facts.has_feedback:
        return Activate(REVIEW, "feedback on a pull request", beat.due)
    if facts.has_message and (tasks or not worker):
        return Activate(MESSAGE, "a message", beat.due)
    if new := [task.name for task in tasks if task.stage == "new"]:
        return Activate("objective", f"objective {listing(new, 3)}", beat.due)
    if beat.due:
        return Activate("heartbeat", f"the heartbeat of {stamp(beat.due)}", beat.due)
    if beat.coming:
        return Wait("idle", "until its next heartbeat", beat.coming)
    if tasks:
        stages = listing((f"{task.name} is {task.stage}" for task in tasks), 3)
        return Wait("idle", stages if resting else f"{stages}, and it has no heartbeat")
    return Wait("idle", "no open objective" if worker else "it has no heartbeat")


def _slots(gee: Member, facts: Facts, now: datetime) -> Slots:
    since = None
    if gee.spec.runtime.missed_runs == "skip":
        since = max(facts.watching_since, facts.pause.at) if facts.pause else facts.watching_since
    return slots(gee.heartbeat, facts.state.served, now, since)


def _out_of_money(gee: Member, last: ScheduleState, now: datetime) -> Wait | None:
    """Changing the cap ends the wait."""
    if last.status != "stopped" or last.ended_at is None:
        return None
    tomorrow = start_of_day(start_of_day(last.ended_at, gee.budget_zone) + 36 * HOUR, gee.budget_zone)
    if now < tomorrow and (last.cap_label, last.cap_micros) in [
        (cap.label, cap.micros) for cap in gee.daily_caps()
    ]:
        return Wait("limited", last.reason, tomorrow)
    return None


def _backoff(last: ScheduleState, now: datetime) -> Wait | None:
    """A lost process says little against the Gee, so its work is taken over at once, unless that recurs."""
    if last.ended_at is None or last.failures <= (FREE_INTERRUPTIONS if last.status == "interrupted" else 0):
        return None
    until = last.ended_at + min(FIRST_BACKOFF * 2 ** min(last.failures - 1, 16), LONGEST_BACKOFF)
    if now < until:
        return Wait("backoff", f"{count(last.failures, 'failure')} in a row: {last.reason}", until)
    return None


def _rate(gee: Member, starts: Sequence[datetime]) -> Wait | None:
    most = gee.most_an_hour
    if len(starts) < most:
        return None
    reason = f"max_activations_per_hour allows {count(most, 'activation')}"
    return Wait("limited", reason, starts[-most] + HOUR if most else None)
